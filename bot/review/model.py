"""One view of a change, for the terminal, the pull request, the comment and the job summary."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from bot.diff.lines import LineDiff, line_diff
from bot.diff.masking import Masker
from bot.diff.rows import Row
from bot.gates.verdict import GateResult
from bot.ledger.report import LedgerReport
from bot.plan.model import Change
from bot.text import Code, Line


class Review(Struct, frozen=True, kw_only=True):
    summary: str
    notes: list[Line]
    why: list[Line]
    warnings: list[Line]
    # What packs found, and the edges of the chain of steps where that changed.
    findings: list[Line]
    chain: list[tuple[str, str]]
    rows: list[Row]
    ignored: int
    all_ledgers: list[LedgerReport]
    gates: Mapping[str, GateResult] = {}
    # The files to show line by line, the most telling first.
    files: list[Change]
    masker: Masker

    @property
    def ledgers(self) -> list[LedgerReport]:
        return [report for report in self.all_ledgers if report.state != "none"]

    @property
    def needs_a_look(self) -> list[Line]:
        unpassed = {name: result for name, result in self.gates.items() if result.verdict != "passed"}
        return [["Gate ", Code(name), f": {result.verdict}."] for name, result in unpassed.items()] + self.warnings

    def line_diffs(self) -> Iterator[LineDiff]:
        """Made on demand, since a writer has room for few."""
        return (line_diff(change, self.masker) for change in self.files)
