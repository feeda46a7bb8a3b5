"""Which values and which template line a line of an output is traced to."""

import pytest

from tests.support.tracing import answer_for, answers, config, evaluated, paths

DATA = """\
region: eu
debug: true
sizes: {small: {cpu: 1}, large: {cpu: 4}}
labels: {team: shop, tier: 1}
extra: {tier: 1, zone: a}
services:
  - {name: web, replicas: 2, size: large, public: true, ports: [80, 80, 443]}
  - {name: api, replicas: 2, size: small, public: false, ports: [80]}
"""
WEB = "services[0]"
API = "services[1]"


def answer(tmp_path, template, escape=True, **files):
    files = {f"templates/{name}.j2": text for name, text in files.items()}
    files |= {"data.yaml": DATA, "templates/a.yaml.j2": template + "\n"}
    files["manifest-bot.yml"] = config(more=f"    escape: {str(escape).lower()}\n")
    return answer_for(evaluated(tmp_path, files), "it:")


@pytest.mark.parametrize("escape", [True, False])
@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("it: fixed", []),
        ("it: {{ services[1].ports }}", [f"{API}.ports[0]"]),
        ("it: x{{ services | join('-', 'name') }}", [f"{WEB}.name", f"{API}.name"]),
        ("it: {{ region }}-{{ services[1].replicas }}", ["region", f"{API}.replicas"]),
        ("it: {{ services[-1]['replicas'] + 1 }}", [f"{API}.replicas"]),
        ("it: {{ sizes[services[0].size].cpu }}", ["sizes.large.cpu", f"{WEB}.size"]),
        ("it: {{ 'a' if debug else region }}", ["debug"]),
        ("it: {{ labels.missing | default(region) | upper }}", ["region"]),
        ("it: {{ labels.team | default(region) }}", ["labels.team"]),
        ("it: {{ labels.get('tier', region) }}{{ labels.get('none', 5) }}", ["labels.tier"]),
        ("it: {{ services[1].public or region }}", ["region", f"{API}.public"]),
        ("it: {{ debug | ternary(region, labels.team) }}", ["region", "debug"]),
        ("it: {{ services | length }}", ["services"]),
        ("it: {{ services | map(attribute='replicas') | list | last }}", [f"{API}.replicas"]),
        ("it: {{ services | sum(attribute='replicas') }}", [f"{WEB}.replicas", f"{API}.replicas"]),
        ("it: {{ (services | sort(attribute='name') | first).replicas }}", [f"{API}.replicas"]),
        ("it: {{ (services | rejectattr('public') | first).replicas }}", [f"{API}.replicas"]),
        ("it: {{ (services[0].ports | reverse | list)[1] }}", [f"{WEB}.ports[1]"]),
        ("it: {{ (services[0].ports + services[1].ports)[3] }}", [f"{API}.ports[0]"]),
        ("it: {{ (services[0].ports[1:])[0] }}", [f"{WEB}.ports[1]"]),
        ("it: {{ (labels | combine(extra)).tier }}", ["extra.tier"]),
        ("it: {{ (labels | dict2items)[1].value }}", ["labels.tier"]),
        ("it: {{ (labels | dict2items | items2dict).tier }}", ["labels.tier"]),
        ("it: {{ dict(a=labels.tier, b=extra.tier).b }}", ["extra.tier"]),
        ("it: {{ labels | to_json | sha256 }}", ["labels.team", "labels.tier"]),
        ("it: {{ '%s-%s' | format(region, labels.tier) }}", ["region", "labels.tier"]),
        ("it: {{ (region ~ '.x').split('.')[0] }}", ["region"]),
        ("it: {{ ([region, labels.team] | map('upper') | list)[1] }}", ["labels.team"]),
        ("{% set a, b = labels.tier, extra.tier %}\nit: {{ b }}", ["extra.tier"]),
        ("{% set a %}{{ region }}{% endset %}\nit: {{ a | b64encode }}", ["region"]),
        ("{% set a | upper %}{{ region }}{% endset %}\nit: {{ a }}", ["region"]),
        ("it: {% filter upper %}{{ region }}{% endfilter %}", ["region"]),
        ("{% with a = extra.tier %}\nit: {{ a }}\n{% endwith %}", ["extra.tier"]),
        ("{% set n = namespace(a=1) %}{% set n.a = n.a + extra.tier %}\nit: {{ n.a }}", ["extra.tier"]),
        ("{% set n = namespace(a=labels.tier, b=extra.tier) %}\nit: {{ n.b }}", ["extra.tier"]),
        ("{% set a = [] %}{% do a.append(1) %}{% do a.extend([extra.tier]) %}\nit: {{ a[1] }}", ["extra.tier"]),
        ("{% do labels.update(extra) %}\nit: {{ labels.tier }}{{ labels.team }}", ["extra.tier", "labels.team"]),
        ("{% for k, v in extra.items() if k == 'tier' %}\nit: {{ v }}\n{% endfor %}", ["extra.tier"]),
        ("{% for k, v in extra | dictsort if v == 'a' %}\nit: {{ k }}\n{% endfor %}", ["extra.zone"]),
        (
            "{% for s in services %}{% if loop.last %}it: {{ loop.previtem.name }}{% endif %}{% endfor %}",
            [f"{WEB}.name"],
        ),
        (
            "{% for n, all in services | groupby('size') if n == 'small' %}it: {{ all[0].replicas }}{% endfor %}",
            [f"{API}.replicas"],
        ),
        ("{% for a, b in services[0].ports | zip([1, 2, 3]) if b == 2 %}it: {{ a }}{% endfor %}", [f"{WEB}.ports[1]"]),
        ("{% macro m(a, b=extra.tier) %}it: {{ b }}{% endmacro %}{{ m(labels.tier) }}", ["extra.tier"]),
        ("{% macro m(a, b) %}it: {{ a }}{% endmacro %}{{ m(b=labels.tier, a=extra.tier) }}", ["extra.tier"]),
        (
            "{% macro m() %}it: {{ varargs[0] }}{{ kwargs.k }}{% endmacro %}{{ m(region, k=debug) }}",
            ["region", "debug"],
        ),
        ("{% macro m(tier, zone) %}it: {{ tier }}{% endmacro %}{{ m(**extra) }}", ["extra.tier"]),
        ("{% macro m() %}{{ caller(region) }}{% endmacro %}{% call(a) m() %}it: {{ a }}{% endcall %}", ["region"]),
        ("{% macro m() %}\na: {{ debug }}\nit: {{ region }}\n{% endmacro %}\nb:\n  {{ m() | indent(2) }}", ["region"]),
        (
            "{% for k, v in sizes.items() recursive %}{% if v is mapping %}{{ loop(v.items()) }}"
            "{% elif v == 4 %}it: {{ v }}{% endif %}{% endfor %}",
            ["sizes.large.cpu"],
        ),
        ("a:\n  {{ {'x': labels, 'it': extra.tier} | to_yaml | indent(2) }}", ["extra.tier"]),
        ("a:{{ {'x': labels, 'it': [extra.tier]} | to_yaml | nindent(2) }}", []),
        ("a: |\n  {{ {'x': 'a\\nb', 'y': {'it': region}} | to_nice_yaml | indent(2) }}", ["region"]),
        ("it: {{ extra | to_json }}", ["extra.tier", "extra.zone"]),
    ],
)
def test_a_line_names_its_own_values_and_no_others(tmp_path, template, expected, escape):
    assert paths(answer(tmp_path, template, escape).values) == expected


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{% if debug %}\nit: 1\n{% endif %}", ["debug"]),
        ("{% if debug %}\na: 1\n{% endif %}\nit: 1", []),
        ("{% if not debug %}\n{% elif region == 'x' %}\n{% else %}\nit: 1\n{% endif %}", ["region", "debug"]),
        ("it: [a{% if not debug %}, b{% endif %}]", ["debug"]),
        ("{% set a = 1 %}{% if not debug %}{% set a = 2 %}{% endif %}\nit: {{ a }}", ["debug"]),
        ("{% set n = namespace(a=1) %}{% if not debug %}{% set n.a = 2 %}{% endif %}\nit: {{ n.a }}", ["debug"]),
        ("{% for s in services if s.public %}\nit: 1\n{% endfor %}", [f"{WEB}.public"]),
        ("{% for s in services | selectattr('public') %}\nit: 1\n{% endfor %}", [f"{WEB}.public"]),
        ("{% for s in services %}{% if s.public %}{% continue %}{% endif %}\nit: 1\n{% endfor %}", [f"{API}.public"]),
        ("{% for _ in labels.keys() - labels.keys() %}{% else %}it: 1{% endfor %}", ["labels"]),
        ("{% for _ in range(labels.tier) %}\nit: 1\n{% endfor %}", ["labels.tier"]),
        ("{% macro m() %}it: 1{% endmacro %}{% if 'team' in labels %}{{ m() }}{% endif %}", ["labels.team"]),
        ("{% file region ~ '.yaml' %}\nit: 1\n{% endfile %}", ["region"]),
    ],
)
def test_a_line_names_what_decided_that_it_is_there(tmp_path, template, expected):
    assert paths(answer(tmp_path, template).conditions) == expected


