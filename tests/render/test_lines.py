"""Tags, macros and includes leave each line where the template shows it."""

import pytest
import yaml

from bot.config.templates import JinjaOptions
from bot.errors import BotError
from tests.support.rendering import render

DATA = {"a": True, "b": False, "xs": ["x", "z"], "raw": "p: 1\nq: 2", "env": {"NAME": "prod"}}
PAIR = "{% macro pair() %}\np: 1\nq: 2\n{% endmacro %}\n"
MODE = "{% macro mode() %}\n  {% if a %}fast{% else %}slow{% endif %}\n{% endmacro %}\n"
PARTIALS = {
    "templates/_pair.j2": b"p: 1\nq: 2\n",
    "templates/_deep.j2": b"  p: 1\n  q: 2\n",
    "templates/_unended.j2": b"- x",
    "templates/_document.j2": b"---\np: 1\n",
    "templates/_base.j2": b"k:\n  {% block inner %}{% endblock %}\nl: 1\n",
}
NESTED = {"k": {"p": 1, "q": 2}}


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("- --mode={% if a %}fast{% else %}slow{% endif %}\n- --verbose\n", "- --mode=fast\n- --verbose\n"),
        ("- x{# note #}\n- z\n", "- x\n- z\n"),
        ("- {% raw %}${{ x }}{% endraw %}\n- z\n", "- ${{ x }}\n- z\n"),
        ("k:{% for x in xs %}\n  - {{ x }}{% endfor %}\nl: 1\n", "k:\n  - x\n  - z\nl: 1\n"),
        ("k:\n  {% if a %}p: 1{% endif %}\n  {% if b %}q: 2{% endif %}\nl: 1\n", "k:\n  p: 1\nl: 1\n"),
        ("k:\n  {% for x in xs %}- {{ x }}\n  {% endfor %}\n", "k:\n  - x\n  - z\n"),
        ("k:\n  {% if a -%}\n  p: 1\n  {% endif %}\n", "k:\n  p: 1\n"),
        ("k:\n  {% if a %}  p: 1{% endif %}\n", "k:\n  p: 1\n"),
        ("{% if a %}  \n  {% if a %}\t\nk: 1\n{% endif %} \n{% endif %} \n", "k: 1\n"),
        ("  {% if a %}{# note #}\nk: 1\n  {% endif %}\n", "k: 1\n"),
        ("{% macro m() %}x{% endmacro %}\n{% set s %}z{% endset %}\nk: {{ m() }}{{ s }}\n", "k: xz\n"),
        ("{% include '_unended.j2' %}\n- z\n", "- x\n- z\n"),
        ("- w\n{%- for x in xs %}\n- {{ x }}\n{%- endfor %}\n- v\n", "- w\n- x\n- z\n- v\n"),
        ("k: w\n{%- for x in xs %}\n,{{ x }}\n{%- endfor %}\n", "k: w,x,z"),
        ("k: {% if a -%}\n  x\n{%- endif -%}\n  z\n", "k: xz\n"),
        (MODE + 'k: "{{ mode() }}"\nl: x-{{ mode() }}-z\nm: {{ mode() | length }}\n', 'k: "fast"\nl: x-fast-z\nm: 4\n'),
        (
            "{% macro m(x) %}\n- {{ x }}{% if a %}!{% endif %}\n{% endmacro %}\n"
            "{% for x in xs %}{{ m(x) }}{% endfor %}\n",
            "- x!\n- z!\n",
        ),
    ],
)
def test_a_tag_takes_its_line_only_where_the_line_holds_nothing_else(tmp_path, template, text):
    assert render(tmp_path, template, DATA, files=PARTIALS) == text


@pytest.mark.parametrize(
    "settings", [{"escape": False}, {"jinja": JinjaOptions(trim_blocks=True, lstrip_blocks=True)}], ids=str
)
def test_stock_whitespace_can_be_asked_for(tmp_path, settings):
    assert render(tmp_path, "  {% if a %}x{% endif %}\nz\n", DATA, name="out.txt", **settings) == "xz\n"


