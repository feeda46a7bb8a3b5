import re
import shlex

import pytest

from tests.support.ledgers import (
    CANDIDATE,
    EVIDENCE,
    LEDGER,
    LEDGERS,
    OUTSIDE_EVIDENCE,
    TODAY,
    VERDICT,
    policy,
    verdict,
)
from tests.support.project import CONFIG
from tests.support.sandbox import Sandbox


@pytest.fixture
def outside(tmp_path):
    return Sandbox(tmp_path / "job results").write(OUTSIDE_EVIDENCE)


@pytest.fixture
def checkout(project):
    project.commit({"manifest-bot.yml": CONFIG + LEDGERS, **TODAY})
    return project


def committed(checkout):
    return checkout.git("show", "--no-renames", "--name-status", "--format=").splitlines()


def test_it_shows_the_change_and_its_id_and_the_printed_command_adopts_it(checkout, outside):
    shown = checkout.refuses("adopt", "rules", "--from", str(outside.path), says="sql.status: enabled → shadow")
    evidence_id = re.search(r"The id of this evidence is (\w+)", shown.output)[1]
    command = shlex.split(re.search(r"`manifest-bot (adopt .*)`", shown.output)[1])
    checkout.bot(*command)
    assert evidence_id in command
    assert committed(checkout) == [f"M\t{LEDGER}"]
    assert f"Evidence: {evidence_id}" in checkout.git("log", "-1")
    assert checkout.read(LEDGER) == EVIDENCE[CANDIDATE]
    assert checkout.git("status", "--short") == ""
    assert outside.snapshot().keys() == OUTSIDE_EVIDENCE.keys()
    checkout.refuses(*command, says="already equals the candidate")


def test_the_same_evidence_in_the_repository_has_the_same_id_and_is_used_up(awaiting, outside):
    evidence_id = awaiting.bot("check", "--json").json["ledgers"]["rules"]["id"]
    awaiting.bot("adopt", "rules", "--from", str(outside.path), "--id", evidence_id)
    assert committed(awaiting) == [f"M\t{LEDGER}", f"D\t{VERDICT}", f"D\t{CANDIDATE}"]


def test_other_evidence_in_the_repository_stays(awaiting, outside):
    outside.write({"gate.json": verdict(fp_after=0.01)})
    awaiting.bot("adopt", "rules", "--from", str(outside.path), stdin="y\n")
    assert committed(awaiting) == [f"M\t{LEDGER}"]
    assert awaiting.read(VERDICT) == EVIDENCE[VERDICT]


@pytest.mark.parametrize(
    ("theirs", "ours", "options", "says"),
    [
        ({"gate.json": verdict(False)}, {}, [], "rejected"),
        ({"gate.json": None}, {}, [], "job results/gate.json: there is no verdict"),
        ({"gate.json": "{"}, {}, [], "job results/gate.json"),
        ({"rules.json": None}, {}, [], "job results/rules.json: the verdict is accepted, but there is no candidate"),
        ({"rules.json": policy(sql="shadow", xss="disabled")}, {}, [], "stale"),
        ({}, {LEDGER: TODAY[LEDGER] + "\n"}, [], "uncommitted edits"),
        ({}, {}, ["--id", "0" * 12], "changed since id"),
        ({}, {"manifest-bot.yml": CONFIG + LEDGERS.replace(CANDIDATE, "a/gate.json")}, [], "both named gate.json"),
    ],
)
def test_every_safeguard_holds(awaiting, outside, theirs, ours, options, says):
    outside.write(theirs)
    head = awaiting.write(ours).git("rev-parse", "HEAD")
    awaiting.refuses("adopt", "rules", "--from", str(outside.path), *options, stdin="y\n", says=says)
    assert awaiting.git("rev-parse", "HEAD") == head


def test_it_refuses_under_actions_and_during_a_merge(checkout, outside):
    arguments = ["adopt", "rules", "--from", str(outside.path)]
    checkout.refuses(*arguments, stdin="y\n", env={"GITHUB_ACTIONS": "true"}, says="under GitHub Actions")
    checkout.git("switch", "--quiet", "--create", "side")
    checkout.commit({"note": "x"})
    checkout.git("switch", "--quiet", "main")
    checkout.git("merge", "--no-commit", "--no-ff", "side")
    checkout.refuses(*arguments, stdin="y\n", says="unfinished")
