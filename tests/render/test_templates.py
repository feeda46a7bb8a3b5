import pytest
import yaml

from bot.config.templates import JinjaOptions
from bot.errors import BotError
from tests.support.rendering import render

DATA = """
name: web
port: 80
flag: true
nothing:
labels: {a: "1", b: two}
args: [--x, "on"]
env: [{name: A, value: "1"}]
items: [1]
pem: "a\\nb\\n"
raw: "a: 1\\nb: 2"
cell: "yes"
"""


@pytest.mark.parametrize(
    ("template", "parsed"),
    [
        ("k: {{ flag | string | lower }}", {"k": True}),
        ("k: |\n  {{ pem | indent(2) | trim }}\n", {"k": "a\nb\n"}),
        ("k: |\n  {{ pem | indent(2) | replace('a', 'c') }}", {"k": "c\nb\n"}),
        ("k: |\n  {{ args | join('\n  ') }}\n", {"k": "--x\non\n"}),
        ("k:\n  - {{ args | join('\n  - ') }}", {"k": ["--x", "on"]}),
        ("k: [{{ [port, 'on'] | join(', ') }}]\nl: [{{ [] | join(',') }}]", {"k": [80, "on"], "l": []}),
        ("k: [{{ args | map('tojson') | join(', ') }}]", {"k": ["--x", "on"]}),
        ("""k: ["{{ args | join('", "') }}"]""", {"k": ["--x", "on"]}),
        ("{% set s = joiner() %}k: [{% for a in args %}{{ s() }}{{ a }}{% endfor %}]", {"k": ["--x", "on"]}),
        ("k:\n{{ ' ' * 2 }}l: 1", {"k": {"l": 1}}),
        ("k: {{ labels.values | default(1) }}\nl: {{ [labels] | selectattr('keys', 'defined') }}", {"k": 1, "l": []}),
        ("k: {{ '%s-%03d' | format(flag, port) }}", {"k": "true-080"}),
        ("k:\n  a: 1\n  {{ {} | to_yaml }}\nl:\n- 1\n{{ [] | to_yaml }}", {"k": {"a": 1}, "l": [1]}),
        ("k:\n  {{ {} | to_yaml }}\n  {{ {} | to_yaml }}\nl:\n{{ [] | to_yaml }}", {"k": {}, "l": []}),
        ("k:\n  {{ raw | indent(2) | safe }}", {"k": {"a": 1, "b": 2}}),
        ("k:\n  {{ labels | to_yaml | replace('two', 'x') | indent(2) }}", {"k": {"a": "1", "b": "x"}}),
        ("k: [--hosts, {{ args | join(',') }}]", {"k": ["--hosts", "--x,on"]}),
        ("k: [{{ args | join(', ') | upper }}]", {"k": ["--X", "ON"]}),
        ("{% set s = '\n- ' %}- {{ args | join(s) }}", ["--x\n- on"]),
        ("k: |\n  {{ args | join(';\n  ') }}", {"k": "--x;\non"}),
        ("k: {{ labels | to_json | replace('two', 'x') }}", {"k": {"a": "1", "b": "x"}}),
        ("{% macro m() %}a: X{% endmacro %}{{ m() | replace('X', 'y1') }}", {"a": "y1"}),
        ("k:\n  {{ cell }}", {"k": "yes"}),
        ("k: {{ port | string }}", {"k": "80"}),
        ("k: {{ 'is-' ~ flag }}", {"k": "is-true"}),
        ("k: {{ args | join(',') }}", {"k": "--x,on"}),
        ("k: {{ args | map('upper') }}", {"k": ["--X", "ON"]}),
        ("k: a{{ 'b' if not flag }}", {"k": "a"}),
        ("k: {{ args | to_json }}", {"k": ["--x", "on"]}),
        ("k: '{{ labels | to_json }}'", {"k": '{"a": "1", "b": "two"}'}),
        ("k: {{ labels | to_json | string }}", {"k": '{"a": "1", "b": "two"}'}),
        ("k: {{ labels | to_yaml }}", {"k": {"a": "1", "b": "two"}}),
        ("k: {{ labels | to_yaml | nindent(2) }}", {"k": {"a": "1", "b": "two"}}),
        ("k: {{ {} | to_yaml | nindent(2) }}", {"k": {}}),
        ("k:\n  c: 3\n  {{ labels | to_yaml }}", {"k": {"c": 3, "a": "1", "b": "two"}}),
        ("k:\n{{ env | to_nice_yaml(indent=2) | indent(2, true) }}l: 1", {"k": [{"name": "A", "value": "1"}], "l": 1}),
        ("k:\n  {{ {'p': pem} | to_yaml }} # note\n", {"k": {"p": "a\nb\n"}}),
        ("k:\n  {{ raw | safe | indent(2) }}", {"k": {"a": 1, "b": 2}}),
        ("k: {{ raw | from_yaml }}\nl: {{ '[1.10]' | from_json }}", {"k": {"a": 1, "b": 2}, "l": [1.1]}),
        ("k: {{ name | regex_replace('^w(.)', '\\\\1: ') }}", {"k": "e: b"}),
        ("k: {{ name | b64encode }}\nl: {{ (name | sha256)[:8] }}", {"k": "d2Vi", "l": "4b5e57f6"}),
        ("k: {{ cell | bool }}\nl: {{ '0' | bool }}", {"k": True, "l": False}),
        ("k: {{ {'a': {'x': 1}} | combine({'a': {'y': 2}}, recursive=true) }}", {"k": {"a": {"x": 1, "y": 2}}}),
        ("{% set d = {'items': items} %}k: {{ d.items }}\nl: {{ d.items() | length }}", {"k": [1], "l": 1}),
        ("{% set n = namespace(n=1) %}k: {{ n.n }}-{{ namespace | default('x') }}", {"k": "1-x"}),
        ("{% set l = [] %}k: {{ l }}\n{% do l.append(1) %}l: {{ l }}", {"k": [], "l": [1]}),
        ("k: {{ 0.00001 }}\nl: {{ 10.0 ** 20 }}", {"k": 1e-5, "l": 1e20}),
        ("k: {{ {'b': 1, 'a': 1, 'c': 1}.keys() - ['c'] }}", {"k": ["a", "b"]}),
        ("{% macro m() %}a: {{ name }}{% endmacro %}k:\n  {{ m() | replace('web', 'on') }}", {"k": {"a": "on"}}),
        ("{% macro m(k) %}{{ k }}: 1{% endmacro %}{{ [m('a'), m('on')] | join('\\n') }}", {"a": 1, "on": 1}),
        ("%YAML 1.1\n---\nk: {{ name }}", {"k": "web"}),
        ("k: |\n  outer:\n    {{ pem | indent(4) }}", {"k": "outer:\n  a\n  b\n"}),
    ],
)
def test_a_common_idiom_gives_the_value_that_it_means(tmp_path, template, parsed):
    assert repr(yaml.safe_load(render(tmp_path, template, DATA))) == repr(parsed)


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("a: 1\nb: app:{{ nothing }}", ["j2:2", "null"]),
        ("a:\n  {{ raw | indent(2) }}", ["j2:2", "to_yaml"]),
        ("nodeSelector:\n  {{ 'os: ' ~ name }}", ["j2:2", "where structure belongs"]),
        ("a: 1\n  {{ raw }}", ["j2:2", "continue the line above"]),
        ("\n{{ raw }}", ["j2:2", "structure"]),
        ("{{ labels }}: 1", ["j2:1", "cannot be a key"]),
        ("{{ 'k' * 2000 }}: 1", ["j2:1", "longer than"]),
        ("a: 1\n{% if flag %}\nb: 1\na: 2\n{% endif %}", ["j2:4", "duplicate key `a`", "j2:1"]),
        ("{% for n in 'ab' %}\nenv: 1\n{% endfor %}", ["j2:2", "duplicate key `env`", "lines 1 and 2"]),
        ("a: 1\n{{ labels | to_yaml }}", ["j2:2", "duplicate key `a`"]),
        ("80: a\n{{ port }}: b", ["j2:2", "duplicate key `80`"]),
        ("a: 1\nb: [\nc: 1\n", ["invalid YAML"]),
        ("a:\n\tb: 1", ["j2:2", "tabs"]),
        ("a: *nowhere", ["j2:1", "anchor"]),
        ("a: 1\n{% if %}", ["j2:2", "syntax error"]),
        ("a: {{ name | nope }}", ["j2:1", "nope"]),
        ("a: {{ name | int }}", ["j2:1", "not a number"]),
        ("a: {{ name | bool }}", ["j2:1", "`bool` takes"]),
        ("a: {{ args | random }}", ["j2:1", "random"]),
        ("a: {{ name.upper }}", ["j2:1", "cannot be printed"]),
        ("a: {{ '{0.__class__}'.format(name) }}", ["j2:1", "unsafe"]),
        ("\n\na: {{ [missing] | to_yaml }}", ["j2:3", "missing"]),
        ("a: {{ labels.B }}", ["j2:1", "no key `B` here, but `b`"]),
        ("{% set pad = '  ' %}a:\n{{ pad }}b: 1", ["j2:2", "indentation"]),
        ("a: {{ port.split('.') }}", ["j2:1", "| string"]),
        ("{% file labels %}{% endfile %}", ["j2:1", "must be text"]),
        ("{{ labels | to_yaml | replace('two', raw) }}", ["j2:1", "mix template text with data"]),
        ("{% macro m() %}a: X{% endmacro %}{{ m() | replace('X', raw) }}", ["j2:1", "mix template text with data"]),
        ("{% filter regex_replace('X', replacement=raw) %}a: X{% endfilter %}", ["j2:1", "mix template text"]),
        ("k: [a, {{ args | join(', ') }}]", ["j2:1", "one item, or several"]),
        ("a: {{ 1 / 0 }}", ["j2:1", "ZeroDivisionError"]),
        ("{% include '../data.yaml' %}", ["j2:1", "no template"]),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", ["j2:1", "Recursion"]),
        ("{% file 'a' %}1{% endfile %}\n{% file 'a' %}2{% endfile %}", ["j2:2", "j2:1", "twice"]),
    ],
)
def test_refusals_name_the_line(tmp_path, template, words):
    with pytest.raises(BotError) as raised:
        render(tmp_path, template, DATA)
    assert all(word in str(raised.value) for word in words), raised.value