@pytest.mark.parametrize(
    ("template", "parsed"),
    [
        (PAIR + "k:\n  {{ pair() }}", NESTED),
        (PAIR + "k:\n  {{ pair() | indent(2) }}", NESTED),
        (PAIR + "k:\n    {{ pair() | indent(2) }}", NESTED),
        (PAIR + "k:\n  {% if a %}{{ pair() }}{% endif %}\n", NESTED),
        (PAIR + "{% macro m() %}\no: 0\n{% endmacro %}k:\n  {{ m() }}{{ pair() }}", {"k": {"o": 0, "p": 1, "q": 2}}),
        (PAIR + "- {{ pair() }}", [{"p": 1, "q": 2}]),
        (PAIR + "k: |\n  {{ pair() }}", {"k": "p: 1\nq: 2\n"}),
        (PAIR + "{% macro m() %}\n- {{ pair() }}{% endmacro %}k:\n  {{ m() | indent(2) }}", {"k": [NESTED["k"]]}),
        ("{% macro m() %}\np:\n  q: 2\n{% endmacro %}k:\n  {{ m() }}", {"k": {"p": {"q": 2}}}),
        ("{% macro m() %}\n\np: 1\nq: 2\n{% endmacro %}k:\n  {{ m() }}", NESTED),
        ("{% macro m() %}\n# note\np: 1\nq: 2\n{% endmacro %}k:\n  {{ m() }}", NESTED),
        ("{% macro m() %}\n    p: 1\n    q: 2\n{% endmacro %}k:\n  {{ m() }}", NESTED),
        ("{% macro m() -%}\n    p: 1\n    q: 2\n{% endmacro %}k:\n      {{ m() }}", NESTED),
        ("{% macro m() -%}\n  - x\n  - z\n{% endmacro %}k:\n  {{ m() }}", {"k": ["x", "z"]}),
        ("{% set s %}\np: 1\nq: 2\n{% endset %}k:\n  {{ s }}", NESTED),
        ("k:\n  {{ raw | safe }}", NESTED),
        ("{% macro m() %}\np: 1\n{{ caller() }}{% endmacro %}k:\n  {% call m() %}\nq: 2\n  {% endcall %}\n", NESTED),
        ("k:\n  {% include '_pair.j2' %}\n", NESTED),
        ("k:\n  o: 0\n  {% include '_pair.j2' %}\n", {"k": {"o": 0, "p": 1, "q": 2}}),
        ("- {% include '_pair.j2' %}\n", [{"p": 1, "q": 2}]),
        ("- o: 0\n  {% include '_pair.j2' %}\n", [{"o": 0, "p": 1, "q": 2}]),
        ("k:\n    {% include '_deep.j2' %}\n  o: 0\n", {"k": {"p": 1, "q": 2, "o": 0}}),
        ("k: |\n  {% include '_document.j2' %}\n", {"k": "---\np: 1\n"}),
        ("k:\n  {% filter indent(2, true) %}\n  {% include '_pair.j2' %}\n  {% endfilter %}\n", NESTED),
        ("o: 0\n{% if a %}\n  {% include '_pair.j2' %}\n{% endif %}\n", {"o": 0, "p": 1, "q": 2}),
        ("{% extends '_base.j2' %}\n{% block inner %}\np: 1\nq: 2\n{% endblock %}\n", NESTED | {"l": 1}),
    ],
)
def test_the_lines_of_a_macro_or_include_nest_where_it_stands(tmp_path, template, parsed):
    assert yaml.safe_load(render(tmp_path, template, DATA, files=PARTIALS)) == parsed


