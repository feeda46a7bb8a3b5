"""What the runs of a gate amount to."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

Verdict = Literal["passed", "failed", "inherited", "flaky", "dirty", "timeout", "parked"]
MOST_TRIES = 3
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


class Run(NamedTuple):
    # None where it was killed.
    exit_status: int | None
    is_dirty: bool
    log: str

    @property
    def passed(self) -> bool:
        return self.exit_status == 0 and not self.is_dirty


class GateResult(Struct, frozen=True):
    verdict: Verdict
    blocks: bool
    # The masked end of its output, where it did not pass.
    log: str = ""

    @property
    def meaning(self) -> str:
        return _MEANINGS[self.verdict]


def judge(here: Callable[[], Run], on_base: Callable[[], Run] | None) -> tuple[Verdict, str]:
    """Makes only the runs that the verdict needs. Returns it with the log that shows it."""
    failed: list[Run] = []
    for _ in range(2):
        run = here()
        if run.exit_status is None:
            return "timeout", run.log
        if run.exit_status in _CANNOT_RUN:
            return "failed", run.log
        if run.is_dirty:
            return "dirty", run.log
        if run.passed:
            return ("flaky", failed[0].log) if failed else ("passed", "")
        failed.append(run)
    # A base on which the command cannot even run, or hangs, excuses nothing.
    is_inherited = on_base is not None and on_base().exit_status not in (0, None, *_CANNOT_RUN)
    return "inherited" if is_inherited else "failed", failed[-1].log


def any_blocks(results: Mapping[str, GateResult]) -> bool:
    return any(result.blocks for result in results.values())


def verdicts(results: Mapping[str, GateResult]) -> dict[str, str]:
    """The `gates` key of `--json`."""
    return {name: result.verdict for name, result in results.items()}
