import pytest

from bot.plan.write import write_rendered
from bot.trace.advice import with_backticks
from bot.trace.hand_edits import advice_on_hand_edits
from tests.support.tracing import config, evaluated

FILES = {
    "manifest-bot.yml": config("[data/services.yaml]"),
    "data/services.yaml": """\
services:
  - name: web
    replicas: 2
    labels:
      team: shop
      app.io/tier: a
""",
    "templates/services.j2": """\
{% for s in services %}
{% file s.name ~ ".yaml" %}
kind: Deployment
replicas: {{ s.replicas }}
host: {{ s.name }}.{{ s.labels.team }}.example.test
labels:
  {{ s.labels | to_yaml }}
{% endfile %}
{% endfor %}
""",
}
REPLICAS = "Change `replicas` in data/services.yaml:3"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("replicas: 2", "replicas: 5", [(3, REPLICAS)]),
        ("replicas: 2", "replicas: 20  # for the sale", [(3, REPLICAS)]),
        ("replicas: 2", "replicas: 2  # enough", [(3, "Change templates/services.j2:4")]),
        ("replicas: 2", "count: 2", [(3, "Change templates/services.j2:4")]),
        ("replicas: 2\n", "", [(2, "Change templates/services.j2:4")]),
        ("replicas: 2\n", "replicas: 2\npaused: true\n", [(4, "Change templates/services.j2:4")]),
        ("Deployment", "StatefulSet", [(2, "Change templates/services.j2:3")]),
        ("web.shop", "web.sales", [(4, "Change `team` in data/services.yaml:5")]),
        ("web.shop", "website.shop", [(4, "Change `name` in data/services.yaml:2")]),
        ("example.test", "example.org", [(4, "Change templates/services.j2:5")]),
        ("tier: a", "tier: b", [(7, "Change `app.io/tier` in data/services.yaml:6")]),
        ("tier: a\n", "tier: a\n  zone: eu\n", [(8, "Add it beside `app.io/tier` in data/services.yaml:6")]),
        ("do not edit", "edit", [(1, "Restore the header, or give the target `header: false`")]),
    ],
)
def test_an_edit_is_answered_with_the_place_to_make_it(repo, old, new, expected):
    first = evaluated(repo.path, FILES)
    write_rendered(first.plan(), first.project)
    rendering = evaluated(repo.path, FILES | {"out/web.yaml": repo.read("out/web.yaml").replace(old, new)})
    advice = advice_on_hand_edits(rendering, rendering.plan().changes)["out/web.yaml"]
    assert [(line, with_backticks(words)) for line, words in advice] == expected


@pytest.fixture
def edited(repo):
    repo.write(FILES).bot("render")
    repo.commit()
    return repo.write({"out/web.yaml": repo.read("out/web.yaml").replace("replicas: 2", "replicas: 5")})


def test_check_render_and_the_review_give_the_answer(edited):
    assert f"out/web.yaml:3: {REPLICAS}" in edited.bot("check", status=1).stderr
    assert f"out/web.yaml:3: {REPLICAS}" in edited.bot("render", status=2).stderr
    assert f"`out/web.yaml:3`: {REPLICAS}" in edited.bot("diff", "--format", "markdown").stdout


def test_a_change_of_the_data_is_not_taken_for_an_edit(edited):
    edited.write({"data/services.yaml": FILES["data/services.yaml"].replace("tier: a", "tier: b")})
    errors = edited.bot("render", status=2).stderr
    assert REPLICAS in errors
    assert "tier" not in errors
