"""Each row names its own cause."""

import re

import pytest

from bot.cli.reviews import review_of
from bot.review import row_causes, trials
from bot.review.suspects import Suspects
from tests.support.project import pinned, services
from tests.support.tracing import config, evaluated

TEMPLATE = """\
{% for name, team in teams.items() %}
{% file name ~ ".yaml" %}
kind: Deployment
metadata: {name: {{ name }}}
replicas: {{ team.replicas }}
region: {{ region }}
both: {{ region }}-{{ team.tier }}
args: {{ args + team.args }}
paused: false
image: {{ images.web }}
tag: {{ images.web.digest[-12:] }}
{% endfile %}
{% endfor %}
"""
CONFIG = config("[base.yaml, teams: teams/*.yaml]", "images:\n  web: {file: web-image}\n")
BASE = "region: eu\nargs: [-a, -b]\n"
TEAM = "replicas: 1\ntier: 1\nargs: [-c, -d]\n"
FILES = {
    "manifest-bot.yml": CONFIG,
    "web-image": pinned(1),
    "base.yaml": BASE,
    "teams/a.yaml": TEAM,
    "teams/b.yaml": TEAM,
    "templates/all.j2": TEMPLATE,
    "templates/copy.yaml": "copied: 1\n",
}


def team_of(replicas):
    return TEAM.replace("replicas: 1", f"replicas: {replicas}")


@pytest.fixture
def fleet(repo):
    repo.write(FILES).bot("render")
    repo.commit()
    return repo


def causes(fleet, files):
    """By a row's field, or else by its first words."""
    fleet.write(files)
    rendering = evaluated(fleet.path, {"manifest-bot.yml": fleet.read("manifest-bot.yml")})
    review = review_of(rendering, rendering.plan(), [])
    return {row.field or "".join(row.change[0]): "".join(review.cause_of(row)) for row in review.rows}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"teams/a.yaml": team_of(2)}, {"replicas": "from teams/a.yaml"}),
        ({"web-image": pinned(2)}, {"image": "from image web", "tag": "from image web"}),
        (
            {
                "teams/a.yaml": team_of(2),
                "templates/all.j2": TEMPLATE.replace("false", "true"),
                "web-image": pinned(2),
                "templates/copy.yaml": "copied: 2\n",
            },
            {
                "replicas": "from teams/a.yaml",
                "paused": "from templates/all.j2",
                "image": "from image web",
                "tag": "from image web",
                "copied": "from templates/copy.yaml",
            },
        ),
        (
            {
                "base.yaml": BASE.replace("eu", "us"),
                "teams/a.yaml": TEAM.replace("tier: 1", "tier: 2"),
                "teams/b.yaml": None,
            },
            {"region": "from base.yaml", "both": "from base.yaml, teams/a.yaml", "removed": "from teams/b.yaml"},
        ),
        (
            {
                "base.yaml": BASE.replace("-a, ", ""),
                "teams/a.yaml": team_of(2),
                "teams/c.yaml": TEAM,
            },
            {"args[0]": "from base.yaml", "replicas": "from teams/a.yaml", "added": "from teams/c.yaml"},
        ),
        (
            {
                "base.yaml": BASE.replace("-a, ", "") + "new: 1\n",
                "templates/all.j2": TEMPLATE.replace("paused", "n: {{ new }}\npaused"),
            },
            {"args[0]": "from base.yaml", "n": "from templates/all.j2"},
        ),
        (
            {
                "manifest-bot.yml": CONFIG.replace("    data", "    exclude: [copy.yaml]\n    data"),
                "base.yaml": BASE.replace("-a, ", ""),
            },
            {"args[0]": "from base.yaml", "removed": "from manifest-bot.yml"},
        ),
        (
            {
                "base.yaml": BASE.replace("args: [-a, ", "flags: ["),
                "templates/all.j2": TEMPLATE.replace("{ args", "{ flags"),
            },
            {"args[0]": "cause unknown, among base.yaml, templates/all.j2"},
        ),
    ],
)
def test_a_row_names_only_its_own_cause(fleet, files, expected):
    assert causes(fleet, files) == expected


def test_a_hand_edit_is_told_from_a_change_of_the_data(fleet):
    edited = {"out/a.yaml": fleet.read("out/a.yaml").replace("false", "true")}
    assert causes(fleet, edited) == {"paused": "from undoing a hand edit"}
    assert causes(fleet, {"teams/a.yaml": team_of(2)}) == {
        "paused": "from undoing a hand edit",
        "replicas": "from teams/a.yaml",
    }


