import json
import re
import shlex

import pytest

from tests.support.ledgers import CANDIDATE, EVIDENCE, LEDGER, LEDGERS, TODAY, VERDICT, policy, verdict
from tests.support.world import BRANCH, CONFIG, pinned, services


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
def test_states_are_not_drift(awaiting, files, expected):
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


def test_from_a_verdict_to_a_maintainers_commit(world):
    world.start(TODAY, LEDGERS).checkout.write(EVIDENCE)
    assert world.propose(expect="created").json["ledgers"]["rules"]["state"] == "awaiting"
    for body in (world.pull["body"], world.issues()[0]["body"]):
        assert all(
            words in body for words in ("| fp | 0.14 | 0.06 |", "`enabled` → `shadow`", "merge the pull request")
        )
    assert world.switch(BRANCH).read(LEDGER) == TODAY[LEDGER]
    command = shlex.split(re.search(r"^manifest-bot (adopt .*)", world.pull["body"], re.MULTILINE)[1])
    assert world.merge()
    world.checkout = world.clone()
    world.propose(expect="clean")
    assert len(world.issues()) == 1

    base, maintainer = world.tip("main"), world.switch("main")
    maintainer.bot(*command)
    shown = maintainer.git("show", "--no-renames", "--name-status", "--format=%an %cn %P").split("\n")
    assert shown == [f"Test Maintainer Test Maintainer {base}", "", f"M\t{LEDGER}", f"D\t{VERDICT}", f"D\t{CANDIDATE}"]
    assert world.tip("main") == base
    world.push_head("main")
    assert world.propose(expect="clean").json["ledgers"]["rules"]["state"] == "none"
    assert world.issues() == []


def test_a_verdict_is_never_paired_with_another_runs_candidate(on_github):
    on_github.start({LEDGER: policy(a="x"), CANDIDATE: policy(a="good")}, LEDGERS)
    on_github.push(services(web=2, api=1))
    on_github.build({CANDIDATE: policy(a="bad"), VERDICT: '{"accepted": false}'}, expect="created")
    on_github.checkout = on_github.clone().write({VERDICT: '{"accepted": true}'})
    on_github.propose(expect="updated")
    assert on_github.switch(BRANCH).read(CANDIDATE) == policy(a="good")
    on_github.push({CANDIDATE: None})
    on_github.checkout = on_github.clone()
    assert on_github.propose(expect="updated").json["ledgers"]["rules"]["state"] == "none"


def test_a_rule_about_secrets_is_not_masked(awaiting):
    sides = {LEDGER: policy(hardcoded_secret="enabled"), CANDIDATE: policy(hardcoded_secret="disabled")}
    assert "enabled → disabled" in awaiting.write({**sides, VERDICT: '{"accepted": true}'}).bot("diff").stdout


def test_a_repin_glob_cannot_reach_a_ledger_even_by_a_symlink(awaiting):
    awaiting.commit({LEDGER: json.dumps({"image": pinned(1)}), "runner-image": pinned(2)})
    (awaiting.path / "jobs/link.yaml").symlink_to(f"../{LEDGER}")
    awaiting.refuses("render", "--force", says="it is a ledger")
    awaiting.commit(
        {"jobs/link.yaml": None, "manifest-bot.yml": CONFIG.replace("jobs/*.yaml", "'**/*.json'") + LEDGERS}
    )
    awaiting.refuses("propose", "--local", says="it is a ledger")


@pytest.mark.parametrize("edit", [policy(sql="shadow"), None])
def test_a_carry_glob_does_not_carry_a_ledger(awaiting, edit):
    awaiting.commit({"manifest-bot.yml": CONFIG + LEDGERS + "carry: ['**']"})
    awaiting.write({LEDGER: edit, **services(web=2)}).bot("propose", "--local")
    assert awaiting.git("show", f"{BRANCH}:{LEDGER}") == TODAY[LEDGER]


def test_an_output_that_is_named_a_ledger_is_neither_written_nor_pruned(project):
    project.write({"manifest-bot.yml": CONFIG + LEDGERS.replace(LEDGER, "out/api.yaml")})
    project.refuses("render", "--force", says="it is a ledger")
    project.write(services(web=1)).refuses("render", "--force", says="it is a ledger")
