"""The stand-in refuses pushes in GitHub's words, which the bot has to tell apart."""

import pytest


@pytest.mark.parametrize(
    ("rule", "refspec", "words"),
    [
        ("deletion", ":change", "Cannot delete this branch"),
        ("non_fast_forward", "+origin/main:change", "Cannot force-push to this branch"),
        ("creation", "HEAD:refs/heads/changed", "creations being restricted"),
    ],
)
def test_a_ruleset_refuses_one_ref_of_a_push(at_github, rule, refspec, words):
    _, head = at_github.open()
    world = at_github.world
    world.forge.rulesets = {"chan*": {rule}}

    result = world.maintainer.run("git", "push", "origin", refspec, "HEAD:refs/other/kept")

    assert words in result.stderr
    assert "(push declined due to repository rule violations)" in result.stderr
    assert world.tip("change") == head
    assert world.maintainer.git("ls-remote", "origin", "refs/other/kept").startswith(head)


def test_the_merge_queue_locks_a_branch(at_github):
    number, _ = at_github.open()
    at_github.world.forge.enqueue(number)
    at_github.world.maintainer.commit()

    result = at_github.world.maintainer.run("git", "push", "origin", "HEAD:change")

    assert "has been added to a merge queue" in result.stderr
    assert "(protected branch hook declined)" in result.stderr


def test_an_armed_auto_merge_outlives_a_push(at_github):
    number, _ = at_github.open()
    world = at_github.world
    world.forge.required_checks = {"ci"}
    world.forge.arm(number)

    head = world.push({"unseen.txt": "text"}, "change")
    world.api("POST", f"/statuses/{head}", {"context": "ci", "state": "success"})

    assert world.switch("main").read("unseen.txt") == "text"
