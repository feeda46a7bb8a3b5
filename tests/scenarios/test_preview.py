import json

from tests.support.world import services


def preview(world, files, *, fork=False, status=0, start=None):
    world.push(files, "topic", start=start)
    if not world.pulls():
        world.api("POST", "/pulls", {"title": "Topic", "head": "topic", "base": "main"})
    head = {"ref": "topic", "repo": {"full_name": "someone/fork" if fork else world.name}}
    event = {"pull_request": {"number": world.pull["number"], "head": head, "base": {"ref": "main"}}}
    path = world.folder / "event.json"
    path.write_text(json.dumps(event))
    env = {"GITHUB_EVENT_PATH": str(path), "GITHUB_STEP_SUMMARY": str(world.folder / "summary.md")}
    world.front.requests.clear()
    world.clone("--depth=1", "--branch=topic").bot("preview", env=env, status=status)
    return world.comments(world.pull["number"])


def test_one_comment_is_kept_current(world):
    assert preview(world.start(), {"README.md": "hello"}, start="main") == []
    forged = "<!-- manifest-bot:preview manifest-bot.yml -->\nNot the bot's"
    world.api("POST", f"/issues/{world.pull['number']}/comments", {"body": forged})
    world.push(services(web=1, api=9))
    theirs, ours = preview(world, services(web=2, api=1))
    assert "`1` → `2`" in ours
    assert "api" not in ours.partition("<details>")[0]
    assert (preview(world, {"README.md": "again"}), world.writes) == ([theirs, ours], [])
    assert "does not render" in preview(world, {"data.yaml": "["}, status=2)[1]
    theirs, ours = preview(world, services(web=1, api=1))
    assert (theirs, "No changes" in ours) == (forged, True)


def test_a_fork_gets_the_job_summary_only(on_github):
    config = (
        on_github.start()
        .maintainer.read("manifest-bot.yml")
        .replace("images:", "images:\n  new: {track: '127.0.0.1:1/a'}")
    )
    preview(on_github, {**services(web=2), "manifest-bot.yml": config}, fork=True, start="main")
    summary = (on_github.folder / "summary.md").read_text()
    assert on_github.writes == []
    assert "`1` → `2`" in summary
    assert "Pending" in summary


def test_a_read_only_token_gets_the_job_summary_only(on_github):
    def refuse_comments(request):
        return request.method == "POST" and request.path.endswith("/comments") and (403, {"message": "Forbidden"})

    on_github.start().fault = refuse_comments

    assert preview(on_github, services(web=2), start="main") == []

    assert "`1` → `2`" in (on_github.folder / "summary.md").read_text()
