"""TOML to values, as typed."""

import re
import tomllib
from datetime import date, time
from typing import Any

from bot.encoding import typing_hint
from bot.errors import BotError
from bot.limits import check_depth, too_deep
from bot.yaml.values import foreign_float, foreign_number

# tomllib forgets how these were typed. tomlkit remembers, but is too slow to read every file.
_ODD_INTEGER = re.compile(r"[=\[,\n][ \t]*(?:\+\d|0[xob]|-?\d+_\d)")


def _has_dates(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_has_dates, value.values()))
    if isinstance(value, list):
        return any(map(_has_dates, value))
    return isinstance(value, date | time)


def _as_typed(item: Any) -> Any:
    """The value of one of tomlkit's items. Dates and times are text."""
    if isinstance(item, dict):
        return {key: _as_typed(value) for key, value in item.items()}
    if isinstance(item, list):
        return [_as_typed(value) for value in item]
    if isinstance(item, date | time):
        return item.as_string()  # type: ignore[union-attr]
    if isinstance(item, bool):
        return item
    value = item.unwrap()
    if type(value) in (int, float):
        return foreign_number(value, item.as_string())
    return value


def read_toml(text: str, name: str) -> Any:
    try:
        value = tomllib.loads(text, parse_float=foreign_float)
        check_depth(value, name)
        if _ODD_INTEGER.search(text) or _has_dates(value):
            import tomlkit

            return _as_typed(tomlkit.parse(text))
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = int(place[1]) if place else text.rstrip().count("\n") + 1
        cause = str(error).replace("Cannot overwrite a value", "duplicate key")
        raise BotError(f"invalid TOML: {cause}", name, line, hint=typing_hint(text, line)) from error
    except RecursionError as error:
        raise too_deep(name) from error
    return value
