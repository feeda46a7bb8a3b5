"""Values keep their meaning from each format of data to each format of output."""

import json
import tomllib

import pytest
import yaml

from bot.errors import BotError
from bot.render.output import HEADER
from tests.support.rendering import render
from tests.support.tools import tool

TWO_LINES = {"v": "x\nadmin: true"}


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("k: {{ a }}\nl: {{ b }}\nm: {{ c }}", "k: no\nl: on\nm: Off"),
        ("k: {{ capitals }}\nl: {{ quoted }}", 'k: "NO"\nl: "no"'),
        ("{{ m | to_yaml }}", '"on":\n  - no\n  - "no"'),
        ("k: {{ m }}\n{{ b }}: 1", 'k: {"on": [no, "no"]}\n"on": 1'),
        ('k: "{{ a }}"\nl: {{ a | string }}\nm: x-{{ a }}', 'k: "no"\nl: "no"\nm: x-no'),
        ("k: {{ c | lower }}\nl: {{ a | trim }}\nm: {{ a | upper }}", 'k: off\nl: no\nm: "NO"'),
        ("k: '{{ m | to_json }}'", """k: '{"on": [false, "no"]}'"""),
    ],
)
def test_a_bare_switch_keeps_its_spelling(tmp_path, template, text):
    data = "{a: no, b: on, c: Off, capitals: NO, quoted: 'no', m: {on: [no, 'no']}}"
    assert render(tmp_path, template, data) == text


def test_helm_takes_a_bare_no_for_false(repo):
    values = render(repo.path / "source", "enabled: {{ enabled }}", "enabled: no")
    repo.write(
        {
            "chart/Chart.yaml": "{apiVersion: v2, name: c, version: 0.1.0}",
            "chart/values.yaml": values,
            "chart/templates/a.yaml": "state: {{ if .Values.enabled }}running{{ else }}stopped{{ end }}",
        }
    )
    assert "state: stopped" in repo.run(tool("helm"), "template", "chart").stdout


@pytest.mark.parametrize("name", ["Kustomization", "x.bu", "a/user-data", "network-config", "X.YML"])
def test_known_names_are_yaml(tmp_path, name):
    assert yaml.safe_load(render(tmp_path, "k: {{ v }}\n", TWO_LINES, name=name)) == {"k": TWO_LINES["v"]}


@pytest.mark.parametrize("name", ["user-data", "init.yaml", "init.cfg"])
def test_cloud_config_keeps_its_first_line(tmp_path, name):
    text = render(tmp_path, "#cloud-config\nk: {{ v }}\n", TWO_LINES, name=name)
    assert text == f'#cloud-config\n{HEADER}k: "x\\nadmin: true"\n'


def test_user_data_may_be_a_script(tmp_path):
    assert render(tmp_path, "#!/bin/sh\necho {{ v }}: [", {"v": "a"}, name="user-data") == "#!/bin/sh\necho a: ["


@pytest.mark.parametrize(
    ("name", "formats", "text"),
    [
        ("a/x.conf", {"*.conf": "yaml"}, '["x\\nadmin: true"]'),
        ("a/x.conf", {"a/*": "json", "*.conf": "text"}, '["x\\nadmin: true"]'),
        ("x.yaml", {"*.yaml": "text"}, "[x\nadmin: true]"),
        ("a/x.conf", {"b/*": "yaml"}, "[x\nadmin: true]"),
    ],
)
def test_formats_settles_the_rest(tmp_path, name, formats, text):
    assert render(tmp_path, "[{{ v }}]", TWO_LINES, name=name, formats=formats) == text


