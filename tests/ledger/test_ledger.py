"""A ledger's states, and the way from a verdict to its adoption."""

import re
import shlex

import pytest

from tests.support.ledgers import CANDIDATE, EVIDENCE, LEDGER, LEDGERS, TODAY, VERDICT, policy, verdict
from tests.support.project import BRANCH, CONFIG, as_a_build, pinned, services


def state(project):
    return project.bot("check", "--json").json["ledgers"]["rules"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, "awaiting"),
        ({VERDICT: None}, "none"),
        ({VERDICT: verdict(False), CANDIDATE: None}, "rejected"),
        ({LEDGER: '{"xss": {"status": "enabled"},\n"sql": {"status": "shadow"}}'}, "adopted"),
        ({LEDGER: policy(sql="disabled", xss="enabled")}, "stale"),
        ({LEDGER: policy(sql="enabled", xss="shadow")}, "stale"),
        ({LEDGER: policy(xss="enabled")}, "awaiting"),
        ({LEDGER: None, CANDIDATE: policy(sql="shadow")}, "awaiting"),
        ({LEDGER: '{"a": 1}', CANDIDATE: '{"a": true}', VERDICT: '{"accepted": true}'}, "awaiting"),
        ({LEDGER: '{"a": 1.0}', CANDIDATE: '{"a": 1.00}'}, "adopted"),
    ],
)
def test_a_ledgers_state_never_makes_check_fail(awaiting, files, expected):
    assert state(awaiting.write(files))["state"] == expected


@pytest.mark.parametrize(
    ("files", "env", "says"),
    [
        ({VERDICT: verdict(False)}, {}, "rejected; the verdict is no: recall held"),
        ({LEDGER: policy(sql="disabled", xss="enabled")}, {}, "stale"),
        ({VERDICT: verdict("false")}, {}, "results/gate.json: not a verdict: accepted"),
        ({CANDIDATE: None}, {}, "no candidate"),
        ({VERDICT: verdict(fp_after=0.5)}, {}, "changed since"),
        ({}, {"GITHUB_ACTIONS": "true"}, "under GitHub Actions"),
    ],
)
def test_adopt_refuses(awaiting, files, env, says):
    printed = state(awaiting)["id"]
    head = awaiting.commit(files)
    awaiting.refuses("adopt", "rules", "--id", printed, env=env, says=says)
    assert awaiting.git("rev-parse", "HEAD") == head


def test_adopt_refuses_over_uncommitted_edits(awaiting):
    awaiting.write({LEDGER: TODAY[LEDGER] + "\n"}).refuses("adopt", "rules", stdin="y\n", says="uncommitted")


def test_without_an_id_it_shows_and_asks_and_commits_nothing_else(awaiting):
    for answer in ("n\n", ""):
        awaiting.refuses("adopt", "rules", stdin=answer, says=["sql.status: enabled → shadow", "not adopted"])
    awaiting.write({"staged.txt": "mine", "runner-image": pinned(2)}).git("add", "staged.txt")
    awaiting.bot("adopt", "rules", stdin="y\n")
    assert awaiting.git("status", "--short").split() == ["M", "runner-image", "A", "staged.txt"]
    assert "fp: 0.14 -> 0.06" in awaiting.git("log", "-1")
    assert awaiting.read(LEDGER) == EVIDENCE[CANDIDATE]


def test_adopting_removes_no_other_ledger(awaiting):
    chained = LEDGERS.replace("{rules:", f"{{trial: {{path: {CANDIDATE}, candidate: a.json, verdict: b.json}}, rules:")
    awaiting.commit({"manifest-bot.yml": CONFIG + chained})
    awaiting.bot("adopt", "rules", stdin="y\n")
    assert awaiting.git("ls-files", "results") == CANDIDATE


def test_from_a_verdict_to_a_maintainers_commit(on_github):
    world = on_github
    world.start(TODAY, LEDGERS).checkout.write(EVIDENCE)
    assert world.propose(expect="created").json["ledgers"]["rules"]["state"] == "awaiting"
    for body in (world.pull["body"], world.issue["body"]):
        assert "| fp | 0.14 | 0.06 |" in body
        assert "`enabled` → `shadow`" in body
        assert "merge the pull request" in body
    assert world.switch(BRANCH).read(LEDGER) == TODAY[LEDGER]
    command = shlex.split(re.search(r"^manifest-bot (adopt .*)", world.pull["body"], re.MULTILINE)[1])
    assert world.merge()
    world.checkout = world.clone()
    world.propose(expect="clean")
    assert len(world.issues()) == 1

    base = world.tip("main")
    maintainer = world.switch("main")
    maintainer.bot(*command)
    shown = maintainer.git("show", "--no-renames", "--name-status", "--format=%an %cn %P").split("\n")
    assert shown == [f"Test Maintainer Test Maintainer {base}", "", f"M\t{LEDGER}", f"D\t{VERDICT}", f"D\t{CANDIDATE}"]
    assert world.tip("main") == base
    world.push_head("main")
    assert world.propose(expect="clean").json["ledgers"]["rules"]["state"] == "none"
    assert world.issues() == []


def test_a_verdict_is_never_paired_with_another_runs_candidate(project):
    def build(files):
        result = as_a_build(project, files).bot("propose", "--local", "--json")
        project.git("reset", "--quiet", "--hard")
        project.git("clean", "--quiet", "--force", "-d")
        return result.json

    ledger = {LEDGER: policy(a="x"), CANDIDATE: policy(a="good")}
    project.commit({"manifest-bot.yml": CONFIG + LEDGERS, **ledger, **services(web=2, api=1)})
    build({CANDIDATE: policy(a="bad"), VERDICT: '{"accepted": false}'})

    build({VERDICT: '{"accepted": true}'})

    assert project.git("show", f"{BRANCH}:{VERDICT}") == '{"accepted": true}'
    assert project.git("show", f"{BRANCH}:{CANDIDATE}") == policy(a="good")
    project.commit({CANDIDATE: None})
    assert build({})["ledgers"]["rules"]["state"] == "none"


def test_a_rule_about_secrets_is_not_masked(awaiting):
    sides = {LEDGER: policy(hardcoded_secret="enabled"), CANDIDATE: policy(hardcoded_secret="disabled")}
    assert "enabled → disabled" in awaiting.write({**sides, VERDICT: '{"accepted": true}'}).bot("diff").stdout
