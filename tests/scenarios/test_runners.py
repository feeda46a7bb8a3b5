"""The Action's scripts on runners that are not GitHub's own, and with a plugin's packages."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.action import Job, offline
from tests.support.gitea import NOBODY
from tests.support.project import CONFIG, services
from tests.support.sandbox import Sandbox

# As setup-python installs it outside /opt/hostedtoolcache.
PYTHON_THAT_MISSES_ITS_LIBRARY = """
    #!/bin/bash
    if [[ ":$LD_LIBRARY_PATH:" != *":{libraries}:"* ]]; then
      echo 'error while loading shared libraries: libpython3.so.1.0' >&2
      exit 127
    fi
    exec -a "$0" {python} "$@"
"""
PLUGIN = """
    from mdurl import encode
    FILTERS = {"encoded": encode}
"""


def without_uv():
    """The variables of a runner that has no uv of its own."""
    folders = [folder for folder in os.get_exec_path() if not Path(folder, "uv").exists()]
    return offline() | {"PATH": os.pathsep.join(folders)}


def test_it_runs_in_a_container(on_github, tmp_path):
    if os.geteuid():
        pytest.skip("giving the workspace to another user needs root")
    gate = 'gates: {own-libraries: {run: test "$LD_LIBRARY_PATH" = /job/lib}}'
    on_github.start(config=gate).push(services(web=2, api=1))
    tool_cache = Sandbox(tmp_path / "tool-cache")
    script = PYTHON_THAT_MISSES_ITS_LIBRARY.format(
        libraries=tool_cache.path / "lib", python=Path(sys.executable).resolve()
    )
    python = tool_cache.write({"bin/python": script}).path / "bin/python"
    python.chmod(0o755)
    workspace = on_github.clone()
    workspace.run("chown", "-R", str(NOBODY), ".")
    job = Job(workspace, tmp_path / "temp", without_uv() | {"LD_LIBRARY_PATH": "/job/lib"}, python=python)

    proposed = job.use()
    checked = job.use(command="check", gates="true")

    assert proposed.returncode == 0, proposed.output
    assert on_github.statuses()[-1] == "success"
    assert "own-libraries: passed" in checked.output


def test_a_plugin_gets_its_packages_and_cannot_replace_the_bots(project, tmp_path):
    config = CONFIG.replace("output: out", "output: out, plugins: [plugin.py]")
    project.write({"manifest-bot.yml": config, "plugin.py": PLUGIN, "templates/url.txt.j2": "{{ 'a b' | encoded }}"})
    project.write({"plugin packages.txt": "mdurl", "old.txt": "Jinja2<3"})
    job = Job(project, tmp_path / "temp", without_uv())

    rendered = job.use(command="render", requirements="plugin packages.txt")

    assert rendered.returncode == 0, rendered.output
    assert "with pip" not in job.install_log
    assert "a%20b" in project.read("out/url.txt")
    assert "must allow the bot's own versions" in job.use(command="render", requirements="old.txt").output
    assert "must be the path of a file" in job.use(command="render", requirements="mdurl").output


def test_a_mirror_that_pip_has_is_not_passed_over(project, tmp_path):
    project.write({"pip.conf": "[global]\nindex-url = file:///mirror"})
    job = Job(project, tmp_path / "temp", offline() | {"PIP_CONFIG_FILE": str(project.path / "pip.conf")})

    result = job.use(command="check")

    assert result.returncode == 0, result.output
    assert "Installing with pip" in job.install_log


@pytest.fixture(scope="module")
def used_runner(tmp_path_factory):
    """A runner's temporary folder. The first test that uses it pays for the install."""
    return tmp_path_factory.mktemp("runner")


def test_the_environment_reaches_the_command_as_text(project, used_runner):
    job = Job(project, used_runner, offline())

    result = job.use(command="check", environment="$(echo prod)")

    assert result.returncode == 2
    assert "$(echo prod)" in result.stderr


def test_debug_logging_shows_each_request_and_no_token(on_github, used_runner):
    on_github.start()
    job = Job(on_github.checkout, used_runner, offline() | {"RUNNER_DEBUG": "1"})

    result = job.use()

    assert f"GET /api/v3/repos/{on_github.name}: 200" in result.stderr
    assert on_github.token not in result.output
