"""The defects that `witness` plants are what their kinds say."""

import jsonschema
import pytest
import yaml

from bot.gates.defects import choose_defects

TEXT = {"type": "string"}


def having(**fields):
    return {"type": "object", "required": list(fields), "properties": fields}


SCHEMA = having(
    apiVersion=TEXT, kind=TEXT, metadata=having(name=TEXT), spec=having(replicas={"type": "integer"}, image=TEXT)
)


@pytest.fixture
def outputs(project):
    return {name: content for name, content in project.snapshot().items() if name.startswith("out/")}


def fails_the_schema(content):
    try:
        jsonschema.validate(yaml.safe_load(content), SCHEMA)
    except (yaml.YAMLError, jsonschema.ValidationError):
        return True
    return False


def test_a_schema_catches_three_of_the_five_kinds(outputs):
    defects = choose_defects(outputs)

    caught = [defect.kind for defect in defects if defect.content and fails_the_schema(defect.content)]

    assert sorted(caught) == sorted(["broken syntax", "lost field", "wrong type"] * 2)
    assert {defect.kind for defect in defects} - set(caught) == {"unpinned image", "lost file"}
    assert len(defects) == 10


def test_the_same_outputs_get_the_same_defects(outputs):
    assert choose_defects(outputs) == choose_defects(outputs)
