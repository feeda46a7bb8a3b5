"""A run that brings a rejected verdict never takes an accepted one away."""

import json

import pytest

LEDGERS = "ledgers: {rules: {path: rules.json, candidate: results/rules.json, verdict: results/gate.json}}\n"
TODAY = {"rules.json": '{"sql": {"status": "enabled"}}'}


def evidence(status, accepted):
    candidate = {"sql": {"status": status}}
    return {"results/rules.json": json.dumps(candidate), "results/gate.json": json.dumps({"accepted": accepted})}


ACCEPTED = evidence("shadow", accepted=True)
REJECTED = evidence("disabled", accepted=False)


@pytest.mark.parametrize("later", [REJECTED, {**REJECTED, "results/rules.json": None}], ids=["whole", "no candidate"])
def test_the_issue_follows_the_base(on_github, later):
    on_github.start({**TODAY, **ACCEPTED}, LEDGERS).propose(expect="clean")
    awaiting = on_github.issue["body"]

    on_github.build(later, expect="clean")

    assert on_github.issue["body"] == awaiting
    assert on_github.pulls() == []


def test_a_rejected_verdict_alone_opens_nothing(on_github):
    on_github.start(TODAY, LEDGERS).build(REJECTED, expect="clean")

    assert on_github.pulls() == []
    assert on_github.issues() == []


def test_a_rejected_verdict_does_not_replace_one_that_awaits_in_the_pull_request(on_github):
    on_github.start(TODAY, LEDGERS).build(ACCEPTED, expect="created")

    on_github.build(REJECTED, expect="unchanged")

    assert on_github.read("results/rules.json") == ACCEPTED["results/rules.json"]
    assert on_github.propose(expect="unchanged").json["ledgers"]["rules"]["state"] == "awaiting"


def test_a_later_accepted_verdict_replaces_the_bases(on_github):
    on_github.start({**TODAY, **ACCEPTED}, LEDGERS)
    later = evidence("disabled", accepted=True)

    on_github.build(later, expect="created")

    assert on_github.read("results/rules.json") == later["results/rules.json"]