@pytest.mark.parametrize("escape", [True, False])
@pytest.mark.parametrize("expression", ["m", "m | string", "m ~ 'x'", "m | e"])
def test_printing_an_import_is_refused(tmp_path, expression, escape):
    template = "{% import '_p.j2' as m %}\n{{ " + expression + " }}"
    with pytest.raises(BotError, match=r"out\.yaml\.j2:2: an imported template cannot be printed"):
        render(tmp_path, template, files={"templates/_p.j2": "a: 1"}, escape=escape)


def test_an_error_in_a_partial_names_the_partial(tmp_path):
    with pytest.raises(BotError, match=r"templates/_p\.j2:2"):
        render(tmp_path, "a: 1\n{% include '_p.j2' %}", files={"templates/_p.j2": "b: 1\na: 2"})


def test_an_error_does_not_quote_a_secret(tmp_path):
    plugin = {"p.py": "def check(v):\n    raise KeyError(v)\nFILTERS = {'check': check}"}
    with pytest.raises(BotError, match=r"p\.py:2: KeyError: '\*\*\*'"):
        render(tmp_path, "a: {{ db.password | check }}", "db: {password: hunter22}", files=plugin, plugins=("p.py",))


@pytest.mark.parametrize(
    "template",
    ["{{ password }}: 1\n{{ password }}: 2", "{% file '../' ~ password %}{% endfile %}", "{% include password %}"],
)
def test_a_refusal_does_not_quote_a_secret(tmp_path, template):
    with pytest.raises(BotError) as raised:
        render(tmp_path, template, "password: hunter22")
    assert "hunter22" not in str(raised.value)