@pytest.mark.parametrize("escape", [True, False])
@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("a: 1\n{# note #}\n\nit: 2", ["a.yaml.j2:4"]),
        ("a:\n  {% include '_part.j2' %}", ["_part.j2:2", "a.yaml.j2:2"]),
        ("{% from '_macros.j2' import m %}\na:\n  {{ m() | indent(2) }}", ["_macros.j2:3", "a.yaml.j2:3"]),
        ("{% extends '_base.j2' %}\n{% block b %}\n{{ super() }}\nc: 1\n{% endblock %}", ["_base.j2:2", "a.yaml.j2:3"]),
        ("a:\n  {{ labels | to_yaml | indent(2) }}\nit: 1", ["a.yaml.j2:3"]),
    ],
)
def test_the_template_line_is_the_one_that_holds_the_text(tmp_path, template, expected, escape):
    found = answer(
        tmp_path,
        template,
        escape,
        _part="b: 1\nit: 2\n",
        _macros="{% macro m() %}\nb: 1\nit: 2\n{% endmacro %}\n",
        _base="{% block b %}\nit: 1\n{% endblock %}\n",
    )
    assert [f"{file.removeprefix('templates/')}:{line}" for file, line in (found.template, *found.callers)] == expected


@pytest.mark.parametrize(
    ("name", "template", "expected"),
    [
        ("a.yaml", "a: {{ text }}\nb: |\n  {{ text }}\n  z\nc: {{ n }}\n", [0, 1, 2, 3, 3, 3, 4, 5]),
        ("a.yaml", 'a: "x\n  {{ n }}\n  y"\nb: {{ map | to_yaml }}\n\nc: 1\n', [0, 1, 4, 5, 6]),
        ("a.yaml", 'a: |2\n    x\n  {{ "\\r" | string }}\nb: 1\n', [0, 1, 4]),
        ("a.yaml", "#cloud-config\na: {{ n }}\n", [1, 0, 2]),
        (
            "a.json",
            '{\n"a": {{ text }},\n"b": {{ map | to_json(indent=1) }},\n"c": {{ flag }}\n}\n',
            [1, 2, 3, 3, 3, 3, 4, 5],
        ),
        ("a.toml", "a = {{ text }}\n[b]\n{{ map | to_toml }}\nc = {{ flag }}\n", [1, 2, 3, 3, 3, 4]),
        ("a.txt", "{{ text }}\n\n{{ n }}", [1, 1, 1, 2, 3]),
    ],
)
def test_lines_stay_matched_where_a_value_adds_or_joins_lines(tmp_path, name, template, expected):
    data = 'text: "é\\\\n one\\n\\ntwo"\nn: 1\nflag: yes\nmap: {k: 1, l: 2}\n'
    lines = answers(evaluated(tmp_path, {"data.yaml": data, f"templates/{name}.j2": template}))[f"out/{name}"]
    assert [found.template.line or 0 for _, found in lines] == expected


