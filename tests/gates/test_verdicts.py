import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.sandbox import BOT
from tests.support.world import CONFIG, services, wait_until


def gated(project, run, **settings):
    project.commit({"manifest-bot.yml": CONFIG + f"gates: {json.dumps({'g': {'run': run, **settings}})}"})
    project.commit(services(web=2, api=1))
    return project


def is_running(pid_file):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", Path(pid_file).read_text().strip()], capture_output=True, text=True
    )
    return state.stdout.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize(
    ("run", "settings", "verdict", "status"),
    [
        ("grep -q 'replicas: 2' out/web.yaml", {}, "passed", 0),
        ("grep -q 'replicas: 1' out/web.yaml", {}, "failed", 1),
        ("no-such-program", {"allow_inherited": True}, "failed", 1),
        ("./data.yaml", {"allow_inherited": True}, "failed", 1),
        ("false", {}, "inherited", 1),
        ("false", {"allow_inherited": True}, "inherited", 0),
        ('! mkdir "$MARK"', {}, "flaky", 1),
        ("touch new", {}, "dirty", 1),
        ("echo >> out/web.yaml", {}, "dirty", 1),
        ("git update-ref HEAD HEAD^", {}, "dirty", 1),
        ("sleep 60", {"timeout": 0.2}, "timeout", 1),
    ],
)
def test_verdicts(project, tmp_path, run, settings, verdict, status):
    before = gated(project, run, **settings).snapshot()

    result = project.bot("propose", "--local", "--json", status=status, env={"MARK": f"{tmp_path}/m"})

    assert result.json["gates"] == {"g": verdict}
    assert verdict in result.stderr
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("run", "verdict", "status"),
    [
        ("grep -q 'replicas: 2' out/web.yaml", "passed", 0),
        ("grep -q 'replicas: 1' out/web.yaml", "failed", 1),
        ("false", "inherited", 1),
        ("echo >> out/web.yaml", "dirty", 1),
    ],
)
def test_check_runs_gates_on_what_render_would_write(project, run, verdict, status):
    before = gated(project, run).snapshot()

    result = project.bot("check", "--allow-stale", "--gates", "--json", status=status)

    assert result.json["gates"] == {"g": verdict}
    assert project.snapshot() == before


def test_on_a_pull_request_only_its_base_can_excuse_a_failure(project, tmp_path):
    gated(project, "grep -q 'replicas: 1' out/web.yaml", allow_inherited=True).bot("render")
    base = project.git("rev-parse", "HEAD^")
    project.commit()
    assert project.bot("check", "--gates", "--json").json["gates"] == {"g": "inherited"}
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"pull_request": {"head": {}, "base": {"sha": base}}}))
    result = project.bot("check", "--gates", "--json", status=1, env={"GITHUB_EVENT_PATH": str(event)})
    assert result.json["gates"] == {"g": "failed"}


@pytest.mark.slow
def test_a_gate_that_hangs_is_killed_with_its_children(project, tmp_path):
    run = f"sleep 60 & echo $! > {tmp_path}/a; setsid sleep 60 & echo $! > {tmp_path}/b; wait"
    gated(project, run, timeout=1).bot("propose", "--local", status=1)
    wait_until(lambda: not is_running(tmp_path / "a") and not is_running(tmp_path / "b"))


@pytest.mark.parametrize("command", [("propose", "--local"), ("check", "--allow-stale", "--gates")], ids=" ".join)
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT], ids=lambda ending: ending.name)
@pytest.mark.slow
def test_a_bot_that_is_told_to_end_leaves_no_gate_and_no_scratch_folder(project, tmp_path, command, ending):
    pid = tmp_path / "pid"
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    gated(project, f"echo $$ > {pid}.new; mv {pid}.new {pid}; exec sleep 60")
    env = project.variables() | {"TMPDIR": str(scratch)}

    with subprocess.Popen([BOT, *command], cwd=project.path, env=env, stderr=subprocess.PIPE, text=True) as process:
        wait_until(pid.exists)
        process.send_signal(ending)
        assert "Traceback" not in process.communicate()[1]

    assert process.returncode != 0
    assert list(scratch.iterdir()) == []
    wait_until(lambda: not is_running(pid))