def test_a_file_tag_works_in_a_template_that_extends(tmp_path):
    template = "{% extends '_base.j2' %}{% file 'out.yaml' %}a: 1{% endfile %}"
    assert render(tmp_path, template, files={"templates/_base.j2": ""}) == "a: 1"


def test_a_plugin_can_dump_values_that_were_read_as_typed(tmp_path):
    files = {"p.py": "import yaml\nFILTERS = {'dump': yaml.dump}"}
    assert render(tmp_path, "{{ v | dump | safe }}", "v: [no, 1.10]", files=files, plugins=("p.py",)) == "- no\n- 1.1\n"


@pytest.mark.parametrize(
    ("template", "data", "text"),
    [
        (
            '{"a": {{ a }}, "b": {{ b }}, "c": {{ c }}}',
            "{a: 1.10, b: 0755, c: no}",
            '{"a": 1.10, "b": 493, "c": false}',
        ),
        ("[{{ l | join(', ') }}]", "l: [1, a]", '[1, "a"]'),
    ],
)
def test_values_in_a_json_output_are_json(tmp_path, template, data, text):
    assert render(tmp_path, template, data, name="o.json") == text


@pytest.mark.parametrize("template", ['{"a": 1,\n"a": {{ a }}}', '{"a": 1,\n}', '[\n"\\{{ a }}"]', "[\n{{ inf }}]"])
def test_invalid_json_is_refused_at_its_template_line(tmp_path, template):
    with pytest.raises(BotError, match=r"o\.json\.j2:2"):
        render(tmp_path, template, "{a: 1, inf: .inf}", name="o.json")


