"""Nobody watches a scheduled run, so a failure that would come back goes to the issue, until it is repaired."""

import re

import pytest

from tests.support.project import CONFIG, services
from tests.support.world import opened


def assert_named_until_repaired(world, words, repair):
    assert world.propose(status=None).returncode != 0
    assert words in world.issue["body"]

    world.propose(status=None)
    assert len(world.issues("all")) == 1

    repair()
    world.propose()
    assert world.issues() == []


def test_the_issue_names_a_mistyped_image(on_github, registry):
    mistyped = CONFIG.replace("images:", f"images:\n  proxy: {{track: '{registry.host}/prxoy:main'}}")
    on_github.start().push({"manifest-bot.yml": mistyped})

    assert_named_until_repaired(on_github, "prxoy", lambda: on_github.push({"manifest-bot.yml": CONFIG}))


def test_the_issue_names_a_push_that_a_ruleset_refuses(on_github):
    on_github.start().push(services(web=2))
    on_github.forge.rulesets = {"manifest-bot/*": {"creation"}}

    assert_named_until_repaired(on_github, "rule violations", on_github.forge.rulesets.clear)


def test_the_issue_names_a_setting_that_forbids_pull_requests(on_github):
    on_github.start().push(services(web=2))
    on_github.forge.may_open_pull_requests = False

    def allow():
        on_github.forge.may_open_pull_requests = True

    assert_named_until_repaired(on_github, "Allow GitHub Actions to create", allow)


def test_the_issue_names_a_retargeted_pull_request(on_github):
    opened(on_github).push({}, "release", start="main")
    on_github.edit(base="release")

    assert_named_until_repaired(on_github, "release", lambda: on_github.edit(base="main"))


def test_the_issue_names_a_damaged_body(on_github):
    body = opened(on_github).pull["body"]
    on_github.edit(body=body.replace('"version":', '"version'))

    assert_named_until_repaired(on_github, "damaged", lambda: on_github.edit(body=body))


@pytest.mark.parametrize("spaced", [r"\g<0>  ", r"  \g<0>", r"\n\n\g<0>\t\r\n"], ids=["after", "before", "lines"])
def test_white_space_around_a_marker_is_not_damage(on_github, spaced):
    body = opened(on_github).pull["body"]
    on_github.edit(body=re.sub(r"<!-- manifest-bot:.*-->", spaced, body))
    on_github.push(services(web=7))

    on_github.propose(expect="updated")

    assert on_github.pull["body"].count("manifest-bot:begin") == 1
    assert "replicas: 7" in on_github.pull["body"]
    assert "replicas: 7" in on_github.read("out/web.yaml")
    assert on_github.issues() == []
