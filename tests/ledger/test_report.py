import pytest

from tests.support.ledgers import CANDIDATE, EVIDENCE, LEDGER, LEDGERS, TODAY, VERDICT, policy, verdict
from tests.support.plane import LOOP, PLAIN, REPOS, make_inputs

UNKNOWN_COMMIT = "c0ffee" * 6 + "1234"


def test_only_figures_that_moved_are_shown_and_nested_ones_get_a_table(awaiting):
    outcome = {"fp_before": 1 / 7, "recall_before": 1.0, "recall_after": 1.0}
    outcome |= {"per_profile_before": {"human": {"fp": 1 / 3}}, "per_profile_after": {"human": {"fp": 0.0}}}
    awaiting.write({VERDICT: verdict(**outcome)})
    plain = "| | Before | After |\n|---|---|---|\n| fp | 0.143 | 0.06 |\n"
    nested = "| per_profile | Before | After |\n|---|---|---|\n| human.fp | 0.333 | 0 |\n"
    assert f"{plain}\n{nested}" in awaiting.bot("diff", "--format", "markdown").stdout.replace("\\", "")
    assert "per_profile.human.fp: 0.333 → 0\n" in awaiting.bot("diff").stdout


@pytest.mark.parametrize("ledger", [None, "{}", '{"sql": {}}'])
def test_a_rule_without_an_entry_shows_the_status_that_it_had(awaiting, ledger):
    review = awaiting.write({LEDGER: ledger, CANDIDATE: policy(sql="shadow")}).bot("diff").stdout
    assert "sql.status: enabled → shadow (3 false alerts)" in review


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_an_ignored_ledger_gets_its_cure_and_no_command(awaiting, form):
    awaiting.commit({LEDGER: None, CANDIDATE: policy(sql="shadow"), ".gitignore": "policy/"})
    review = awaiting.bot("diff", "--format", form).stdout
    assert "git ignores the ledger's path" in review
    assert ".gitignore:1" in review
    assert "Remove that rule" in review
    assert "manifest-bot adopt" not in review


def test_a_verdict_that_an_edit_overtook_has_a_cure(awaiting):
    review = awaiting.write({LEDGER: policy(sql="enabled", xss="disabled")}).bot("diff").stdout
    assert "would undo someone's change" in review
    assert "Make a new verdict" in review


def test_a_verdict_from_before_the_last_adoption_names_loop_commit(repo):
    make_inputs(repo.path, "--cases", "1")
    before_adoption = repo.commit({".gitignore": "repos/", **TODAY})
    after_adoption = repo.commit({LEDGER: policy(sql="enabled", xss="shadow")})

    def review_with(commit):
        config = PLAIN + REPOS + LOOP.replace(UNKNOWN_COMMIT, commit) + LEDGERS
        return repo.write({"manifest-bot.yml": config, **EVIDENCE}).bot("diff").stdout

    review = review_with(before_adoption)
    assert f"loop.commit of nightly, {before_adoption[:8]}, is from before the ledger was last adopted" in review
    assert "run the loop again" in review
    assert "someone's change" not in review
    assert "c0ffeec0, may be from before" in review_with(UNKNOWN_COMMIT)
    assert "loop.commit" not in review_with(after_adoption)
