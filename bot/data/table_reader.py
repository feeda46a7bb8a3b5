"""CSV and TSV to rows of text, as spreadsheets save them and people type them."""

import csv
import io
import math
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from bot.errors import BotError
from bot.limits import MAX_INPUT_BYTES

Row = tuple[int, list[str]]
_SAMPLE_ROWS = 100
_MOST_TITLE_ROWS = 4
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")

csv.field_size_limit(MAX_INPUT_BYTES)


def _rows(text: str, delimiter: str, name: str, limit: int | None = None) -> list[Row]:
    """The rows that hold anything, each with its last line."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return list(islice(((reader.line_num, cells) for cells in reader if "".join(cells).strip()), limit))
    except csv.Error as error:
        hint = "Close each quote, and double a quote inside a quoted cell."
        raise BotError(f"invalid table: {error}", name, reader.line_num, hint=hint) from None


def _delimiter(text: str, usual: str, name: str) -> str:
    """The one that splits the most rows alike: half of them at least, or all below a title."""
    scores = {usual: (0, 0)}
    for delimiter in dict.fromkeys(usual + ",;\t|"):
        with suppress(BotError):
            widths = Counter(len(cells) for _, cells in _rows(text, delimiter, name, _SAMPLE_ROWS))
            fewest = min(widths.total() / 2, max(widths.total() - _MOST_TITLE_ROWS, 2))
            alike = ((rows, width) for width, rows in widths.items() if width > 1 and rows >= fewest)
            scores[delimiter] = max(alike, default=(0, 0))
    return max(scores, key=scores.__getitem__)


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _without_title(rows: list[Row]) -> list[Row]:
    """Drop a title, where it cannot be a header. In doubt it stays, and the rows that do not line up are an error."""
    start = next((index for index, (_, cells) in enumerate(rows) if _filled(cells) > 1), 0)
    if not 0 < start <= min(_MOST_TITLE_ROWS, len(rows) - 2):
        return rows
    (first_line, (title, *padding)), (header_line, header) = rows[0], rows[start]
    is_header = all(header[: _filled(header)]) and not any(map(_NUMBER.fullmatch, header))
    columns = zip(*(cells for _, cells in rows[start + 1 :]), strict=False)
    is_plainly_a_table = _filled(header) > 2 or any(all(map(_NUMBER.fullmatch, column)) for column in columns)
    stands_apart = header_line > first_line + start or (padding and " " in title)
    return rows[start:] if title and is_header and (stands_apart or is_plainly_a_table) else rows


def _unpadded(text: str, delimiter: str) -> str:
    """Without the spaces that end a cell, outside quotes."""
    edge = re.escape(delimiter)
    padding = rf'((?<![^{edge}\n]) *"(?:[^"]|"")*+")|(?<! ) +(?![^{edge}\n])'
    return re.sub(padding, r"\1", text) if " " in text else text


def _refuse_total(rows: list[Row], name: str) -> None:
    line, cells = rows[-1]
    if len(rows) > 3 and re.fullmatch(r"(grand )?(totals?|sum):?", cells[0], re.IGNORECASE):
        for index, cell in enumerate(cells):
            with suppress(ValueError, IndexError):
                if float(cell) and math.isclose(float(cell), sum(float(other[index] or 0) for _, other in rows[1:-1])):
                    raise BotError("this row is the total of those above it, not data", name, line, hint="Delete it.")


def read_table(text: str, name: str) -> list[dict[str, str]]:
    if declared := re.match(r'"?sep=(.)"?(?=\n)', text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _delimiter(text, "\t" if name.lower().endswith(".tsv") else ",", name)
    rows = _without_title(_rows(_unpadded(text, delimiter), delimiter, name))
    if not rows:
        raise BotError("the table is empty", name, hint="Export it again. A table with no rows still has its header.")
    _refuse_total(rows, name)
    header_line, header = rows[0][0], [cell.strip() for cell in rows[0][1]]
    columns = {column: index for index, column in enumerate(header) if column}
    if len(columns) < _filled(header):
        repeated = next(column for column in columns if header.count(column) > 1)
        raise BotError(f"duplicate column `{repeated}`", name, header_line, hint="Rename one of the two.")
    table, width = [], max(columns.values()) + 1
    for line, cells in rows[1:]:
        row = {column: cells[index] for column, index in columns.items()} if len(cells) >= width else {}
        if not row or (len(cells) > len(columns) and _filled(cells) > _filled(list(row.values()))):
            raise BotError(
                f"the cells of this row do not line up with the header on line {header_line}",
                name,
                line,
                hint="Name every column, quote a cell that holds the separator, and remove a title or notes.",
            )
        table.append(row)
    return table
