"""`witness` plants defects, and shows which of them the gates catch."""

import json

import pytest

from tests.support.project import CONFIG, pinned, services

pytestmark = pytest.mark.slow

NO_LATEST = "! grep -rq :latest out"


def with_gates(project, **runs):
    gates = {name: {"run": run} for name, run in runs.items()}
    return project.write({"manifest-bot.yml": f"{CONFIG}gates: {json.dumps(gates)}"})


@pytest.fixture
def small(project):
    """With one output, half as many defects are planted."""
    project.write(services(web=1)).bot("render")
    return project


@pytest.fixture
def guarded(small):
    """Its last commit has a gate that catches unpinned images, by a script."""
    with_gates(small, pins="sh pins.sh").commit({"pins.sh": NO_LATEST})
    return small


def test_it_tells_what_a_gate_catches_and_misses_and_changes_no_file(guarded):
    before = guarded.snapshot()

    result = guarded.bot("witness", "--json")

    caught = [defect["kind"] for defect in result.json["defects"] if defect["gates"] == {"pins": "caught"}]
    assert caught == ["unpinned image"]
    assert f"pins caught 1 of {len(result.json['defects'])}" in result.output
    assert guarded.snapshot() == before


def test_a_gate_that_cannot_fail(small):
    assert "always caught 0 of" in with_gates(small, always="true").bot("witness", status=1).stdout


def test_a_gate_that_cannot_pass(small):
    with_gates(small, never="false").refuses("witness", status=1, says="does not pass twice")


@pytest.mark.parametrize(
    "weakening",
    [
        {"manifest-bot.yml": CONFIG},
        {"manifest-bot.yml": CONFIG + "gates: {pins: {run: 'sh pins.sh || true'}}"},
        {
            "pins.sh": "true",
            "runner-image": pinned(2),
            "manifest-bot.yml": CONFIG.replace("output: out", "output: new"),
        },
    ],
)
def test_a_defect_that_was_caught_and_now_passes(guarded, weakening):
    guarded.commit(weakening)

    result = guarded.bot("witness", "--against", "HEAD~1", "--json", status=1)

    assert result.json["status"] == "weakened"
    (lost,) = result.json["now_pass"]
    assert lost["kind"] == "unpinned image"
    assert lost["caught_before"] == ["pins"]
    assert "Now passes: unpinned image in " in result.output


def test_a_gate_may_be_replaced_by_one_that_catches_as_much(guarded):
    guarded.commit(services(web=1, api=1))
    with_gates(guarded, renamed=NO_LATEST, blind="true").write({"pins.sh": None, **services(web=5)})
    before = guarded.git("count-objects")
    output = guarded.bot("witness", "--against", "HEAD").stdout
    assert "No defect that the gates of HEAD catch now passes." in output
    assert "Not compared, since today's outputs lack its place: lost file in out/api.yaml" in output
    assert guarded.git("count-objects") == before


def test_a_ref_with_no_gates(guarded):
    assert "has no gates to compare with" in guarded.bot("witness", "--against", "HEAD~1").stdout


def test_a_ref_whose_gate_fails(guarded):
    guarded.commit({"pins.sh": "false"})
    output = guarded.write({"pins.sh": "true"}).bot("witness", "--against", "HEAD").stdout
    assert "Gate pins does not pass at" in output


def test_a_ref_that_is_not_there(guarded):
    guarded.refuses("witness", "--against", "nope", says="no `nope`")


def test_a_ref_that_does_not_render_is_tried_on_its_committed_outputs(guarded):
    guarded.commit({"templates/broken.j2": "{{ nope }}"})
    guarded.write({"templates/broken.j2": None, "pins.sh": "true"})
    assert "Now passes" in guarded.bot("witness", "--against", "HEAD", status=1).stdout
