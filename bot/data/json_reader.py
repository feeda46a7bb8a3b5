"""JSON and JSON Lines to values, as typed and with no duplicate key."""

import json
import re
from typing import Any, NoReturn

from bot.encoding import typing_hint
from bot.errors import BotError
from bot.limits import MAX_DEPTH, check_depth, too_deep
from bot.yaml.reader import read_yaml
from bot.yaml.values import spelled_float


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        raise KeyError(next(key for key, _ in pairs if key in seen or seen.add(key)))  # type: ignore[func-returns-value]
    return found


def _constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


_DECODERS = {
    as_typed: json.JSONDecoder(object_pairs_hook=_mapping, parse_float=read_float, parse_constant=_constant)
    for as_typed, read_float in ((True, spelled_float), (False, float))
}


def read_json(text: str, name: str, line: int | None = None, *, as_typed: bool = True) -> Any:
    """`line` is where the text stands in its file, when it is only one line of it."""
    if not text.strip():
        raise BotError("invalid JSON: it is empty", name, line)
    try:
        value = _DECODERS[as_typed].decode(text)
    except json.JSONDecodeError as error:
        cause = f"invalid JSON: {error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at column {error.colno}"
        hint = typing_hint(text, error.lineno) or "JSON takes double quotes, and no comments or trailing commas."
        raise BotError(cause, name, line or error.lineno, hint=hint) from None
    except KeyError as error:
        if line is None:
            # That reader knows both lines, and takes all JSON but escaped surrogates.
            read_yaml(re.sub(r"\\u[dD]", "u", text), name)
        raise BotError(f"duplicate key `{error.args[0]}`", name, line, hint="Keep one of the two.") from None
    except ValueError as error:
        raise BotError(f"invalid JSON: {error}", name, line) from None
    except RecursionError:
        raise too_deep(name, line) from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        check_depth(value, name, line)
    return value


def read_json_lines(text: str, name: str, *, as_typed: bool = True) -> dict[int, Any]:
    """Line number to value. Blank lines are skipped."""
    return {
        number: read_json(line, name, number, as_typed=as_typed)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip()
    }
