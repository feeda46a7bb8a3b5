"""Gates that run before the push, and gates that fail on the base."""

import json

from tests.support.project import BRANCH, pinned, services
from tests.support.world import opened

NO_PLAIN_SECRET = "if grep -rq 'replicas: 9[9]' out; then echo found a plain secret; exit 1; fi"


def gate(run, **settings):
    return f"gates: {json.dumps({'leaks': {'run': run, **settings}})}"


def test_a_gate_that_fails_before_the_push_publishes_no_output(on_github):
    on_github.start(config=gate(NO_PLAIN_SECRET, before_push=True))
    on_github.push(services(web=99))

    result = on_github.build({"runner-image": pinned(2)}, status=1)

    assert result.json["gates"] == {"leaks": "failed"}
    assert on_github.pulls() == []
    assert "replicas: 99" not in on_github.forge.everything_stored()
    assert "`99`" not in on_github.issue["body"]
    assert "leaks" in on_github.issue["body"]

    on_github.push(services(web=2))

    assert on_github.propose(expect="created").json["gates"] == {"leaks": "passed"}
    assert on_github.read("runner-image") == pinned(2)
    assert on_github.issues() == []


def test_a_gate_that_fails_before_the_push_leaves_an_open_pull_request_as_it_was(on_github):
    opened(on_github, gate(NO_PLAIN_SECRET, before_push=True))
    tip = on_github.tip()
    on_github.push(services(web=99))

    on_github.propose(status=1)

    assert on_github.tip() == tip
    assert "replicas: 99" not in on_github.pull["body"]
    assert "leaks" in on_github.issue["body"]


def test_a_gate_before_the_push_runs_once_while_the_server_has_no_branch(on_github, tmp_path):
    count_branches = f"git --git-dir={on_github.forge.bare.path} branch --list {BRANCH} | wc -l >> {tmp_path}/runs"
    opened(on_github, gate(count_branches, before_push=True))

    on_github.propose(expect="unchanged")

    assert (tmp_path / "runs").read_text().split() == ["0"]
    assert on_github.statuses()[-1] == "success"
    assert "**passed**" in on_github.pull["body"]


def test_a_gate_that_fails_on_the_base_is_in_the_issue_until_it_passes(on_github):
    opened(on_github, gate("test -e fixed", allow_inherited=True))
    assert "leaks" in on_github.issue["body"]
    assert on_github.tip("main")[:7] in on_github.issue["body"]

    on_github.propose(expect="unchanged")
    assert on_github.writes == []

    assert on_github.merge()
    on_github.propose(expect="clean")
    assert "leaks" in on_github.issue["body"]

    on_github.push({"fixed": ""})
    on_github.propose(expect="clean")
    assert on_github.issues() == []