def test_a_gate_gets_no_token(project, tmp_path):
    header = "Authorization: Bearer t0ken-value"
    project.git("config", "http.extraheader", header)
    (tmp_path / "global").write_text(
        Path(os.environ["GIT_CONFIG_GLOBAL"]).read_text() + f"[http]\nextraheader = {header}"
    )
    (tmp_path / ".gitconfig").symlink_to("global")
    env = dict.fromkeys(("GITHUB_TOKEN", "INPUT_TOKEN", "ACTIONS_RUNTIME_TOKEN", "RENAMED"), "t0ken-value")
    env |= {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "http.extraheader",
        "GIT_CONFIG_VALUE_0": header,
        "HOME": str(tmp_path),
    }
    gated(project, f"(env; git config --list; git for-each-ref) > {tmp_path}/seen").bot("propose", "--local", env=env)
    seen = (tmp_path / "seen").read_text()
    assert "PATH=" in seen
    assert "t0ken" not in seen
    assert "refs/heads" not in seen


def test_the_end_of_the_log_is_shown_masked(project):
    project.write({"templates/s.yaml": "kind: Secret\nstringData:\n  any: hunter22\n"})
    gated(project, "seq 1000; cat out/s.yaml; echo token=$((6 * 7))x; echo -p $DB_PASSWORD; exit 1")
    output = project.bot("propose", "--local", status=1, env={"DB_PASSWORD": "from-the-job"}).stdout
    assert "\n1000\n" in output
    assert not any(text in output for text in ("\n900\n", "hunter22", "42x", "from-the-job"))


def test_tries_are_spent_then_parked_then_resumed(world, tmp_path):
    run = f"echo >> {tmp_path}/runs; echo the log; test -e {tmp_path}/fixed || grep -q 'replicas: 1' out/web.yaml"
    world.start(config=f"gates: {json.dumps({'g': {'run': run}})}").push(services(web=2))
    verdicts = [world.propose(status=1).json["gates"]["g"] for _ in range(5)]
    assert (verdicts, world.writes) == (["failed"] * 3 + ["parked"] * 2, [])
    assert (tmp_path / "runs").read_text().count("\n") == 9
    assert all(words in world.pull["body"] for words in ("--retry", "the log"))
    assert "parked" in world.issues()[0]["body"]
    (tmp_path / "fixed").touch()
    world.propose("--retry", expect="unchanged")
    assert (world.statuses()[-2:], world.issues()) == (["pending", "success"], [])
    world.propose(expect="unchanged")
    assert world.writes == []


def test_blocked_gates_follow_the_base(on_github):
    on_github.start(config="gates: {g: {run: test -e fixed}}").push(services(web=2))
    on_github.propose(status=1)
    on_github.push({"fixed": ""})
    assert on_github.propose(expect="updated").json["gates"] == {"g": "passed"}


def test_a_gate_that_the_base_adds_or_drops_rebuilds_the_proposal(on_github):
    on_github.start().push(services(web=99))
    on_github.propose()
    gates = "gates: {g: {run: sh lint.sh, allow_inherited: true}}"
    on_github.push({"manifest-bot.yml": CONFIG + gates, "lint.sh": "! grep 99 out/web.yaml"})
    assert on_github.propose(expect="updated", status=1).json["gates"] == {"g": "failed"}
    on_github.push({"manifest-bot.yml": CONFIG})
    on_github.propose(expect="updated")
    assert on_github.statuses() == []


def test_a_bot_killed_during_its_gates_has_spent_the_try(on_github, tmp_path):
    pid = tmp_path / "pid"
    run = f"echo $$ > {pid}.new; mv {pid}.new {pid}; exec sleep 60"
    on_github.start(config=f"gates: {json.dumps({'g': {'run': run}})}").push(services(web=2))
    for _ in range(3):
        with on_github.spawn() as process:
            wait_until(pid.exists)
            process.kill()
        wait_until(lambda: not is_running(pid))
        pid.unlink()
    assert on_github.propose(status=1).json["gates"] == {"g": "parked"}
    assert on_github.statuses() == ["pending"] * 3 + ["failure"]