@pytest.mark.parametrize(
    ("file", "text"),
    [("p.py", "import m\nGLOBALS = {'made': m.N + 1}\n"), ("m.py", "N = 2\n")],
)
def test_a_plugin_or_its_module_is_told_from_the_data(fleet, file, text):
    files = {"manifest-bot.yml": CONFIG.replace("    data", "    plugins: [p.py]\n    data"), "m.py": "N = 1\n"}
    files |= {"p.py": "import m\nGLOBALS = {'made': m.N}\n", "templates/p.yaml.j2": "made: {{ made }}\n"}
    fleet.write(files).bot("render")
    fleet.commit()
    changed = {file: text, "teams/a.yaml": team_of(2)}
    assert causes(fleet, changed) == {"made": f"from {file}", "replicas": "from teams/a.yaml"}


def test_many_files_are_told_apart_in_few_renders(fleet):
    fleet.write({f"teams/t{number}.yaml": TEAM for number in range(30)}).bot("render")
    fleet.commit()
    fleet.write({f"teams/t{number}.yaml": team_of(100 + number) for number in range(30)})

    result = fleet.bot("diff", "--verbose")

    named = re.findall(r"replicas: 1 → (\d+)  \(from teams/t(\d+).yaml\)", result.stdout)
    assert sorted((int(replicas), int(team)) for replicas, team in named) == [(100 + n, n) for n in range(30)]
    assert result.stderr.count("as it would be without") == 10


def test_one_changed_input_takes_no_further_render(fleet):
    fleet.write({"base.yaml": BASE.replace("eu", "us")})
    result = fleet.bot("diff", "--verbose", "--format", "markdown")
    assert "<sub>from `base.yaml`</sub>" in result.stdout
    assert "as it would be without" not in result.stderr


def test_beyond_the_limit_a_cause_is_said_to_be_unknown(fleet, monkeypatch):
    monkeypatch.setattr(trials, "_MOST_RENDERED", 100)
    files = {"base.yaml": BASE + "unused: 1\n", "teams/a.yaml": team_of(2)}
    assert causes(fleet, files) == {"replicas": "cause unknown, among base.yaml, teams/a.yaml"}


def test_a_large_row_says_how_much_of_it_was_examined(fleet, monkeypatch):
    monkeypatch.setattr(row_causes, "_MOST_COMPARISONS_FOR_A_ROW", 1)
    files = {"base.yaml": BASE.replace("-a, ", ""), "templates/all.j2": TEMPLATE.replace("false", "true")}
    assert causes(fleet, files)["args[0]"] == "from base.yaml, going by 1 of 2"


def test_against_a_commit_rows_have_their_causes(fleet):
    fleet.write({"base.yaml": BASE.replace("eu", "us"), "teams/a.yaml": team_of(2)})
    fleet.bot("render")
    fleet.commit()
    output = fleet.bot("diff", "--against", "HEAD~").stdout
    assert "replicas: 1 → 2  (from teams/a.yaml)" in output
    assert "region: eu → us  (from base.yaml)" in output


def test_a_repinned_file_names_its_image(project):
    project.write({"runner-image": pinned(2)})
    rows = [line for line in project.bot("diff").stdout.splitlines() if "→" in line and "image: " in line]
    assert len(rows) == 2
    assert all(row.endswith("(from image runner)") for row in rows)


def test_a_proposal_from_a_shallow_clone_names_each_rows_cause(on_github):
    on_github.start()
    template = on_github.maintainer.read("templates/services.j2").replace("spec:", "spec:\n  paused: true")
    on_github.maintainer.commit({"templates/services.j2": template})
    on_github.maintainer.commit(services(web=2, api=1) | {"runner-image": pinned(2)})
    on_github.maintainer.git("push", "--quiet", "origin", "main")
    on_github.propose(checkout=on_github.clone(), expect="created")
    assert set(re.findall(r"<sub>(.*)</sub> \| \*\*`(.*?)`", on_github.pull["body"])) == {
        ("from `data.yaml`", "spec.replicas"),
        ("from `templates/services.j2`", "spec.paused"),
        ("from image `runner`", "spec.image"),
        ("from image `runner`", "image"),
    }


def test_a_changed_symlink_and_its_changed_file_are_suspects_only_where_they_are_read(repo):
    targets = "targets: {a: {templates: t, output: a, data: [link.yaml]}, b: {templates: t, output: b}}"
    files = {"manifest-bot.yml": targets, "real.yaml": "a: 1\n", "t/a.txt": ""}
    repo.write(files)
    (repo.path / "link.yaml").symlink_to("real.yaml")

    suspects = Suspects(evaluated(repo.path, files), ["link.yaml", "real.yaml"], [])

    assert sorted(one.name for one in suspects.of_target("a")) == ["link.yaml", "real.yaml"]
    assert not suspects.of_target("b")
