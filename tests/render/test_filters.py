import pytest
import yaml

from bot.errors import BotError
from tests.support.rendering import render

DATA = """
m: {b: 1, a: é}
nested: [1, [2, [3, null]]]
image: registry.test/team/web:1.10
sentence: it's here
tag: 1.10
"""


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("'d2Vi' | b64decode", "web"),
        ("'web' | b64encode(encoding='utf-16-le') | b64decode(encoding='utf-16-le')", "web"),
        ("'echo ' ~ (sentence | quote)", "echo 'it'\"'\"'s here'"),
        ("sentence | quote", "it's here"),
        ("80 | quote", "80"),
        ("m | ternary('true', 'false')", True),
        ("[none | ternary(1, 2), none | ternary(1, 2, 3)]", [2, 3]),
        ("tag | mandatory", 1.1),
        ("m | dict2items", [{"key": "b", "value": 1}, {"key": "a", "value": "é"}]),
        ("m | dict2items(key_name='k', value_name='v') | items2dict(key_name='k', value_name='v')", {"b": 1, "a": "é"}),
        ("image | regex_search('TEAM/[a-z]+', ignorecase=true)", "team/web"),
        (r"image | regex_search('(\\w+):(?P<tag>.*)', '\\1', '\\g<tag>')", ["web", "1.10"]),
        ("image | regex_search('none')", None),
        ("image | regex_findall('/([a-z]+)')", ["team", "web"]),
        ("nested | flatten", [1, 2, 3]),
        ("nested | flatten(levels=1)", [1, 2, [3, None]]),
        ("nested | flatten(skip_nulls=false)", [1, 2, 3, None]),
        ("[image | split('/', 1), tag | split('.')]", [["registry.test", "team/web:1.10"], ["1", "10"]]),
        ("dict(['a', 'b'] | zip([1, 2, 3]))", {"a": 1, "b": 2}),
        ("['a', 'b'] | product([1]) | map('join', '-')", ["a-1", "b-1"]),
        ("[3, 1, 3] | union([2, 1])", [3, 1, 2]),
        ("[m, 1, m] | difference([1])", [{"b": 1, "a": "é"}]),
        ("[3, 1, 2] | intersect([2, 3])", [3, 2]),
        ("'abc' | hash", "a9993e364706816aba3e25717850c26c9cd0d89d"),
        ("'abc' | hash('md5')", "900150983cd24fb0d6963f7d28e17f72"),
        ("[image | basename, image | dirname]", ["web:1.10", "registry.test/team"]),
        ("{'n': tag, 't': m} | to_toml", 'n = 1.1\n\n[t]\nb = 1\na = "é"\n'),
        ("m | to_json(separators=(',', ':'), ensure_ascii=true) | string", '{"b":1,"a":"\\u00e9"}'),
        ("m | to_yaml(default_flow_style=true) | string", "{b: 1, a: é}"),
        ("m | to_yaml(sort_keys=true, width=1000, allow_unicode=true) | string", "a: é\nb: 1"),
        ("[image is match('team'), image is match('reg'), image is search('team')]", [False, True, True]),
        ("['a1', 'b'] | select('search', '[0-9]')", ["a1"]),
        ("[tag is version('1.9', '>'), 'v1.2' is version('1.2'), tag is version('1.10', 'ne')]", [True, True, False]),
        ("'1.0.0-rc.1' is version('1.0.0', 'lt', version_type='semver')", True),
        ("'1.0rc1' is version('1.0', '<', version_type='pep440')", True),
    ],
)
def test_ansibles_filters_and_tests(tmp_path, expression, value):
    assert yaml.safe_load(render(tmp_path, f"k: {{{{ {expression} }}}}", DATA)) == {"k": value}


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("m | to_yaml(explicit_strat=true)", "explicit_strat"),
        ("m | to_nice_yaml(canonical=true)", "canonical"),
        ("m | to_yaml(explicit_start=true)", "must start its line"),
        ("m | to_json(separators=(';', ':'))", "a comma and a colon"),
        ("missing | mandatory", "'missing' is undefined"),
        ("missing | mandatory('Name the cluster')", "Name the cluster"),
        ("missing | ternary(1, 2)", "'missing' is undefined"),
        ("sentence | b64decode", "not base64"),
        ("nested | dict2items", "takes a mapping"),
        ("nested | items2dict", "list of mappings"),
        ("{'a': none} | to_toml", "no null"),
        ("tag is version('1', '~')", "compares with one of"),
        ("'latest' is version('1', '>')", "a word with a number"),
    ],
)
def test_a_wrong_argument_is_an_error(tmp_path, expression, words):
    with pytest.raises(BotError, match=f"j2:1: .*{words}"):
        render(tmp_path, f"k: {{{{ {expression} }}}}", DATA)


@pytest.mark.parametrize("escape", [True, False])
@pytest.mark.parametrize("call", ["to_yaml(explicit_start=true)", "to_nice_yaml(explicit_start=1, explicit_end=1)"])
def test_explicit_start_keeps_documents_apart(tmp_path, call, escape):
    template = f"{{% for item in [{{'a': 1}}, {{'b': 2}}] %}}{{{{ item | {call} }}}}{{% endfor %}}"
    assert list(yaml.safe_load_all(render(tmp_path, template, escape=escape))) == [{"a": 1}, {"b": 2}]
