"""However the checkout was made, the proposal is the same."""

import pytest

from tests.support.project import PROJECT, pinned, services
from tests.support.sandbox import Sandbox


def partial(world):
    return world.clone("--filter=blob:none")


def without_trees(world):
    return world.clone("--filter=tree:0")


def linked_worktree(world):
    clone = world.clone()
    clone.git("worktree", "add", "--quiet", "--detach", world.folder / "linked")
    linked = Sandbox(world.folder / "linked")
    linked.env = clone.env
    return linked


def in_an_odd_folder(world):
    clone = world.clone()
    clone.path = clone.path.rename(world.folder / "a b:c 'é'")
    return clone


def with_a_commit_of_its_own(world):
    clone = world.clone()
    clone.commit({"version.txt": "never pushed"})
    return clone


def with_unusual_settings(world):
    clone = world.clone()
    settings = {
        "core.autocrlf": "true",
        "core.quotePath": "false",
        "color.ui": "always",
        "diff.renames": "copies",
        "diff.noprefix": "true",
        "fetch.prune": "true",
        "fetch.fsckObjects": "true",
        "log.showSignature": "true",
        "push.default": "nothing",
        "status.showUntrackedFiles": "no",
        "i18n.logOutputEncoding": "UTF-16",
    }
    for name, value in settings.items():
        clone.git("config", name, value)
    return clone


@pytest.mark.parametrize(
    "make",
    [
        partial,
        without_trees,
        linked_worktree,
        in_an_odd_folder,
        with_a_commit_of_its_own,
        with_unusual_settings,
    ],
)
def test_a_build_and_a_later_data_change_are_proposed(on_github, make):
    checkout = make(on_github.start(config="gates: {fine: {run: test -e jobs/nightly.yaml}}"))
    on_github.push(services(web=2, api=1), message="Scale wéb")

    on_github.build({"runner-image": pinned(2)}, checkout, expect="created")

    assert "Scale wéb" in on_github.pull["body"]
    assert f"replicas: 2\n  image: {pinned(2)}\n" in on_github.read("out/web.yaml")
    assert on_github.maintainer.snapshot().keys() == {*PROJECT, "manifest-bot.lock", "out/api.yaml", "out/web.yaml"}
    on_github.propose(checkout=on_github.clone(), expect="unchanged")
    on_github.build({"runner-image": pinned(3)}, expect="updated")
    assert on_github.read("runner-image") == pinned(3)


def test_git_is_asked_for_the_head_once(on_github):
    assert on_github.start().propose("--verbose").stderr.count("HEAD^{commit}") == 1