def test_an_indented_include_of_a_document_stays_a_document(tmp_path):
    template = "k:\n  o: 0\n{% if a %}\n  {% include '_document.j2' %}\n{% endif %}\n"
    assert render(tmp_path, template, DATA, files=PARTIALS) == "k:\n  o: 0\n---\np: 1\n"


def test_an_include_that_could_belong_to_two_levels_is_refused(tmp_path):
    with pytest.raises(BotError, match=r"j2:4: this is indented by 4, but the lines that it prints by 2"):
        render(tmp_path, "k:\n  l:\n    o: 0\n    {% include '_deep.j2' %}\n", DATA, files=PARTIALS)


def test_an_include_is_not_indented_in_plain_text(tmp_path):
    text = render(tmp_path, "k:\n  {% include '_pair.j2' %}\n", DATA, files=PARTIALS, name="out.txt")
    assert text == "k:\np: 1\nq: 2\n"


@pytest.mark.parametrize(
    ("header", "value"),
    [("|-", "one"), ("|", "one\n"), ("|+", "one\n\n"), (">-", "one"), (">", "one\n"), ("|2-", "one"), ("|-2", "one")],
)
def test_a_block_is_chomped_as_its_header_says(tmp_path, header, value):
    text = render(tmp_path, f"k: {header}\n  {{{{ v }}}}\nl: 1\n", {"v": "one\n"})
    assert yaml.safe_load(text) == {"k": value, "l": 1}


@pytest.mark.parametrize("code", ["n=${#xs[@]}", "n=${#name}", "n=${#}", "n=${#@}", "if.in[{#IFNAME}]"])
def test_what_only_looks_like_a_comment_is_kept(tmp_path, code):
    template = f"{code}\necho {{{{ '{code}' }}}}\n{{# note #}}\ndone\n"
    assert render(tmp_path, template, name="run.sh") == f"{code}\necho {code}\ndone\n"


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("jobs:\n  a:\n    name: ${{ env.NAME }}\n", ["j2:3", "workflow's own", "{% raw %}"]),
        ("runs:\n  steps:\n    - run: |\n        echo ${{ env.NAME }}\n", ["j2:4", "{% raw %}"]),
        ("k: 1\nref: ${{ github.ref }}\n", ["j2:2", "github", "{% raw %}"]),
        ("k: 1\nif: ${{ !cancelled() }}\n", ["j2:2", "{% raw %}"]),
        ("k: 1\nl: {{ .Values.name }}\n", ["j2:2", "{% raw %}"]),
        ("k: 1\nl: '{{ $labels.job }}'\n", ["j2:2", "{% raw %}"]),
        ("k: 1\nl: '{{ instance }}'\n", ["j2:2", "Define it in the data"]),
        ("k: 1\n{# note\nl: 1\n", ["templates/out.yaml.j2:2", "comment"]),
        ("k: 1\n{% raw %}\nl: 1\n", ["templates/out.yaml.j2:2", "raw"]),
        ("k: 1\n{%- if a -%}\nl: 1\n{% endif %}\n", ["j2:3", "trim_blocks"]),
    ],
)
def test_a_refusal_names_the_likely_cause(tmp_path, template, words):
    with pytest.raises(BotError) as raised:
        render(tmp_path, template, DATA)
    assert all(word in str(raised.value) for word in words), raised.value


def test_lines_that_stock_jinja_joins_get_a_hint(tmp_path):
    with pytest.raises(BotError, match="trim_blocks"):
        render(tmp_path, "k: {% if a %}1{% endif %}\nl: 2\n", DATA, escape=False)


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("price: ${{ env.NAME }}", "price: $prod"),
        ("jobs: {{ '$' ~ env.NAME }}", "jobs: $prod"),
        ("jobs: ${{ '{{' }} env.NAME }}", "jobs: ${{ env.NAME }}"),
    ],
)
def test_a_dollar_sign_may_stand_before_a_value(tmp_path, template, text):
    assert render(tmp_path, template, DATA) == text
