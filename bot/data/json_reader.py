"""JSON and JSON Lines to values, as typed and with no duplicate key."""

import json
import re
from collections import Counter
from typing import Any, NoReturn

from bot.encoding import typing_hint
from bot.errors import BotError
from bot.limits import MAX_DEPTH, check_depth, too_deep
from bot.yaml.reader import read_yaml
from bot.yaml.values import foreign_float


class _DuplicateKey(Exception):
    """Its argument is the key."""


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        raise _DuplicateKey(next(key for key, count in counts.items() if count > 1))
    return found


def _constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


_AS_TYPED = json.JSONDecoder(object_pairs_hook=_mapping, parse_float=foreign_float, parse_constant=_constant)
_ORDINARY = json.JSONDecoder(object_pairs_hook=_mapping, parse_constant=_constant)


def read_json(text: str, name: str, line: int | None = None, *, as_typed: bool = True) -> Any:
    """`line` is where the text stands in its file, when it is only one line of it."""
    if not text.strip():
        raise BotError("invalid JSON: it is empty", name, line)
    decoder = _AS_TYPED if as_typed else _ORDINARY
    try:
        value = decoder.decode(text)
    except json.JSONDecodeError as error:
        problem = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        cause = f"invalid JSON: {problem} at column {error.colno}"
        hint = typing_hint(text, error.lineno) or "JSON takes double quotes, and no comments or trailing commas."
        raise BotError(cause, name, line or error.lineno, hint=hint) from error
    except _DuplicateKey as error:
        if line is None:
            # That reader knows both lines, and takes all JSON but escaped surrogates.
            read_yaml(re.sub(r"\\u[dD]", "u", text), name)
        raise BotError(f"duplicate key `{error.args[0]}`", name, line, hint="Keep one of the two.") from error
    except ValueError as error:
        raise BotError(f"invalid JSON: {error}", name, line) from error
    except RecursionError as error:
        raise too_deep(name, line) from error
    if text.count("[") + text.count("{") > MAX_DEPTH:
        check_depth(value, name, line)
    return value


def read_json_lines(text: str, name: str, *, as_typed: bool = True) -> dict[int, Any]:
    """Line number to value. Blank lines are skipped."""
    values = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            values[number] = read_json(line, name, number, as_typed=as_typed)
    return values
