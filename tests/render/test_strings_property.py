"""Any string, in any position, comes back as the same string."""

import json
import random
import tomllib

import pytest
import yaml

from bot.config.templates import TemplateTarget
from bot.data.inputs import Inputs
from bot.render.tree import render_templates
from bot.yaml.reader import read_yaml
from tests.support.sandbox import Sandbox

PIECES = [
    *" \t\n\r\"'\\#:,-?[]{}&*!|>%@`=~._+0179abexyTN",
    *"\0\1\2\x1b\x7f\x85\xa0é\u2028\u2029\ufeff\uffff\uf8f0\uf8f1\uf8f2\uf8f3😀",
    *["  ", "\n\n", ": ", " #", "- ", "---", "...", "\n---\n", "<<", "%s", "{{ x }}", "true", "NO", "null", "1.10"],
    *["0o17", "0x1F", "1e3", "22:22", "2024-01-01", ".inf", "1_000", "\nadmin: true", "tr", "ue"],
]
MACRO = "{% macro m(x) %}\na: {{ x }}\nb: |\n  {{ x }}\nc: {{ x }}\n{% endmacro %}\n"


def stripped(text):
    """As a `|-` block holds it."""
    return text.rstrip("\n")


def clipped(text):
    """As a `|` block holds it."""
    kept = stripped(text)
    if kept and text.endswith("\n"):
        return kept + "\n"
    return kept


YAML_POSITIONS = {
    "k: {{ v }}\n": lambda v: {"k": v},
    "k: {{ v }}": lambda v: {"k": v},
    "k:\n  '{{ v }}'\n": lambda v: {"k": v},
    "{{ v }}: 1\n": lambda v: {v: 1},
    "? {{ v }}\n: 1\n": lambda v: {v: 1},
    "x-{{ v }}: 1\n": lambda v: {f"x-{v}": 1},
    "- {{ v }}\n- - {{ v }}{{ v }}\n": lambda v: [v, [v + v]],
    "é😀: a\t{{ v }} 100%\n": lambda v: {"é😀": f"a\t{v} 100%"},
    "k: one\n  {{ v }} two\n": lambda v: {"k": f"one {v} two"},
    'k: "{{ v }}"\nl: "\\t{{ v }}\\""\n': lambda v: {"k": v, "l": f'\t{v}"'},
    "k: '{{ v }}'\nl: 'it''s\n  {{ v }}'\n": lambda v: {"k": v, "l": f"it's {v}"},
    "k: [{{ v }}, a{{ v }}, { {{ v }}: {{ v }} }]\n": lambda v: {"k": [v, f"a{v}", {v: v}]},
    "k: |\n  {{ v }}\n\n# note\nl: 1\n": lambda v: {"k": clipped(f"{v}\n"), "l": 1},
    "k: |- # note\n  {{ v }}\n\nl: 1\n": lambda v: {"k": stripped(v), "l": 1},
    "k: |+\n  a\n    {{ v }}\n\nl: 1\n": lambda v: {"k": f"a\n  {v}\n\n", "l": 1},
    "k: |2\n    a\n  {{ v }}\n": lambda v: {"k": clipped(f"  a\n{v}\n")},
    "k:\n|\n  {{ v }}\n": lambda v: {"k": clipped(f"{v}\n")},
    "- k: |\n    {{ v | indent(4) }}\n": lambda v: [{"k": clipped(f"{v}\n")}],
    "k: |{{ v | nindent(2) }}\n": lambda v: {"k": clipped(f"{v}\n")},
    "k: |\n  {{ v }}": lambda v: {"k": clipped(v)},
    "k: >\n  a\n  {{ v }}\n  b\nl: >-\n  {{ v }}\n": lambda v: {"k": f"a {v} b\n", "l": stripped(v)},
    "k: &a {{ v }}\nl: *a\nm: !!str {{ v }}\n": lambda v: {"k": v, "l": v, "m": v},
    "# {{ v }}\nk: 1 # {{ v }}\n": lambda v: {"k": 1},
    "k: {{ [v, {v: v}] }}\n": lambda v: {"k": [v, {v: v}]},
    "k: {{ v | to_yaml }}\nl: {{ [v] | to_yaml }}\n": lambda v: {"k": v, "l": [v]},
    "k:\n  {{ {v: [v, {'a': v}]} | to_yaml | indent(2) }}\n\nl: 1\n": lambda v: {"k": {v: [v, {"a": v}]}, "l": 1},
    "k:\n  - 1\n  {{ [[v]] | to_nice_yaml }}  - 2\n": lambda v: {"k": [1, [v], 2]},
    "- {{ {'a': v, 'b': v} | to_yaml }}": lambda v: [{"a": v, "b": v}],
    "k: {{ v | to_json }}\nl: {{ {v: v} | tojson }}\n": lambda v: {"k": v, "l": {v: v}},
    "{% set s %}{{ v }}{% endset %}k: {{ s }}\nl: {{ s ~ '-' ~ v }}\n": lambda v: {"k": v, "l": f"{v}-{v}"},
    MACRO + "k:\n  {{ m(v) | trim | indent(2) | safe }}\n": lambda v: {"k": {"a": v, "b": clipped(f"{v}\n"), "c": v}},
    MACRO + "k:{{ m(v) | nindent(4) }}": lambda v: {"k": {"a": v, "b": clipped(f"{v}\n"), "c": v}},
    MACRO + "k: {{ (m(v) | from_yaml).a }}\n": lambda v: {"k": v},
    "k:\n{% filter indent(2, true) %}\na: {{ v }}\n{% endfilter %}\n": lambda v: {"k": {"a": v}},
    "{% macro w() %}k:\n  {{ caller() }}{% endmacro %}{% call w() %}a: {{ v }}{% endcall %}": lambda v: {"k": {"a": v}},
    "k: [{{ [v, v] | join(', ') }}]\nl: {{ ['a', 'b'] | join(v) }}": lambda v: {"k": [v, v], "l": f"a{v}b"},
    "k:\n  - {{ [v, v] | join('\\n  - ') }}\nl: {{ 'X' | replace('X', v) }}": lambda v: {"k": [v, v], "l": v},
    MACRO + "k:\n  - {{ m(v) }}": lambda v: {"k": [{"a": v, "b": clipped(f"{v}\n"), "c": v}]},
    "{% include '_part.j2' %}": lambda v: {"part": v},
    "{% extends '_base.j2' %}{% block b %}{{ super() }}l: {{ v }}\n{% endblock %}": lambda v: {"k": v, "l": v},
}
JSON_POSITIONS = {
    '{"k": {{ v }}, "l": "<{{ v }}>\\\\", "m": [{{ v }}-x]}': lambda v: {"k": v, "l": f"<{v}>\\", "m": [f"{v}-x"]},
    "{ {{ v }}: {{ [v] | to_json(indent=2) }} }": lambda v: {v: [v]},
    '{"k": {{ {v: v} }}, "l": {{ v | to_json }}}': lambda v: {"k": {v: v}, "l": v},
}
TOML_POSITIONS = {
    "k = {{ v | to_json }} # {{ v }}\nl = [{{ 'x' ~ v }}, {a = {{ [v] }}}]\n": lambda v: {
        "k": v,
        "l": [f"x{v}", {"a": [v]}],
    },
    "k = \"{{ v }}\"\nl = '{{ v }}'\nm = x{{ v }}": lambda v: {"k": v, "l": v, "m": f"x{v}"},
    'k = """{{ v }}{{ v }}"""\nl = """\n"{{ v }}" \\\n  {{ v }}"""': lambda v: {"k": v + v, "l": f'"{v}" {v}'},
    "k = '''{{ v }}'''\nl = '''\n{{ v }}\n'''": lambda v: {"k": v, "l": f"{v}\n"},
    "[a.{{ v }}]\n{{ v }} = { {{ v }} = 1, x{{ v }} = 2 }": lambda v: {"a": {v: {v: {v: 1, f"x{v}": 2}}}},
    "k = [\n  {{ [v, v] | join(', ') }}\n]\n{{ {'t': {v: v} } | to_toml }}": lambda v: {"k": [v, v], "t": {v: v}},
}


