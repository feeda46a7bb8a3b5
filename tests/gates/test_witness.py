import json
import sys

import pytest

from tests.support.world import CONFIG, pinned, services

pytestmark = pytest.mark.slow

SCHEMA_GATE = """
    import pathlib, jsonschema, yaml
    text = {"type": "string"}
    def having(**fields):
        return {"type": "object", "required": list(fields), "properties": fields}
    spec = having(replicas={"type": "integer"}, image=text)
    schema = having(apiVersion=text, kind=text, metadata=having(name=text), spec=spec)
    for path in pathlib.Path("out").iterdir():
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
"""
NO_LATEST = "! grep -rq :latest out"


def with_gates(project, **runs):
    gates = {name: {"run": run} for name, run in runs.items()}
    return project.write({"manifest-bot.yml": f"{CONFIG}gates: {json.dumps(gates)}", "gate.py": SCHEMA_GATE})


def test_what_a_schema_gate_catches_and_misses(project):
    before = with_gates(project, schema=f"{sys.executable} gate.py").snapshot()
    result = project.bot("witness", "--json")
    assert "caught 6 of 10" in result.output
    assert project.snapshot() == before
    assert {defect["kind"]: defect["gates"]["schema"] for defect in result.json["defects"]} == {
        "broken syntax": "caught",
        "lost field": "caught",
        "wrong type": "caught",
        "unpinned image": "missed",
        "lost file": "missed",
    }


def test_a_gate_that_cannot_fail_or_cannot_pass(project):
    first = with_gates(project, always="true").bot("witness", status=1).stdout
    assert "always caught 0 of 10" in first
    assert project.bot("witness", status=1).stdout == first
    with_gates(project, never="false").refuses("witness", status=1, says="does not pass twice")


@pytest.fixture
def guarded(project):
    """Its last commit has a gate that catches unpinned images, by a script."""
    with_gates(project, pins="sh pins.sh").commit({"pins.sh": NO_LATEST})
    return project


@pytest.mark.parametrize(
    "weakening",
    [
        {"pins.sh": "true"},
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
    assert [(lost["kind"], lost["caught_before"]) for lost in result.json["now_pass"]] == [
        ("unpinned image", ["pins"])
    ] * 2
    assert "Now passes: unpinned image in " in result.output


def test_a_gate_may_be_replaced_by_one_that_catches_as_much(guarded):
    with_gates(guarded, renamed=NO_LATEST, blind="true").write({"pins.sh": None, **services(web=5)})
    before = guarded.git("count-objects")
    output = guarded.bot("witness", "--against", "HEAD").stdout
    assert "No defect that the gates of HEAD catch now passes." in output
    assert "Not compared, since today's outputs lack its place: lost file in out/api.yaml" in output
    assert guarded.git("count-objects") == before


def test_a_ref_with_no_gates_or_a_failing_one(guarded):
    assert "has no gates to compare with" in guarded.bot("witness", "--against", "HEAD~1").stdout
    guarded.commit({"pins.sh": "false"})
    output = guarded.write({"pins.sh": "true"}).bot("witness", "--against", "HEAD").stdout
    assert "Gate pins does not pass at" in output
    guarded.refuses("witness", "--against", "nope", says="no `nope`")


def test_a_ref_that_does_not_render_is_tried_on_its_committed_outputs(guarded):
    guarded.commit({"templates/broken.j2": "{{ nope }}"})
    guarded.write({"templates/broken.j2": None, "pins.sh": "true"})
    assert "Now passes" in guarded.bot("witness", "--against", "HEAD", status=1).stdout
