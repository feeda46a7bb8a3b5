"""Filling the holes of a JSON output."""

import re
from collections.abc import Iterator
from typing import Any

from bot.data.json_reader import read_json
from bot.errors import BotError
from bot.render.parts import MARKS, VALUE, Encoded, Hole, Listed, Part, as_text, filled, origin
from bot.yaml.dump import to_json
from bot.yaml.scalars import double_quoted

_TOKEN = re.compile(r'(?P<quoted>"(?:[^"\\]|\\[^\0-\2])*+")|(?P<bare>[^\s"{}\[\],:]++)(?=(?P<key>\s*:)?)')
_LINE_BREAK = "\r"


def _alone(value: Any) -> str:
    if type(value) is Encoded:
        return to_json(value.value) if value.mark != VALUE or not value.startswith(("{", "[")) else value
    return to_json(value)


def _in_string(value: Any) -> str:
    return double_quoted(as_text(value))[1:-1]


def _write(token: re.Match[str], holes: Iterator[Hole]) -> str:
    if not MARKS.search(token[0]):
        return token[0]
    if len(token[0]) == 1 and not token["key"]:
        hole = next(holes)
        before = token.string[max(token.start() - 200, 0) : token.start()].rstrip()
        if type(hole.value) is Listed and before.endswith(("[", ",")):
            is_alone = before.endswith("[") and token.string[token.end() : token.end() + 200].lstrip().startswith("]")
            return filled(hole, lambda listed: listed.in_brackets(to_json, is_alone=is_alone))
        # Marked, so that only the skeleton's own line breaks count in an error.
        return filled(hole, _alone, indent=0).replace("\n", _LINE_BREAK)
    return MARKS.sub(lambda _: filled(next(holes), _in_string), token["quoted"] or f'"{token[0]}"')


def fill_json(parts: list[Part], skeleton: str, holes: list[Hole], name: str) -> str:
    if stray := re.search(r"(?<!\\)(?:\\\\)*\\[\0-\2]", skeleton):
        raise origin(parts, stray.end() - 1).error("a backslash cannot stand before a value", "Double it.")
    remaining = iter(holes)
    text = _TOKEN.sub(lambda token: _write(token, remaining), skeleton.replace(_LINE_BREAK, " ")) if holes else skeleton
    try:
        read_json(text, name)
    except BotError as error:
        above = skeleton.split("\n")[: (error.line or 1) - 1]
        place = origin(parts, sum(map(len, above)) + len(above))
        raise place.error(f"{error.cause}, in {name}", error.hint) from None
    return text.replace(_LINE_BREAK, "\n") if holes else text
