"""CSV and TSV to rows of text, as spreadsheets save them and people type them."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from bot.errors import BotError
from bot.limits import MAX_INPUT_BYTES

_SAMPLE_ROWS = 100
_MOST_TITLE_ROWS = 4
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
# Excel's first line, where it names the separator.
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?(?=\n)')


class _Line(NamedTuple):
    """A row of the file. A quoted cell may span lines, and then `number` is the last of them."""

    number: int
    cells: list[str]


def _lines(text: str, delimiter: str, name: str, limit: int | None = None) -> list[_Line]:
    """The rows that hold anything."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    lines = (_Line(reader.line_num, cells) for cells in reader if "".join(cells).strip())
    usual_limit = csv.field_size_limit(MAX_INPUT_BYTES)
    try:
        return list(islice(lines, limit))
    except csv.Error as error:
        hint = "Close each quote, and double a quote inside a quoted cell."
        raise BotError(f"invalid table: {error}", name, reader.line_num, hint=hint) from error
    finally:
        csv.field_size_limit(usual_limit)


def _fit(lines: list[_Line]) -> tuple[int, int]:
    """How many rows were split alike, and into how many cells. It takes half of the rows, or all below a title."""
    widths = Counter(len(line.cells) for line in lines)
    below_title = max(len(lines) - _MOST_TITLE_ROWS, 2)
    fewest = min(len(lines) / 2, below_title)
    fits = [(count, width) for width, count in widths.items() if width > 1 and count >= fewest]
    return max(fits, default=(0, 0))


def _delimiter(text: str, name: str) -> str:
    """The one that splits the most rows alike. A tie goes to the one that the file's extension names."""
    usual = "\t" if name.lower().endswith(".tsv") else ","
    fits = {usual: (0, 0)}
    for delimiter in dict.fromkeys(usual + ",;\t|"):
        with suppress(BotError):
            fits[delimiter] = _fit(_lines(text, delimiter, name, _SAMPLE_ROWS))
    return max(fits, key=fits.__getitem__)


def _count_filled(cells: Iterable[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _without_title(lines: list[_Line]) -> list[_Line]:
    """Drop a title, where it cannot be a header. In doubt it stays, and the rows that do not line up are an error."""
    start = next((index for index, line in enumerate(lines) if _count_filled(line.cells) > 1), 0)
    if not 0 < start <= min(_MOST_TITLE_ROWS, len(lines) - 2):
        return lines
    title, *padding = lines[0].cells
    header = lines[start].cells
    header_width = _count_filled(header)
    is_header = all(header[:header_width]) and not any(map(_NUMBER.fullmatch, header))
    columns = zip(*(line.cells for line in lines[start + 1 :]), strict=False)
    has_number_column = any(all(map(_NUMBER.fullmatch, column)) for column in columns)
    is_plainly_a_table = header_width > 2 or has_number_column
    has_gap = lines[start].number > lines[0].number + start
    stands_apart = has_gap or (padding and " " in title)
    if title and is_header and (stands_apart or is_plainly_a_table):
        return lines[start:]
    return lines


def _unpadded(text: str, delimiter: str) -> str:
    """Without the spaces that end a cell, outside quotes."""
    if " " not in text:
        return text
    edge = re.escape(delimiter)
    quoted_cell = rf'(?<![^{edge}\n]) *"(?:[^"]|"")*+"'
    padding = rf"(?<! ) +(?![^{edge}\n])"
    return re.sub(f"({quoted_cell})|{padding}", r"\1", text)


def _refuse_total(body: list[_Line], name: str) -> None:
    if len(body) < 3 or not _TOTAL.fullmatch(body[-1].cells[0]):
        return
    *above, last = body
    for index, cell in enumerate(last.cells):
        with suppress(ValueError, IndexError):
            total = sum(float(line.cells[index] or 0) for line in above)
            if total and math.isclose(float(cell), total):
                raise BotError(
                    "this row is the total of those above it, not data", name, last.number, hint="Delete it."
                )


def _columns(header: _Line, name: str) -> dict[str, int]:
    """The position of each column that has a name."""
    columns: dict[str, int] = {}
    for index, column in enumerate(map(str.strip, header.cells)):
        if column in columns:
            raise BotError(f"duplicate column `{column}`", name, header.number, hint="Rename one of the two.")
        if column:
            columns[column] = index
    return columns


def _misaligned(line: _Line, header: _Line, name: str) -> BotError:
    cause = f"the cells of this row do not line up with the header on line {header.number}"
    hint = "Name every column, quote a cell that holds the separator, and remove a title or notes."
    return BotError(cause, name, line.number, hint=hint)


def read_table(text: str, name: str) -> list[dict[str, str]]:
    return list(read_numbered_table(text, name).values())


def read_numbered_table(text: str, name: str) -> dict[int, dict[str, str]]:
    """Each row by the number of its last line."""
    declared = _DECLARED_DELIMITER.match(text)
    if declared:
        delimiter = declared[1]
        text = text[declared.end() :]
    else:
        delimiter = _delimiter(text, name)
    lines = _without_title(_lines(_unpadded(text, delimiter), delimiter, name))
    if not lines:
        raise BotError("the table is empty", name, hint="Export it again. A table with no rows still has its header.")
    header, *body = lines
    _refuse_total(body, name)
    columns = _columns(header, name)
    width = max(columns.values()) + 1
    records = {}
    for line in body:
        cells = line.cells
        if len(cells) < width:
            raise _misaligned(line, header, name)
        record = {column: cells[index] for column, index in columns.items()}
        has_unnamed_cells = len(cells) > len(columns)
        if has_unnamed_cells and _count_filled(cells) > _count_filled(record.values()):
            raise _misaligned(line, header, name)
        records[line.number] = record
    return records
