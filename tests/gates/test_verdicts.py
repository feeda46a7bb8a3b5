"""What the runs of a gate amount to."""

import pytest

from bot.gates.verdict import GateRun, find_verdict
from tests.gates.gated import gated, on_a_pull_request

PASS = GateRun(0, is_dirty=False, log="fine")
FAIL = GateRun(1, is_dirty=False, log="wrong")
KILLED = GateRun(None, is_dirty=False, log="stuck")
NOT_EXECUTABLE = GateRun(126, is_dirty=False, log="denied")
NOT_FOUND = GateRun(127, is_dirty=False, log="no such program")


@pytest.mark.parametrize(
    ("here", "on_base", "verdict", "log"),
    [
        ([PASS], [], "passed", ""),
        ([FAIL, PASS], [], "flaky", "wrong"),
        ([FAIL, FAIL], [PASS], "failed", "wrong"),
        ([FAIL, FAIL], [FAIL], "inherited", "wrong"),
        ([FAIL, FAIL], [KILLED], "failed", "wrong"),
        ([FAIL, FAIL], [NOT_FOUND], "failed", "wrong"),
        ([NOT_FOUND], [], "failed", "no such program"),
        ([NOT_EXECUTABLE], [], "failed", "denied"),
        ([PASS._replace(is_dirty=True)], [], "dirty", "fine"),
        ([KILLED], [], "timeout", "stuck"),
        ([FAIL, KILLED], [], "timeout", "stuck"),
    ],
)
def test_a_verdict_takes_exactly_these_runs(here, on_base, verdict, log):
    runs_here = iter(here)
    runs_on_base = iter(on_base)

    found = find_verdict(lambda: next(runs_here), lambda: next(runs_on_base))

    assert found == (verdict, log)
    assert [*runs_here, *runs_on_base] == []


def test_with_no_base_no_failure_is_inherited():
    assert find_verdict(lambda: FAIL, None) == ("failed", "wrong")


@pytest.mark.parametrize(
    ("run", "settings", "verdict", "status"),
    [
        ("grep -q 'replicas: 2' out/web.yaml", {}, "passed", 0),
        ("grep -q 'replicas: 1' out/web.yaml", {}, "failed", 1),
        ("no-such-program", {"allow_inherited": True}, "failed", 1),
        ("false", {}, "inherited", 1),
        ("false", {"allow_inherited": True}, "inherited", 0),
        ("touch new", {}, "dirty", 1),
        ("git update-ref HEAD HEAD^", {}, "dirty", 1),
    ],
)
def test_propose_runs_gates_on_its_commit(project, run, settings, verdict, status):
    before = gated(project, run, **settings).snapshot()

    result = project.bot("propose", "--local", "--json", status=status)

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
    result = project.bot("check", "--gates", "--json", status=1, env=on_a_pull_request(base, tmp_path))
    assert result.json["gates"] == {"g": "failed"}
