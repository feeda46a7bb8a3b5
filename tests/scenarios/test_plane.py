"""A plane from a new step to an adopted verdict."""

import re

from tests.support.ledgers import CANDIDATE, EVIDENCE, LEDGER, LEDGERS, OUTSIDE_EVIDENCE, TODAY, VERDICT
from tests.support.plane import FEATURES, PLAIN, make_inputs, task_template
from tests.support.project import pinned
from tests.support.sandbox import Sandbox


def test_a_new_step_and_image_are_proposed_and_a_verdict_from_outside_is_adopted(on_gitea, tmp_path):
    world = on_gitea
    make_inputs(world.maintainer.path, "--no-repos")
    world.start({"manifest-bot.yml": PLAIN + LEDGERS, **TODAY}, project={})
    runner = world.maintainer.read("plane/runner-image").strip()
    case = re.search(r"name: (\S+)-facts", world.maintainer.read("plane/runs/nightly.yaml"))[1]

    world.push({"manifest-bot.yml": PLAIN + FEATURES + LEDGERS, **task_template("features", runner)})
    world.build({"plane/runner-image": pinned(2)}, expect="created")
    body = world.pull["body"]
    assert "1 step added: `features`" in body
    assert 'nfinal["final"] --> nfeatures["features"]' in body
    assert "28 of 32 entries to reset" in body
    assert f"Reset `{case}-facts`, `{case}-va`" in body
    assert pinned(2) in world.read("plane/tasks/features.yaml")
    assert world.merge()
    world.switch("main").bot("check")

    world.build(EVIDENCE, expect="created")
    assert world.merge()
    world.propose(checkout=world.clone(), expect="clean")
    evidence_id = re.search(r"adopt rules --id (\w+)", world.issue["body"])[1]
    assert world.read(LEDGER, "main") == TODAY[LEDGER]

    results = Sandbox(tmp_path / "results").write(OUTSIDE_EVIDENCE)
    maintainer = world.switch("main")
    maintainer.bot("adopt", "rules", "--from", str(results.path), "--id", evidence_id)
    author, _, *files = maintainer.git("show", "--no-renames", "--name-status", "--format=%an").splitlines()
    assert author == "Test Maintainer"
    assert files == [f"M\t{LEDGER}", f"D\t{VERDICT}", f"D\t{CANDIDATE}"]
    world.push_head("main")
    world.propose(checkout=world.clone(), expect="clean")
    assert world.issues() == []
    assert len(world.issues("closed")) == 1