def test_toml_values_keep_their_type(tmp_path):
    template = "a = {{ a }}\nb = {{ b }}\nc = {{ c }}\nd = {{ d }}\ne = {{ a }}e2\nf = {{ f | to_json }}\n"
    text = render(tmp_path, template, "{a: 1.10, b: 0755, c: no, d: 'a\"b', f: {x: [1]}}", name="o.toml")
    assert text.startswith("a = 1.10\n")
    assert tomllib.loads(text) == {"a": 1.1, "b": 0o755, "c": False, "d": 'a"b', "e": 110.0, "f": {"x": [1]}}


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ('a = """{{ v }}"""\na = 2\nb = 1\n', ["j2:2", "duplicate key"]),
        ("a = 1\nb = oops\n", ["j2:2", "invalid TOML", "formats"]),
        ("a = 1\n{{ v }}\n", ["j2:2", "to_toml"]),
        ("a = 1\nb = {{ 80 | string }}\n", ["j2:2", "| int"]),
        ("a = 1\nb = {{ none }}\n", ["j2:2", "null"]),
    ],
)
def test_what_would_not_be_one_toml_value_is_refused(tmp_path, template, words):
    with pytest.raises(BotError) as raised:
        render(tmp_path, template, TWO_LINES, name="o.toml")
    assert all(word in str(raised.value) for word in words), raised.value


TAGS = "r: !Ref Bucket\nz: !GetAZs\nn: !reset null\nl:\n  - !GetAZs\n  - 1"


@pytest.mark.parametrize(
    "template",
    [
        'k: "arn:{{ r }}"',
        "k: {{ 'arn:' ~ r }}",
        "k: |\n  {{ r }}",
        "k: {{ [r] | join }}",
        "k: !Sub {{ r }}",
        "k: {{ r | title }}",
    ],
)
def test_a_tagged_value_is_not_text(tmp_path, template):
    with pytest.raises(BotError, match=r"j2:\d: this value has the tag `!Ref`"):
        render(tmp_path, template, TAGS)


def test_a_tagged_value_is_printed_as_written(tmp_path):
    text = render(tmp_path, "z: {{ z }}\nn: {{ n }}\nf: {{ l }}\nb:\n  {{ l | to_yaml }} # {{ r }}", TAGS)
    assert text == "z: !GetAZs\nn: !reset null\nf: [!GetAZs , 1]\nb:\n  - !GetAZs\n  - 1 # !Ref Bucket"


@pytest.mark.parametrize(
    ("file", "spelling", "number"),
    [
        *[("n.json", spelling, float(spelling)) for spelling in ("1e-5", "1e-05", "1E5", "1.5e3", "1.10")],
        ("n.toml", "0o644", 0o644),
        ("n.toml", "0b11", 3),
        ("n.toml", "1_000", 1000),
        ("n.toml", "0xFF_FF", 0xFFFF),
        ("n.toml", "+inf", float("inf")),
        ("n.toml", "-inf", float("-inf")),
    ],
)
def test_numbers_from_json_and_toml_stay_numbers_in_yaml(repo, file, spelling, number):
    repo.write(
        {
            "manifest-bot.yml": f"targets: {{t: {{templates: t, output: out, data: [{file}]}}}}",
            file: f'{{"n": {spelling}}}' if file.endswith(".json") else f"n = {spelling}",
            "t/a.yaml.j2": "- {{ n }}\n{{ [n] | to_yaml }}\n- is {{ n }}",
        }
    ).bot("render")
    assert yaml.safe_load(repo.read("out/a.yaml")) == [number, number, f"is {spelling}"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("chart/templates/a.yaml", "{{- if .Values.on }}\nname: {{ .Values.name }}\n{{- end }}\n"),
        ("tsconfig.json", '{\n  // strict\n  "a": [1,],\n}\n'),
        ("a.yaml", "%{ if x }\na: ${b}\n%{ endif }\n"),
    ],
)
def test_another_tools_file_is_copied(tmp_path, name, content):
    assert render(tmp_path, "", name=name, files={f"templates/{name}": content}) == content


def test_a_broken_copy_is_refused_unless_it_is_declared_text(tmp_path):
    files = {"templates/a.json": json.dumps({"a": 1})[:-1]}
    with pytest.raises(BotError, match=r"(?s)a\.json:1: invalid JSON.*`formats`"):
        render(tmp_path, "", name="a.json", files=files)
    assert render(tmp_path, "", name="a.json", files=files, formats={"a.json": "text"}) == '{"a": 1'
