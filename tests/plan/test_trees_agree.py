"""`propose` reads a commit and `render` reads a folder. On any repository they must give the same files."""

import random

import pytest

from tests.support.project import BRANCH, PROJECT, services
from tests.support.sandbox import Sandbox

NAMES = ["a", "b c", "é", "-x", "a[1]", 'q"t', ".dot", "deep/er/d", "deep/.hid/e", "ü/f"]
CONTENTS = [b"one\n", b"two\r\n", b"mixed\r\nends\n", b"", b"\0binary\r\n", b"$Id$\n"]
ATTRIBUTES = [
    "",
    "* text=auto",
    "*.txt text eol=crlf",
    "out/** -text",
    "templates/** -text\nout/** text",
    "*.txt ident",
]
CONFIG = """
    targets:
      t: {templates: [templates, fallback], output: out, data: [values: "data/**/*.json"]}
"""
LISTING = "{% for name in values %}{{ name }}={{ values[name] }}\n{% endfor %}"


def scatter(repository, folder, rng):
    """Add, change and remove templates, copied files, links and data."""
    for name in rng.sample(NAMES, 4):
        path = repository.path / folder / rng.choice(["templates", "fallback"]) / f"{name}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        kind = rng.choice(["file", "file", "executable", "link", "gone"])
        if kind == "link":
            path.symlink_to("../" * (name.count("/") + 1) + "common/linked.txt")
        elif kind != "gone":
            path.write_bytes(rng.choice(CONTENTS))
            path.chmod(0o755 if kind == "executable" else 0o644)
    repository.write({f"{folder}/data/{rng.choice(NAMES)}.json": str(rng.randrange(100))})


@pytest.mark.parametrize("seed", range(len(ATTRIBUTES)))
@pytest.mark.slow
def test_a_proposal_is_what_render_and_commit_give(repo, tmp_path, seed):
    rng = random.Random(seed)
    folder = rng.choice([".", "team a/deploy"])
    files = {"manifest-bot.yml": CONFIG, "templates/values.j2": LISTING, "fallback/kept.txt": "kept"}
    files |= {"common/linked.txt": "linked\n", "data/first.json": "1"}
    repo.write({f"{folder}/{name}": text for name, text in files.items()})
    repo.write({f"{folder}/.gitattributes": ATTRIBUTES[seed]})

    for number in range(2):
        scatter(repo, folder, rng)
        repo.commit()
        # Only a new checkout has each file as git writes it.
        repo.git("clone", "--quiet", ".", tmp_path / f"clone-{number}")
        repo = Sandbox(tmp_path / f"clone-{number}")

        (lane,) = repo.bot("propose", "--local", "--json", cwd=folder).json["pull_requests"]
        repo.bot("render", cwd=folder)

        repo.commit()
        assert repo.git("diff", "--stat", lane["branch"], "HEAD") == ""
        repo.bot("check", cwd=folder)
        assert repo.bot("propose", "--local", "--json", cwd=folder).json["status"] == "clean"


def test_a_linked_folder_of_templates_and_a_linked_data_file(project):
    project.git("mv", "templates", "library")
    project.git("mv", "data.yaml", "library/.data.yaml")
    (project.path / "templates").symlink_to("library")
    (project.path / "data.yaml").symlink_to("templates/.data.yaml")
    project.commit(services(web=2, api=1))

    project.bot("propose", "--local")
    project.bot("render")

    project.commit()
    assert project.git("diff", "--stat", BRANCH) == ""


@pytest.mark.parametrize("target", ["../outside.yaml", "absolute", "data.yaml", "missing"])
@pytest.mark.parametrize("command", [("render",), ("propose", "--local")], ids=" ".join)
def test_a_link_that_leads_out_or_nowhere_is_refused(project, tmp_path, command, target):
    Sandbox(tmp_path).write({"outside.yaml": "services: {private: 1}"})
    project.write({"data.yaml": None})
    (project.path / "data.yaml").symlink_to(tmp_path / "outside.yaml" if target == "absolute" else target)
    project.commit()

    result = project.refuses(*command, says="data.yaml")

    assert "private" not in result.output


def test_a_repository_that_hashes_with_sha_256(tmp_path):
    repo = Sandbox(tmp_path / "repo")
    repo.git("init", "--quiet", "--object-format=sha256")
    repo.write({**PROJECT, "manifest-bot.yml": PROJECT["manifest-bot.yml"] + "carry: [up/*]\ngates: {g: {run: ls}}"})
    repo.commit()
    repo.write({"up/a": "a"})

    assert repo.bot("propose", "--local", "--json").json["gates"] == {"g": "passed"}

    repo.bot("render")
    repo.commit()
    assert repo.git("diff", "--stat", BRANCH) == ""
