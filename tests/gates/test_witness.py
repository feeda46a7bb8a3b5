import json
import sys

from tests.support.world import CONFIG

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


def with_gates(project, **runs):
    gates = {name: {"run": run} for name, run in runs.items()}
    return project.write({"manifest-bot.yml": f"{CONFIG}gates: {json.dumps(gates)}", "gate.py": SCHEMA_GATE})


def test_what_a_schema_gate_catches_and_misses(project):
    result = with_gates(project, schema=f"{sys.executable} gate.py").refuses(
        "witness", "--json", status=0, says="caught 6 of 10"
    )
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
