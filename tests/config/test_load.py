import json

import jsonschema
import pytest
import yaml

from bot import TEMPLATES
from bot.config.load import read_config
from bot.errors import BotError
from tests.support.project import pinned

TARGET = "targets:\n  t:\n    templates: t\n    output: out\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TARGET + "    exlude: []", ["c.yml:5: targets.t.exlude: unknown key", "`exclude`"]),
        (TARGET + "    jinja: {trim_block: true}", ["c.yml:5", "`trim_blocks`"]),
        (TARGET + "gate: {}", ["c.yml:5", "`gates`"]),
        (TARGET + "    data: a.yaml", ["c.yml:5: targets.t.data: expected a list, got text"]),
        (TARGET + "pull_request: {rebase: always}", ["c.yml:5", "always"]),
        (TARGET + "images: {a: {track: x, file: y}}", ["images.a: give either"]),
        ("targets: {t: {output: out}}", ["targets.t: missing key `templates`"]),
        ("targets: {t: {pack: jet}}", ["targets.t.pack", "jet"]),
        (TARGET + "    ouptut:", ["unknown key"]),
        (TARGET + "  other:", ["targets.other"]),
        ("", ["no targets"]),
        ("[]", ["expected a mapping"]),
    ],
)
def test_an_error_names_the_key_and_its_place(text, words):
    with pytest.raises(BotError) as raised:
        read_config(text, "c.yml")
    assert all(word in str(raised.value) for word in words), raised.value


def test_scalars_take_the_type_that_their_key_has():
    config = read_config(TARGET + "    header: no\ngates: {g: {run: true, timeout: 5}}\ncarry:\nprotected: [1.10]", "c")

    assert config.targets["t"].header is False
    assert config.gates["g"].run == "true"
    assert config.gates["g"].timeout == 5
    assert config.carry == ()
    assert config.protected == ("1.10",)


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({"data.yaml": None}, "data.yaml: cannot be read: no such file"),
        ({"data.yaml": '{"services": '}, "data.yaml:"),
        ({"runner-image": "registry.example.test/runner:latest"}, "runner-image:1: not one image reference pinned"),
        ({"manifest-bot.yml": "target: {}"}, "Did you mean `targets`?"),
        ({"manifest-bot.yml": "targets: {t: {templates: ../t, output: out}}"}, "leaves the repository"),
        ({"manifest-bot.yml": None}, "manifest-bot init"),
    ],
)
def test_bad_input_changes_nothing(project, files, says):
    project.write({"runner-image": pinned(2), **files})
    assert project.refuses("render", "--json", says=says).json["status"] == "error"


def test_under_actions_an_error_is_an_annotation_at_its_place_in_the_repository(repo):
    repo.write({"a/manifest-bot.yml": TARGET, "a/t/x.yaml.j2": "a: 1\n{{ nope }}"})
    result = repo.bot("check", "--config", "a/manifest-bot.yml", env={"GITHUB_ACTIONS": "true"}, status=2)
    assert "\n::error file=a/t/x.yaml.j2,line=2," in result.stderr


def test_the_shipped_json_schema_is_current_and_tells_good_from_bad(repo):
    schema = repo.bot("schema").json
    assert json.loads((TEMPLATES / "manifest-bot.schema.json").read_text()) == schema
    validator = jsonschema.Draft202012Validator(schema)
    for starter in ("kubernetes", "plane"):
        validator.validate(yaml.safe_load((TEMPLATES / f"starters/{starter}/manifest-bot.yml").read_text()))
    assert not validator.is_valid(yaml.safe_load(TARGET + "    exlude: []"))
