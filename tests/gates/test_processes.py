"""What a gate's process gets, what it shows, and that it does not outlive its run."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.gates.gated import gated, hang, is_running
from tests.support.sandbox import BOT
from tests.support.tools import wait_until


@pytest.mark.slow
def test_a_gate_that_hangs_is_killed_with_its_children(project, tmp_path):
    run = f"sleep 60 & echo $! > {tmp_path}/child; setsid sleep 60 & echo $! > {tmp_path}/detached; wait"

    result = gated(project, run, timeout=0.5).bot("propose", "--local", "--json", status=1)

    assert result.json["gates"] == {"g": "timeout"}
    wait_until(lambda: not is_running(tmp_path / "child"))
    wait_until(lambda: not is_running(tmp_path / "detached"))


@pytest.mark.slow
@pytest.mark.parametrize(("command", "ending"), [("propose --local", "SIGTERM"), ("check --gates", "SIGINT")])
def test_a_bot_that_is_told_to_end_leaves_no_gate_and_no_scratch_folder(project, tmp_path, command, ending):
    pid = tmp_path / "pid"
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    gated(project, hang(pid))
    options = {"cwd": project.path, "env": project.variables() | {"TMPDIR": str(scratch)}, "text": True}

    with subprocess.Popen([BOT, *command.split()], stderr=subprocess.PIPE, **options) as process:
        wait_until(pid.exists)
        process.send_signal(signal.Signals[ending])
        _, errors = process.communicate()

    assert "Traceback" not in errors
    assert process.returncode != 0
    assert list(scratch.iterdir()) == []
    wait_until(lambda: not is_running(pid))


def test_a_gate_gets_no_token(project, tmp_path):
    header = "Authorization: Bearer t0ken-value"
    project.git("config", "http.extraheader", header)
    global_config = Path(os.environ["GIT_CONFIG_GLOBAL"]).read_text()
    (tmp_path / ".gitconfig").write_text(f"{global_config}[http]\nextraheader = {header}")
    env = dict.fromkeys(("GITHUB_TOKEN", "INPUT_TOKEN", "ACTIONS_RUNTIME_TOKEN", "RENAMED"), "t0ken-value")
    env |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "http.extraheader", "GIT_CONFIG_VALUE_0": header}
    gated(project, f"(env; git config --list; git for-each-ref) > {tmp_path}/seen")

    project.bot("propose", "--local", env={**env, "HOME": str(tmp_path)})

    seen = (tmp_path / "seen").read_text()
    assert "PATH=" in seen
    assert "t0ken" not in seen
    assert "refs/heads" not in seen


def test_the_end_of_the_log_is_shown_masked(project):
    project.write({"templates/s.yaml": "kind: Secret\nstringData:\n  any: hunter22\n"})
    gated(project, "seq 1000; cat out/s.yaml; echo token=$((6 * 7))x; echo -p $DB_PASSWORD; exit 1")

    output = project.bot("propose", "--local", status=1, env={"DB_PASSWORD": "from-the-job"}).stdout

    assert "\n1000\n" in output
    for hidden in ("\n900\n", "hunter22", "42x", "from-the-job"):
        assert hidden not in output


def test_a_gate_gets_a_repository_in_the_format_that_every_git_library_reads(project):
    version, extensions = {"sha1": (0, 0), "sha256": (1, 1)}[project.git("rev-parse", "--show-object-format")]
    has_version = f"git config core.repositoryFormatVersion | grep -x {version}"
    gated(project, f"{has_version} && test $(git config --get-regexp ^extensions | wc -l) = {extensions}")

    result = project.bot("check", "--gates", "--json", status=None)

    assert result.json["gates"] == {"g": "passed"}
