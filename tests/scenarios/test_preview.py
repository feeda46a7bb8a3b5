"""`preview` tells a contributor what their pull request would change."""

from tests.support.project import CONFIG, services

FORGED = "<!-- manifest-bot:preview manifest-bot.yml -->\nNot the bot's"


def contribute(world, files):
    """The number of a new pull request from the branch `topic`."""
    world.push(files, "topic", start="main")
    return world.open_pull("topic")["number"]


def preview(world, number, *, head_repository=None, status=0):
    """The pull request's comments after a run in its workflow."""
    head = {"ref": "topic", "repo": {"full_name": head_repository or world.name}}
    event = {"pull_request": {"number": number, "head": head, "base": {"ref": "main"}}}
    env = world.event_variables(event) | {"GITHUB_STEP_SUMMARY": str(world.folder / "summary.md")}
    world.front.requests.clear()
    world.clone("--depth=1", "--branch=topic").bot("preview", env=env, status=status)
    return world.comments(number)


def test_one_comment_is_kept_current(world):
    number = contribute(world.start(), {"README.md": "hello"})
    assert preview(world, number) == []

    world.api("POST", f"/issues/{number}/comments", {"body": FORGED})
    world.push(services(web=1, api=9))
    world.push(services(web=2, api=1), "topic")
    theirs, ours = preview(world, number)
    assert "`1` → `2`" in ours
    assert "api" not in ours.partition("<details>")[0]

    world.push({"README.md": "again"}, "topic")
    assert preview(world, number) == [theirs, ours]
    assert world.writes == []

    world.push(services(web=1, api=1), "topic")
    theirs, ours = preview(world, number)
    assert theirs == FORGED
    assert "No changes" in ours


def test_the_comment_says_so_while_the_change_does_not_render(on_github):
    number = contribute(on_github.start(), services(web=2, api=1))
    preview(on_github, number)

    on_github.push({"data.yaml": "["}, "topic")
    (comment,) = preview(on_github, number, status=2)
    assert "does not render" in comment

    on_github.push(services(web=1, api=1), "topic")
    (comment,) = preview(on_github, number)
    assert "No changes" in comment


def test_a_fork_gets_the_job_summary_only(on_github, registry):
    config = CONFIG.replace("images:", f"images:\n  new: {{track: '{registry.host}/a'}}")
    number = contribute(on_github.start(), {**services(web=2), "manifest-bot.yml": config})

    preview(on_github, number, head_repository="someone/fork")

    summary = (on_github.folder / "summary.md").read_text()
    assert on_github.writes == []
    assert registry.requests == []
    assert "`1` → `2`" in summary
    assert "Pending" in summary


def test_a_read_only_token_gets_the_job_summary_only(on_github):
    def refuse_comments(request):
        return request.method == "POST" and request.path.endswith("/comments") and (403, {"message": "Forbidden"})

    number = contribute(on_github.start(), services(web=2))
    on_github.fault = refuse_comments

    assert preview(on_github, number) == []

    assert "`1` → `2`" in (on_github.folder / "summary.md").read_text()