@pytest.mark.parametrize(
    ("name", "text", "expression", "line", "path"),
    [
        ("d.yaml", "a:\n  - x\n  -\n    b: 7\n", "a[1].b", 4, "a[1].b"),
        ("d.yaml", "x: &x\n  b: 7\na: *x\n", "a.b", 2, "x.b"),
        ("d.yaml", "x: &x {b: 7}\ny: &y {b: 8}\na:\n  <<: [*x, *y]\n", "a.b", 1, "x.b"),
        ("d.yaml", "x: &x {b: 6}\na:\n  <<: *x\n  b: 7\n", "a.b", 4, "a.b"),
        ("d.yaml", "a: 1\n---\n---\na: 7\n", "1.a", 4, "[1].a"),
        ("d.yaml", "\ufeffa:\r\n  80: 6\r\n  0x1f: 7\r\n", "a[31]", 3, "a.0x1f"),
        ("d.json", '{\n\t"e": "\\ud83d\\ude00",\n\t"a": [6,\n7]}', "a[1]", 4, "a[1]"),
        ("d.yaml", 'x: "one\u2028two"\na: 7\n', "a", 2, "a"),
        ("d.jsonl", '{"a": 6}\n\n{"a": 7}\n', "1.a", 3, "[1].a"),
        ("d.csv", 'Name;Note;n\nx;"a\nb";6\n\n7;"c\nd";8\n', "1.name", 5, "[1].Name"),
        (
            "d.toml",
            's = """\n[a]\n"""\n[[a]]\nb = 6\n[[a]]\n[a."c.d"]\ne.f = [ # ]\n 6,\n {g = 7},\n]\n',
            "a[1]['c.d'].e.f[1].g",
            10,
            "a[1].c.d.e.f[1].g",
        ),
    ],
)
def test_a_value_is_found_on_its_line_in_every_format(tmp_path, name, text, expression, line, path):
    files = {"manifest-bot.yml": config(f"[d: {name}]"), name: text, "templates/a.j2": f"it {{{{ d.{expression} }}}}"}
    (source,) = answer_for(evaluated(tmp_path, files), "it 7").values
    assert (source.file, source.line, source.path) == (name, line, f"d.{path}".replace(".[", "["))


