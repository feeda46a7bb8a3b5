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
    project.git(*FROM_FILES, "submodule", "--quiet", "add", source.path.as_uri(), path)
    project.git(*FROM_FILES, "submodule", "--quiet", "update", "--init", "--recursive")


def record_commit(project, path, commit):
    project.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
    project.git("commit", "--quiet", "--message", "Move the submodule")


def record_an_unknown_commit(project, path):
    record_commit(project, path, "1" * len(project.git("rev-parse", "HEAD")))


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


def clone_with_submodules(project, *options):
    clone = Sandbox(project.path.with_name("clone"))
    clone.git(*FROM_FILES, "clone", "--quiet", "--recurse-submodules", *options, project.path.as_uri(), ".")
    return clone


def move_submodule(project, path, source, files):
    source.commit(files)
    project.git("-C", path, "pull", "--quiet")
    project.commit()


@pytest.mark.parametrize("options", [(), ("--shallow-submodules",)], ids=["whole", "shallow"])
def test_a_commit_that_the_base_recorded_after_the_checkout_is_fetched_aside(fleet, library, options):
    clone = clone_with_submodules(fleet, *options)
    move_submodule(fleet, "templates", library, {"services.j2": TEMPLATE.replace("Deployment", "StatefulSet")})
    clone.git("fetch", "--quiet", "--no-recurse-submodules")
    before = clone.snapshot()

    proposed(clone, "--base", "origin/main")

    assert "kind: StatefulSet" in clone.git("show", f"{BRANCH}:out/web.yaml")
    assert clone.snapshot() == before
    assert clone.run("git", "-C", "templates", "cat-file", "-e", library.git("rev-parse", "HEAD")).returncode == 1


def test_a_diff_fetches_the_earlier_commit_that_a_shallow_submodule_lacks(fleet, library):
    move_submodule(
        fleet, "templates", library, {"services.j2": TEMPLATE.replace("{{ replicas }}", "{{ replicas + 1 }}")}
    )
    clone = clone_with_submodules(fleet, "--shallow-submodules")

    result = clone.bot("diff", "--against", "HEAD^")

    assert "spec.replicas: 1 → 2" in result.stdout
    assert "does not render" not in result.stdout


@pytest.fixture
def with_plugin_data(project, tmp_path):
    """A plugin alone reads the submodule `sizes`, and would take a missing folder for an empty one."""
    sizes = new_repository(tmp_path / "sizes", {"a": ""})
    add_submodule(project, sizes, "sizes")
    plugin = "import glob\ndef prepare(data): return data | {'services': {'web': len(glob.glob('sizes/*'))}}"
    config = CONFIG.replace("output: out", "output: out, plugins: [plugin.py]")
    project.commit({"manifest-bot.yml": config, "plugin.py": plugin})
    return sizes


def test_a_plugin_finds_the_files_of_a_commit_that_had_to_be_fetched(project, with_plugin_data):
    record_commit(project, "sizes", with_plugin_data.commit({"b": ""}))

    proposed(project)

    assert "replicas: 2" in project.git("show", f"{BRANCH}:out/web.yaml")


@pytest.mark.usefixtures("with_plugin_data")
def test_a_plugin_does_not_run_without_a_commit_that_cannot_be_fetched(project):
    record_an_unknown_commit(project, "sizes")

    project.refuses("propose", "--local", says=["sizes", "submodule"])


@pytest.mark.usefixtures("with_plugin_data")
@pytest.mark.parametrize("command", [("render",), ("propose", "--local")], ids=" ".join)
def test_a_plugin_that_lists_one_that_is_not_initialised_is_refused(project, command):
    project.git("submodule", "--quiet", "deinit", "sizes")

    project.refuses(*command, says=["sizes", "submodule"])


def test_a_recorded_commit_that_cannot_be_fetched_is_refused(fleet):
    record_an_unknown_commit(fleet, "templates")

    fleet.refuses("propose", "--local", says=["templates", "submodule", "not our ref"])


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