def test_other_outputs_are_plain_text(tmp_path):
    assert render(tmp_path, "a={{ a }} {{ b }}", '{a: "x: y\\nz", b: true}', name="o.conf") == "a=x: y\nz true"


def test_without_escaping_the_text_is_stock_jinjas_but_still_validated(tmp_path):
    template = (
        "{% macro m() %}{{ raw }}{% endmacro %}k:\n  {{ m() | indent(2) }}\nl: {{ flag }} {{ nothing }} {{ args }}"
    )
    assert render(tmp_path, template, DATA, escape=False) == "k:\n  a: 1\n  b: 2\nl: True None ['--x', 'on']"
    with pytest.raises(BotError, match="j2:2: duplicate key `a`"):
        render(tmp_path, "a: 0\n{{ raw }}", DATA, escape=False)


def test_a_target_sets_its_delimiters_and_whitespace(tmp_path):
    options = JinjaOptions(variable_start_string="<<", variable_end_string=">>", trim_blocks=False)
    assert render(tmp_path, "{% if 1 %}\na: ${{ x }} <<name>>{% endif %}", DATA, jinja=options) == "\na: ${{ x }} web"


def test_custom_tags_pass_through(tmp_path):
    assert render(tmp_path, "a: !Ref {{ n }}\nb: {{ t }}", "{n: x, t: !Sub y z}") == "a: !Ref x\nb: !Sub y z"


def test_a_bom_and_crlf_change_nothing(tmp_path):
    template = "a: |\n  {{ v }}\n{% if v %}\nb: 1\n{% endif %}\n"
    data = "v: |\n  x\n  y\n"
    saved = [f"\ufeff{text}".replace("\n", "\r\n") for text in (template, data)]
    assert render(tmp_path, *saved) == render(tmp_path, template, data)