@pytest.mark.parametrize(
    ("expression", "place"),
    [
        ("a.kept", "base.yaml:2"),
        ("a.same", "prod.yaml:2"),
        ("a.list[0]", "prod.yaml:3"),
        ("teams.y.n", "teams/y.yaml:1"),
    ],
)
def test_the_layer_that_won_the_merge_is_named(tmp_path, expression, place):
    files = {
        "manifest-bot.yml": config("[base.yaml, prod.yaml, teams: teams/*.yaml]"),
        "base.yaml": "a:\n  kept: 1\n  same: 1\n  list: [1, 1]\n",
        "prod.yaml": "a:\n  same: 1\n  list: [1]\n",
        "teams/x.yaml": "n: 1\n",
        "teams/y.yaml": "n: 1\n",
        "templates/a.j2": f"it {{{{ {expression} }}}}",
    }
    (source,) = answer_for(evaluated(tmp_path, files), "it 1").values
    assert (f"{source.file}:{source.line}", source.path) == (place, expression)


PLUGIN = """\
FILTERS = {"twice": lambda value: value * 2}
GLOBALS = {"made": lambda: {"n": 2}, "constant": 2}

def prepare(data):
    data["services"][1]["replicas"] = 3
    return data | {"copies": [{"name": s["name"], "replicas": s["replicas"]} for s in data["services"]]}
"""


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("services[0].replicas", [f"{WEB}.replicas"]),
        ("services[1].replicas", ["p.py"]),
        ("copies[0].name", [f"{WEB}.name"]),
        ("copies[0].replicas", ["p.py"]),
        ("region | twice", ["p.py", "region"]),
        ("[region] | map('twice') | first", ["p.py", "region"]),
        ("made().n", ["p.py"]),
        ("constant", ["p.py"]),
    ],
)
def test_what_a_plugin_made_is_the_plugins(tmp_path, expression, expected):
    files = {"manifest-bot.yml": config(more="    plugins: [p.py]\n"), "p.py": PLUGIN, "data.yaml": DATA}
    rendering = evaluated(tmp_path, files | {"templates/a.j2": f"it {{{{ {expression} }}}}"})
    assert paths(answer_for(rendering, "it ").values) == expected


@pytest.mark.parametrize(
    ("plugin", "kind"),
    [
        ("import uuid\nFILTERS = {'odd': lambda _: uuid.uuid4().hex}\n", "untraced"),
        ("FILTERS = {'odd': lambda labels: labels.update(team='other') or ''}\n", "template"),
    ],
)
def test_what_cannot_be_followed_is_said_to_be_unknown(tmp_path, plugin, kind):
    files = {"manifest-bot.yml": config(more="    plugins: [p.py]\n"), "p.py": plugin, "data.yaml": DATA}
    rendering = evaluated(tmp_path, files | {"templates/a.j2": "{{ labels | odd }}\nit {{ labels.team }}"})
    found = answer_for(rendering, "it ")
    assert (found.kind, [source.unknown for source in found.values]) == (kind, [True])
