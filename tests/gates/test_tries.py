"""How the gates of an open pull request are tried again."""

from tests.gates.gated import hang, is_running, one_gate
from tests.support.project import CONFIG, services
from tests.support.tools import wait_until
from tests.support.world import proposing


def tries(world):
    descriptions = [status["description"] for status in world.every(f"/commits/{world.tip()}/statuses")]
    return sorted(description for description in descriptions if description.startswith("Try "))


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


def test_tries_are_spent_then_parked_then_resumed(on_github, tmp_path):
    world = on_github
    run = f"echo >> {tmp_path}/runs; echo the log; test -e {tmp_path}/fixed || grep -q 'replicas: 1' out/web.yaml"
    world.start(config=one_gate(run)).push(services(web=2))

    verdicts = [world.propose(status=1).json["gates"]["g"] for _ in range(5)]

    assert verdicts == ["failed", "failed", "failed", "parked", "parked"]
    assert world.writes == []
    # Each try runs it twice on the proposal and once on the base.
    assert (tmp_path / "runs").read_text().count("\n") == 9
    assert "--retry" in world.pull["body"]
    assert "the log" in world.pull["body"]
    assert "parked" in world.issue["body"]

    (tmp_path / "fixed").touch()
    world.propose("--retry", expect="unchanged")

    assert world.statuses()[-2:] == ["pending", "success"]
    assert world.issues() == []
    world.propose(expect="unchanged")
    assert world.writes == []


def test_a_bot_killed_during_its_gates_has_spent_the_try(on_github, tmp_path):
    pid = tmp_path / "pid"
    on_github.start(config=one_gate(f"test -e {pid} && exit; {hang(pid)}")).push(services(web=2))
    run = proposing(on_github.checkout).start()
    wait_until(pid.exists)
    run.kill()
    run.wait()
    wait_until(lambda: not is_running(pid))

    on_github.propose()

    assert tries(on_github) == ["Try 1 of 3", "Try 2 of 3"]


def test_tries_are_counted_from_giteas_statuses_too(on_gitea):
    on_gitea.start(config=one_gate("no-such-program")).push(services(web=2))

    on_gitea.propose(status=1)
    on_gitea.propose(status=1)

    assert tries(on_gitea) == ["Try 1 of 3", "Try 2 of 3"]
