"""The figures in a verdict that moved, rounded for a reader."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from bot.ledger.state import is_number, same_value
from bot.yaml.paths import label_of

_FEWEST_DIGITS = 3
# Two numbers that agree in this many digits differ only by the error of floating point.
_MOST_DIGITS = 12
_FEWEST_DECIMALS = 2
_ABSENT = "none"


class Figure(NamedTuple):
    name: str
    before: str
    after: str


class FigureTable(NamedTuple):
    # The name of a nested figure. It is empty for the table of the plain ones.
    title: str
    rows: list[Figure]


def _rounded(value: Any, digits: int) -> str:
    if value is None:
        return _ABSENT
    if not isinstance(value, float) or not math.isfinite(value):
        return label_of(value)
    if value == 0:
        return "0"
    leading_place = math.floor(math.log10(abs(value)))
    decimals = max(digits - 1 - leading_place, _FEWEST_DECIMALS)
    return f"{float(value):.{decimals}f}".rstrip("0").removesuffix(".")


def _moved(name: str, before: Any, after: Any) -> Iterator[Figure]:
    """A mapping gives a figure for each value in it, at any depth."""
    if _is_nested(before, after):
        old = before or {}
        new = after or {}
        for key in old | new:
            yield from _moved(f"{name}.{key}" if name else key, old.get(key), new.get(key))
    elif is_number(before) and is_number(after):
        # With as few digits as tell the two apart.
        for digits in range(_FEWEST_DIGITS, _MOST_DIGITS + 1):
            figure = Figure(name, _rounded(before, digits), _rounded(after, digits))
            if figure.before != figure.after:
                yield figure
                break
    elif not same_value(before, after):
        yield Figure(name, _rounded(before, _FEWEST_DIGITS), _rounded(after, _FEWEST_DIGITS))


def _is_nested(before: Any, after: Any) -> bool:
    present = [side for side in (before, after) if side is not None]
    return bool(present) and all(isinstance(side, dict) for side in present)


def figure_tables(outcome: Mapping[str, Any]) -> list[FigureTable]:
    """From each pair of `NAME_before` and `NAME_after`. The plain figures come first."""
    plain = FigureTable("", [])
    tables = [plain]
    for key, before in outcome.items():
        name = key.removesuffix("_before")
        if name == key or f"{name}_after" not in outcome:
            continue
        after = outcome[f"{name}_after"]
        if _is_nested(before, after):
            tables.append(FigureTable(name, list(_moved("", before, after))))
        else:
            plain.rows.extend(_moved(name, before, after))
    return [table for table in tables if table.rows]