def strings(seed, count=250):
    rng = random.Random(seed)
    mixtures = ["".join(rng.choices(PIECES, k=rng.randint(2, 6))) for _ in range(count)]
    return ["", *PIECES, *mixtures]


def render_each(folder, template, suffix, values):
    Sandbox(folder).write(
        {
            "t/all.j2": b"{% for v in values %}{% file loop.index0 ~ suffix %}{% include '_case.j2' %}"
            b"{% endfile %}{% endfor %}",
            "t/_case.j2": template.encode(),
            "t/_part.j2": b"part: {{ v }}\n",
            "t/_base.j2": b"{% block b %}k: {{ v }}\n{% endblock %}",
        }
    )
    target = TemplateTarget(templates="t", output="out")
    outputs = render_templates(target, Inputs.of_folder(folder), {"values": values, "suffix": suffix})
    return [outputs[f"{index}{suffix}"].content.decode() for index in range(len(values))]


@pytest.mark.parametrize("template", YAML_POSITIONS)
def test_any_string_comes_back_from_yaml(template, tmp_path):
    values = strings(template)
    for value, text in zip(values, render_each(tmp_path, template, ".yaml", values), strict=True):
        expected = YAML_POSITIONS[template](value)
        assert yaml.load(text, yaml.CSafeLoader) == expected, text
        assert yaml.safe_load(text) == expected or "\t" in template, text
        assert read_yaml(text, "") == [expected], text


@pytest.mark.parametrize("template", JSON_POSITIONS)
def test_any_string_comes_back_from_json(template, tmp_path):
    values = strings(template)
    for value, text in zip(values, render_each(tmp_path, template, ".json", values), strict=True):
        assert json.loads(text) == JSON_POSITIONS[template](value)


@pytest.mark.parametrize("template", TOML_POSITIONS)
def test_any_string_comes_back_from_toml(template, tmp_path):
    values = strings(template)
    for value, text in zip(values, render_each(tmp_path, template, ".toml", values), strict=True):
        assert tomllib.loads(text) == TOML_POSITIONS[template](value), text


def test_any_string_comes_back_from_yaml_inside_a_block_scalar(tmp_path):
    values = strings("inner")
    template = "k: |\n  outer:\n    {{ {'a': v, 'b': [v]} | to_yaml | indent(4) }}\n"
    for value, text in zip(values, render_each(tmp_path, template, ".yaml", values), strict=True):
        assert yaml.safe_load(yaml.safe_load(text)["k"]) == {"outer": {"a": value, "b": [value]}}
