"""The gates of a pushed commit, within a budget of tries that its commit statuses count."""

import hashlib
from functools import cached_property

import msgspec

from bot.config.project import Project
from bot.forge.client import Forge, Status
from bot.gates.verdict import MOST_TRIES, GateResult, any_blocks
from bot.proposal.state import State
from bot.text import clipped

CONTEXT = "manifest-bot/gates"
_RETRY = "Retry"


class Tries:
    def __init__(self, project: Project, forge: Forge, commit: str) -> None:
        self.gates, self.forge, self.commit = project.config.gates, forge, commit
        self.key = hashlib.sha256(commit.encode() + msgspec.json.encode(self.gates)).hexdigest()[:16]

    @cached_property
    def statuses(self) -> list[Status]:
        return self.forge.statuses(self.commit, CONTEXT)

    @property
    def spent(self) -> int:
        count = 0
        for status in self.statuses:
            if status.state == "success" or status.description.startswith(_RETRY):
                count = 0
            count += status.state == "pending"
        return count

    def known(self, state: State | None) -> dict[str, GateResult]:
        return state.gates if state and state.gated == self.key else {}

    def block(self, state: State | None) -> bool:
        """Whether today's gates have not let this commit through, or gates that are gone left it failed."""
        known = self.known(state)
        return any_blocks(known) if known else bool(self.gates or (state and any_blocks(state.gates)))

    def settled(self, state: State | None, retry: bool) -> dict[str, GateResult] | None:
        """The results, where the gates are not to run again."""
        known = self.known(state)
        if not self.gates or (known and not any_blocks(known)):
            return known
        if retry or self.spent < MOST_TRIES:
            return None
        last = {name: known.get(name, GateResult("parked", True)) for name in self.gates}
        return {
            name: GateResult("parked", True, result.log) if result.blocks else result for name, result in last.items()
        }

    def _post(self, status: Status) -> None:
        self.forge.add_status(self.commit, CONTEXT, status)
        self.statuses.append(status)

    def begin(self, retry: bool) -> None:
        """Before the gates start, so that a run that is killed has spent its try too."""
        self._post(
            Status("pending", f"{_RETRY}: try 1 of {MOST_TRIES}" if retry else f"Try {self.spent + 1} of {MOST_TRIES}")
        )

    def report(self, results: dict[str, GateResult]) -> None:
        if results:
            summary = ", ".join(
                f"{name}: {result.verdict}" for name, result in sorted(results.items(), key=lambda r: not r[1].blocks)
            )
            status = Status(
                "failure" if any_blocks(results) else "success",
                clipped(summary.encode("ascii", "replace").decode(), 100),
            )
            if self.statuses[-1:] != [status]:
                self._post(status)
