"""Which of the config's globs match a name that starts with a dot."""

import pytest

from tests.support.project import CONFIG, pinned


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("up/*", ["up/a"]),
        ("up/**", ["up/a", "up/deep/b"]),
        ("up/**/*", ["up/a", "up/deep/b"]),
        ("up/.*", ["up/.env"]),
        ("up/.env", ["up/.env"]),
    ],
)
def test_carry_takes_a_dot_file_only_by_its_dot(project, glob, expected):
    project.commit({"manifest-bot.yml": CONFIG + f"carry: ['{glob}']"})
    project.write(dict.fromkeys(["up/a", "up/.env", "up/deep/b", "up/deep/.env", "up/.cache/c"], "new"))

    assert project.bot("propose", "--local", "--json").json["files"]["added"] == expected


@pytest.mark.parametrize(("glob", "expected"), [("ci/*.yml", "ci/build.yml"), ("ci/.*.yml", "ci/.pipeline.yml")])
def test_repin_takes_a_dot_file_only_by_its_dot(project, glob, expected):
    project.write(dict.fromkeys(["ci/build.yml", "ci/.pipeline.yml"], f"image: {pinned(0)}"))
    project.write({"manifest-bot.yml": CONFIG.replace("jobs/*.yaml", glob)})

    assert project.bot("render", "--json").json["files"]["changed"] == [expected]


def test_protected_covers_dot_files(project):
    project.write({"manifest-bot.yml": CONFIG + "protected: ['out/*.txt']", "templates/.hidden.txt": "text"})

    project.refuses("render", says=["out/.hidden.txt", "protected"])


def test_exclude_covers_dot_files(project):
    config = CONFIG.replace("output: out", "output: out, exclude: ['*.bak']")
    project.write({"manifest-bot.yml": config, "templates/.old.bak": "text", "templates/.kept": "text"})

    assert project.bot("render", "--json").json["files"]["added"] == ["out/.kept"]
