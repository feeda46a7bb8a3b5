"""Branches that each changed the lock, and their merge."""

import pytest

from bot.render.output import HEADER
from tests.support.project import digest


def branch_with(project, name, files):
    project.git("checkout", "--quiet", "-b", name, "main")
    project.write(files).bot("render")
    project.commit()


@pytest.fixture
def by_file(repo):
    template = "{% for name, n in s.items() %}{% file name ~ '.yaml' %}n: {{ n }}\n{% endfile %}{% endfor %}"
    repo.write(
        {"manifest-bot.yml": "targets: {t: {templates: t, output: out, data: [s: d/*.yaml]}}", "t/x.j2": template}
    )
    repo.write({"d/a.yaml": "1", "d/b.yaml": "1"}).bot("render")
    repo.commit()
    return repo


def test_changes_to_neighbouring_outputs_merge_cleanly(by_file):
    branch_with(by_file, "one", {"d/a.yaml": "2"})
    branch_with(by_file, "two", {"d/b.yaml": "2"})
    by_file.git("merge", "--no-edit", "one")
    by_file.bot("check")


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_render_repairs_a_conflicted_lock(by_file, style):
    branch_with(by_file, "one", {"d/c.yaml": "1", "d/a.yaml": "2"})
    branch_with(by_file, "two", {"d/d.yaml": "1", "d/a.yaml": "3"})
    assert by_file.run("git", "-c", f"merge.conflictStyle={style}", "merge", "one").returncode
    assert "<<<<<<<" in by_file.read("manifest-bot.lock")
    conflicted = by_file.read("out/a.yaml")
    by_file.write({"d/a.yaml": "4", "d/c.yaml": None, "out/a.yaml": conflicted + "mine: true\n"})
    by_file.refuses("render", says="--force")
    by_file.write({"out/a.yaml": conflicted}).bot("render")
    by_file.bot("check")
    assert by_file.read("out/a.yaml") == f"{HEADER}n: 4\n"
    assert sorted(path.name for path in (by_file.path / "out").iterdir()) == ["a.yaml", "b.yaml", "d.yaml"]


def test_pins_that_disagree_in_a_conflict_are_refused(repo):
    lock = f"""
        version: 1
        images:
        <<<<<<< ours
          a: {{"pin": "r/a:latest@{digest(1)}", "track": "r/a"}}
        =======
          a: {{"pin": "r/a:latest@{digest(2)}", "track": "r/a"}}
        >>>>>>> theirs
    """
    repo.write({"manifest-bot.yml": "images: {a: {track: r/a}}", "manifest-bot.lock": lock})
    repo.refuses("render", "--force", says="pin image `a` differently")


def test_a_newer_lock_is_refused(project):
    project.write({"manifest-bot.lock": "version: 99"}).refuses("render", says="newer manifest-bot")
