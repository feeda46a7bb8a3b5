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
    """The one that splits most rows alike. A column of decimal commas loses, since its header has none."""
    scores = {usual: (0, 0)}
    for delimiter in dict.fromkeys(usual + ",;\t|"):
        with suppress(BotError):
            widths = [len(cells) for _, cells in _rows(text, delimiter, name, _SAMPLE_ROWS)]
            scores[delimiter] = max(((n, width) for width, n in Counter(widths).items() if width > 1), default=(0, 0))
    return max(scores, key=scores.__getitem__)


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _without_title(rows: list[Row], name: str) -> list[Row]:
    """Drop the lines of one cell above a wider table."""
    start = next((index for index, (_, cells) in enumerate(rows) if _filled(cells) > 1), 0)
    # A title stands apart: spreadsheets pad it with empty cells, and people write words or leave a gap.
    for line, cells in rows[:start]:
        if len(cells) == 1 and re.fullmatch(r"\w+", cells[0]) and rows[start][0] <= line + start:
            raise BotError(
                f"this line has one cell and line {rows[start][0]} has more: is it a title, or the header?",
                name,
                line,
                hint="Delete a title, or quote the cells of a one-column table.",
            )
    return rows[start:]


def _unpadded(text: str, delimiter: str) -> str:
    """Without the spaces that end a cell, outside quotes."""
    edge = re.escape(delimiter)
    padding = rf'((?<![^{edge}\n]) *"(?:[^"]|"")*+")|(?<! ) +(?![^{edge}\n])'
    return re.sub(padding, r"\1", text) if " " in text else text


def _refuse_total(rows: list[Row], name: str) -> None:
    line, cells = rows[-1]
    if re.fullmatch(r"(grand )?(totals?|sum):?", cells[0], re.IGNORECASE):
        for index, cell in enumerate(cells):
            with suppress(ValueError, IndexError):
                if math.isclose(float(cell), sum(float(other[index] or 0) for _, other in rows[1:-1])):
                    raise BotError("this row is the total of those above it, not data", name, line, hint="Delete it.")


def read_table(text: str, name: str) -> list[dict[str, str]]:
    if declared := re.match(r'"?sep=(.)"?(?=\n)', text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _delimiter(text, "\t" if name.lower().endswith(".tsv") else ",", name)
    rows = _without_title(_rows(_unpadded(text, delimiter), delimiter, name), name)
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
                f"the cells of this row do not line up with the {len(columns)} named columns of line {header_line}",
                name,
                line,
                hint="Name every column, quote a cell that holds the separator, and remove notes around the table.",
            )
        table.append(row)
    return table
