from bot import actions


def test_summaries_are_cut_at_a_line_where_the_runner_would_drop_them(monkeypatch, tmp_path):
    summary = tmp_path / "summary.md"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    line = "日本語" * 100

    for _ in range(3):
        actions.add_summary("\n".join([line] * 700))

    *kept, blank, note = summary.read_text().splitlines()
    assert set(kept) == {line}
    assert (blank, note) == ("", "The rest does not fit in a job summary.")
    assert actions.SUMMARY_BYTES - 1000 < summary.stat().st_size <= actions.SUMMARY_BYTES
