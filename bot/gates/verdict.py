"""What the runs of a gate amount to."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

Verdict = Literal["passed", "failed", "inherited", "flaky", "dirty", "timeout", "parked"]
MOST_TRIES = 3
_RUNS_THAT_MUST_AGREE = 2
# The shell's statuses for a command that is not executable, or not found.
_CANNOT_RUN = (126, 127)
_MEANINGS = {
    "passed": "",
    "failed": "It fails on this change.",
    "inherited": "It fails on the base too, which could hide a new failure.",
    "flaky": "It failed, and then passed.",
    "dirty": "It changed the tree or moved HEAD.",
    "timeout": "It ran out of time, and was killed.",
    "parked": f"{MOST_TRIES} runs did not get it through. Resume with a new commit, or manifest-bot propose --retry.",
}


class GateRun(NamedTuple):
    """One execution of a gate's command."""

    # None where it was killed.
    exit_status: int | None
    is_dirty: bool
    log: str

    @property
    def passed(self) -> bool:
        return self.exit_status == 0 and not self.is_dirty


class GateResult(Struct, frozen=True):
    """A gate's verdict on one commit."""

    verdict: Verdict
    blocks: bool
    # The masked end of its output, where it did not pass.
    log: str = ""

    @property
    def meaning(self) -> str:
        return _MEANINGS[self.verdict]


def find_verdict(here: Callable[[], GateRun], on_base: Callable[[], GateRun] | None) -> tuple[Verdict, str]:
    """Makes only the runs that the verdict needs. Returns it with the log that shows it."""
    failed: list[GateRun] = []
    for _ in range(_RUNS_THAT_MUST_AGREE):
        run = here()
        if run.exit_status is None:
            return "timeout", run.log
        if run.exit_status in _CANNOT_RUN:
            return "failed", run.log
        if run.is_dirty:
            return "dirty", run.log
        if run.passed and failed:
            return "flaky", failed[0].log
        if run.passed:
            return "passed", ""
        failed.append(run)
    # A base on which the command cannot even run, or hangs, excuses nothing.
    if on_base is not None and on_base().exit_status not in (0, None, *_CANNOT_RUN):
        return "inherited", failed[-1].log
    return "failed", failed[-1].log


def any_blocks(results: Mapping[str, GateResult]) -> bool:
    return any(result.blocks for result in results.values())


def verdicts(results: Mapping[str, GateResult]) -> dict[str, str]:
    """The `gates` key of `--json`."""
    return {name: result.verdict for name, result in results.items()}
