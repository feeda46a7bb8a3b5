"""What people do to the bot's branch and pull request, and what the bot takes it for."""

import pytest

from tests.support.project import BRANCH, CONFIG, services
from tests.support.traffic import is_push_to
from tests.support.world import built, opened


def render_api_on_the_base(world):
    """Changes another line of the lock, and leaves `web` as stale as it was."""
    world.switch("main").write(services(web=1, api=5)).bot("render")
    world.maintainer.commit(services(web=2, api=5))
    world.push_head("main")


def test_deleting_an_edited_branch_brings_a_new_pull_request(world):
    opened(world).push({"fix.txt": "mine"}, BRANCH)
    world.propose(expect="edited")
    world.delete_branch()

    world.propose(expect="created")

    assert "fix.txt" not in world.switch(BRANCH).snapshot()
    assert world.issues() == []


def test_deleting_a_branch_before_the_bot_has_seen_its_edit_brings_a_new_pull_request(on_github):
    opened(on_github).push({"fix.txt": "mine"}, BRANCH)
    on_github.delete_branch()

    on_github.propose(expect="created")


def test_a_decline_does_not_outlive_a_later_merge(on_github):
    opened(on_github).edit(state="closed")
    on_github.push(services(web=1, api=3))
    on_github.propose(expect="created")
    assert on_github.merge()
    on_github.push(services(web=2, api=3))

    on_github.propose(expect="created")


def test_a_decline_holds_and_is_in_the_issue_until_the_base_stops_needing_the_change(on_github):
    number = opened(on_github).pull["number"]
    on_github.edit(state="closed")

    on_github.propose(expect="declined")

    assert str(number) in on_github.issue["body"]
    assert "--retry" in on_github.issue["body"]
    on_github.push(services(web=1, api=1))
    on_github.propose(expect="clean")
    assert on_github.issues() == []
    on_github.push(services(web=2, api=1))
    on_github.propose(expect="created")


def test_a_declined_image_needs_nobody(on_github):
    built(on_github).edit(state="closed")

    on_github.propose()

    assert on_github.pulls() == []
    assert on_github.issues() == []


def push_and_close(world):
    commit = opened(world).push({"fix.txt": "mine"}, BRANCH)
    world.edit(state="closed")
    return commit


def lasting_refs(world, commit):
    """A pull request's ref is none: it follows the branch again when the pull request is reopened."""
    return [ref for ref in world.refs_that_hold(commit) if not ref.startswith("refs/pull/")]


def test_a_commit_on_a_closed_pull_request_outlives_a_new_proposal_and_a_reopening(on_gitea):
    commit = push_and_close(on_gitea)
    (first,) = on_gitea.pulls("closed")
    on_gitea.push(services(web=3, api=1))
    on_gitea.propose(expect="created")
    on_gitea.edit(state="closed")
    on_gitea.api("PATCH", f"/pulls/{first['number']}", {"state": "open"})
    on_gitea.push(services(web=4, api=1))

    on_gitea.propose()

    on_gitea.settle()
    assert lasting_refs(on_gitea, commit)


@pytest.mark.parametrize("replicas", [1, 2, 3], ids=["nothing to propose", "the same", "something else"])
def test_a_ref_holds_a_commit_on_a_closed_pull_request(on_github, replicas):
    commit = push_and_close(on_github)
    on_github.push(services(web=replicas, api=1))

    on_github.propose()
    on_github.propose()

    assert lasting_refs(on_github, commit)


def test_the_branch_stays_where_that_commit_cannot_be_saved(on_github):
    commit = push_and_close(on_github)
    on_github.push(services(web=3, api=1))
    on_github.fault = lambda request: is_push_to(request, "refs/manifest-bot/kept/") and (400, {})

    on_github.propose(status=None)

    assert on_github.tip() == commit


@pytest.mark.parametrize("update", [("merge", "--no-edit"), ("rebase",)], ids=lambda words: words[0])
def test_updating_the_branch_after_the_base_changed_the_lock_is_not_an_edit(on_github, update):
    render_api_on_the_base(opened(on_github))
    on_github.switch(BRANCH).git(*update, "origin/main")
    on_github.push_head(BRANCH)

    assert on_github.propose().json["status"] in ("unchanged", "updated")

    on_github.push(services(web=3, api=5))
    on_github.propose(expect="updated")
    on_github.switch(BRANCH).bot("check")


def test_a_rebase_that_also_edits_the_lock_is_an_edit(on_github):
    render_api_on_the_base(opened(on_github))
    branch = on_github.switch(BRANCH)
    branch.git("rebase", "origin/main")
    branch.write({"manifest-bot.lock": branch.read("manifest-bot.lock") + "# mine\n"})
    branch.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    on_github.push_head(BRANCH)

    on_github.propose(expect="edited")


@pytest.mark.parametrize(
    ("world", "base_moves_on"), [("on_github", False), ("on_github", True), ("on_gitea", True)], indirect=["world"]
)
def test_a_branch_that_was_reset_to_the_base_is_still_the_bots(world, base_moves_on):
    opened(world).switch("main")
    world.push_head(BRANCH)
    if base_moves_on:
        world.push({"README.md": "hello"})

    assert world.propose().json["status"] in ("created", "updated")

    assert len(world.pulls()) == 1
    assert "replicas: 2\n" in world.read("out/web.yaml")


def test_each_label_is_added_once(on_github):
    opened(on_github, "pull_request: {labels: [bot]}")
    on_github.api("DELETE", f"/issues/{on_github.pull['number']}/labels")
    on_github.push(services(web=3))

    on_github.propose(expect="updated")

    assert on_github.pull["labels"] == []
    on_github.push({"manifest-bot.yml": CONFIG + "pull_request: {labels: [bot, later]}"})
    on_github.propose()
    assert [label["name"] for label in on_github.pull["labels"]] == ["later"]
