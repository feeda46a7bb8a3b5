"""The line diff of one file, with its secrets masked."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate, islice

from msgspec import Struct

from bot.data.documents import file_text
from bot.diff.edits import edits
from bot.plan.model import Change
from bot.secrets.masker import Masker, is_structured
from bot.text import clipped
from bot.yaml.split import split_documents

_CONTEXT = 3
MOST_LINES = 150
_WIDEST_LINE = 240


class LineDiff(Struct, frozen=True):
    """Hunks that start with `@@ line N @@`, where N is a line of the new file."""

    path: str
    lines: list[str]
    note: str = ""


class _CannotMask(Exception):
    """A document may hold secrets, and their places in its text cannot be told."""


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


class _Side:
    """One version of a file, in pieces of whole lines. A piece is masked only when one of its lines is shown."""

    def __init__(self, pieces: list[str], mask: Callable[[str], str | None]) -> None:
        self.pieces = pieces
        # The number of each piece's first line, from 0, and then the number of lines.
        self.starts = [0, *accumulate(piece.count("\n") for piece in pieces)]
        if pieces[-1] and not pieces[-1].endswith("\n"):
            self.starts[-1] += 1
        self._mask = mask
        self._masked: dict[int, list[str]] = {}

    def lines_of(self, pieces: range) -> list[str]:
        return _lines("".join(self.pieces[pieces.start : pieces.stop]))

    def shown(self, number: int) -> str:
        index = bisect_right(self.starts, number) - 1
        if index not in self._masked:
            piece = self.pieces[index]
            masked = self._mask(piece)
            if masked is None or masked.count("\n") != piece.count("\n"):
                raise _CannotMask
            self._masked[index] = masked.split("\n")
        return self._masked[index][number - self.starts[index]]


def _shifted(lines: range, by: int) -> range:
    return range(lines.start + by, lines.stop + by)


def _stretches(old: _Side, new: _Side) -> list[tuple[range, range]]:
    """The lines that go and come. Only the documents that differ are cut into lines, which spares a large file."""
    stretches = []
    for old_pieces, new_pieces in edits(old.pieces, new.pieces):
        old_start = old.starts[old_pieces.start]
        new_start = new.starts[new_pieces.start]
        for gone, come in edits(old.lines_of(old_pieces), new.lines_of(new_pieces)):
            stretches.append((_shifted(gone, old_start), _shifted(come, new_start)))
    return stretches


def _hunks(stretches: list[tuple[range, range]], old_length: int) -> Iterator[tuple[str, int]]:
    """Each line of the diff, as its sign and its position: in the new file for `@` and `+`, else in the old one."""
    next_starts = [*(gone.start for gone, _ in stretches[1:]), old_length]
    done = -1
    for (gone, come), next_start in zip(stretches, next_starts, strict=False):
        start = max(gone.start - _CONTEXT, done, 0)
        if start > done:
            yield "@", come.start - (gone.start - start)
        done = min(gone.stop + _CONTEXT, next_start)
        for sign, numbers in ((" ", range(start, gone.start)), ("-", gone), ("+", come), (" ", range(gone.stop, done))):
            yield from ((sign, number) for number in numbers)


def _side(path: str, text: str, masker: Masker, as_documents: bool) -> _Side:
    if as_documents:
        return _Side(split_documents(text), lambda piece: masker.written(path, piece))
    return _Side([text], masker.text)


def line_diff(change: Change, masker: Masker, most: int = MOST_LINES) -> LineDiff:
    if change.is_filtered:
        return LineDiff(change.path, [], "not shown: git stores it filtered")
    old = file_text(change.old)
    new = file_text(change.new)
    if old is None or new is None:
        return LineDiff(change.path, [], "binary")
    as_documents = is_structured(change.path, old) or is_structured(change.path, new)
    before = _side(change.path, old, masker, as_documents)
    after = _side(change.path, new, masker, as_documents)
    hunks = _hunks(_stretches(before, after), before.starts[-1])
    lines = []
    try:
        for sign, number in islice(hunks, most):
            if sign == "@":
                lines.append(f"@@ line {number + 1} @@")
            else:
                side = after if sign == "+" else before
                lines.append(clipped(sign + masker.scrub(side.shown(number)), _WIDEST_LINE))
    except _CannotMask:
        return LineDiff(change.path, [], "not shown: it may hold secrets that cannot be masked line by line")
    if left_out := sum(1 for _ in hunks):
        lines.append(f"… {left_out:,} more lines")
    return LineDiff(change.path, lines, _note_on_last_line(old, new))


def _note_on_last_line(old: str, new: str) -> str:
    if not (old and new) or old.endswith("\n") == new.endswith("\n"):
        return ""
    return "now ends in a line break" if new.endswith("\n") else "no longer ends in a line break"
