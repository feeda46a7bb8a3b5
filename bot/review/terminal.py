"""The review for a terminal."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from click import style

from bot.gates.verdict import GateResult
from bot.ledger.report import LedgerReport
from bot.review.model import Review
from bot.text import Code, Line, counted, visible

_MOST_ROWS, _MOST_FILES = 200, 20
_SIGN_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _plain(text: str) -> str:
    return visible(text).replace("\n", "\\n")


def styled(line: Line, colour: str | None = None) -> str:
    return "".join(style(_plain(s), fg=colour or ("cyan" if isinstance(s, Code) else None)) for s in line if s)


def _section(title: str, lines: Iterable[str]) -> list[str]:
    body = [f"  {line}" for line in lines]
    return ["", style(_plain(title), bold=True), *body] if body else []


def _changes(review: Review) -> Iterator[str]:
    yield from map(styled, review.findings)
    heading = None
    for row in review.rows[:_MOST_ROWS]:
        if not row.field and len(row.change) == 1:
            yield styled([*row.change[0], ": ", *row.where], "red" if row.is_removal else None)
            heading = None
            continue
        if heading != (heading := styled(row.where)):
            yield heading
        field, (first, *rest) = style(_plain(row.field), bold=True), row.change
        for line in [field, *(f"  {styled(line)}" for line in row.change)] if rest else [f"{field}: {styled(first)}"]:
            yield f"  {line}"
    if len(review.rows) > _MOST_ROWS:
        yield f"and {counted(len(review.rows) - _MOST_ROWS, 'more change')}"
    if review.ignored:
        yield f"{counted(review.ignored, 'change')} in ignored paths"


def gate_lines(gates: Mapping[str, GateResult]) -> Iterator[str]:
    for name, result in gates.items():
        yield styled([f"{name}: {result.verdict}. {result.meaning}"], "red" if result.blocks else "green")
        yield from (f"  | {_plain(line)}" for line in result.log.splitlines())


def ledger_lines(report: LedgerReport, *, with_command: bool = True) -> Iterator[str]:
    yield styled(report.headline)
    yield from (styled([f"  {name}: {before} → {after}"]) for name, before, after in report.figures)
    yield from (styled(["  ", *entry]) for entry in report.entries)
    if with_command and report.state == "awaiting":
        yield styled([report.instruction, " ", Code(report.command)])


def _line_diffs(review: Review) -> Iterator[str]:
    for diff in islice(review.line_diffs(), _MOST_FILES):
        yield style(_plain(diff.path + (f" ({diff.note})" if diff.note else "")), bold=True)
        yield from (f"| {style(_plain(line), fg=_SIGN_COLOURS.get(line[0]))}" for line in diff.lines)
    if len(review.files) > _MOST_FILES:
        yield f"and {counted(len(review.files) - _MOST_FILES, 'more file')}: run `manifest-bot render`, then `git diff`"


def terminal(review: Review) -> str:
    return "\n".join(
        [
            style(review.summary, bold=True),
            *map(styled, review.notes),
            *_section("Why", map(styled, review.why)),
            *_section("Needs a look", (styled(line, "yellow") for line in review.needs_a_look)),
            *_section("Changes by resource", _changes(review)),
            *_section("Gates", gate_lines(review.gates)),
            *_section("Ledgers", (line for report in review.ledgers for line in ledger_lines(report))),
            *_section("Line diffs", _line_diffs(review)),
        ]
    )
