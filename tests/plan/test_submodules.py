"""Inputs in a submodule are read at the commit that the repository records."""

import pytest

from tests.support.project import BRANCH, CONFIG, PROJECT, services
from tests.support.sandbox import Sandbox

TEMPLATE = PROJECT["templates/services.j2"]
FROM_FILES = ("-c", "protocol.file.allow=always")
COMMANDS = [("render",), ("render", "--force"), ("check",), ("diff",), ("propose", "--local")]


def new_repository(path, files):
    repository = Sandbox(path)
    repository.git("init", "--quiet")
    repository.commit(files)
    return repository


def add_submodule(project, source, path):
    project.git(*FROM_FILES, "submodule", "--quiet", "add", source.path, path)
    project.git(*FROM_FILES, "submodule", "--quiet", "update", "--init", "--recursive")


def record_an_unknown_commit(project, path):
    unknown = "1" * len(project.git("rev-parse", "HEAD"))
    project.git("update-index", "--add", "--cacheinfo", f"160000,{unknown},{path}")
    project.git("commit", "--quiet", "--message", "Move the submodule")


def proposed(project, *options):
    return project.bot("propose", "--local", "--json", *options).json


@pytest.fixture
def library(tmp_path):
    return new_repository(tmp_path / "library", {"services.j2": TEMPLATE})


@pytest.fixture
def fleet(project, library):
    """`templates` is a submodule."""
    project.git("rm", "-r", "--quiet", "templates")
    add_submodule(project, library, "templates")
    project.commit()
    return project


def test_only_what_the_data_changed_is_proposed(fleet):
    assert proposed(fleet)["status"] == "clean"
    fleet.commit(services(web=2, api=1))

    files = proposed(fleet)["files"]

    assert files == {"added": [], "changed": ["manifest-bot.lock", "out/web.yaml"], "removed": []}
    assert fleet.git("rev-parse", f"{BRANCH}:templates") == fleet.git("rev-parse", "main:templates")


def test_the_recorded_commit_is_proposed_whatever_is_checked_out(fleet):
    inside = Sandbox(fleet.path / "templates")
    inside.commit({"services.j2": TEMPLATE.replace("Deployment", "StatefulSet")})
    inside.write({"untracked.txt": "private"})
    assert proposed(fleet)["status"] == "clean"

    fleet.commit()
    inside.git("checkout", "--quiet", "HEAD^")

    assert proposed(fleet)["files"]["added"] == []
    assert "kind: StatefulSet" in fleet.git("show", f"{BRANCH}:out/web.yaml")


def test_a_data_glob_reaches_into_a_nested_submodule(project, tmp_path):
    inner = new_repository(tmp_path / "inner", {"web.yaml": "7", "api.yaml": "1"})
    outer = new_repository(tmp_path / "outer", {})
    add_submodule(outer, inner, "replicas")
    outer.commit()
    add_submodule(project, outer, "vendor")
    project.commit({"manifest-bot.yml": CONFIG.replace("[data.yaml]", "[services: vendor/replicas/*.yaml]")})

    files = proposed(project)["files"]

    assert files == {"added": [], "changed": ["manifest-bot.lock", "out/web.yaml"], "removed": []}


def test_a_plugin_and_a_gate_find_its_files(project, tmp_path):
    plugin = "import pathlib\nassert pathlib.Path('tools/lint.sh').exists()\n"
    tools = new_repository(tmp_path / "tools", {"plugin.py": plugin, "lint.sh": "grep -q 'replicas: 2' out/web.yaml"})
    add_submodule(project, tools, "tools")
    config = CONFIG.replace("output: out", "output: out, plugins: [tools/plugin.py]")
    project.commit({"manifest-bot.yml": config + "gates: {lint: {run: sh tools/lint.sh}}", **services(web=2)})

    assert proposed(project)["gates"] == {"lint": "passed"}


def test_a_diff_against_a_ref_reads_the_commit_that_it_recorded(fleet):
    Sandbox(fleet.path / "templates").commit({"services.j2": TEMPLATE.replace("{{ replicas }}", "{{ replicas + 1 }}")})
    fleet.commit()

    result = fleet.bot("diff", "--against", "HEAD^", "--json")

    assert result.json["files"]["added"] == []
    assert "spec.replicas: 1 → 2" in result.stderr


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_one_that_is_not_initialised_is_refused(fleet, tmp_path, command):
    fleet.git("clone", "--quiet", ".", tmp_path / "clone")

    Sandbox(tmp_path / "clone").refuses(*command, says=["templates", "submodule"])


@pytest.mark.parametrize("command", [("render",), ("propose", "--local")], ids=" ".join)
def test_a_glob_that_may_reach_into_one_that_is_not_initialised_is_refused(project, tmp_path, command):
    add_submodule(project, new_repository(tmp_path / "team", {"api.yaml": "1"}), "data/team")
    config = CONFIG.replace("[data.yaml]", "[services: data/*/*.yaml]")
    project.commit({"manifest-bot.yml": config, "data/own/web.yaml": "1"})
    project.git("clone", "--quiet", ".", tmp_path / "clone")

    Sandbox(tmp_path / "clone").refuses(*command, says=["data/team", "submodule"])


def test_a_recorded_commit_that_is_absent_is_refused(fleet):
    record_an_unknown_commit(fleet, "templates")

    fleet.refuses("propose", "--local", says=["templates", "submodule"])


def test_one_that_nothing_reads_may_be_absent(project):
    project.commit({"manifest-bot.yml": CONFIG + "gates: {fine: {run: 'true'}}", **services(web=2)})
    record_an_unknown_commit(project, "vendor")
    (project.path / "vendor").mkdir()

    assert proposed(project)["gates"] == {"fine": "passed"}
    project.bot("render")


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_an_empty_template_folder_is_an_error(project, command):
    project.commit({"templates/services.j2": None})

    project.refuses(*command, says="templates")
