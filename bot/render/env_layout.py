"""Filling the holes of a `.env` output.

Its readers disagree: kustomize and `docker run` know no quotes, while Compose, dotenv and shells do. So the template's
quoting stays as it is, and a value that any of them could take for more than one is refused.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from bot.render.parts import MARKS, Encoded, Hole, as_comment, as_text, filled
from bot.yaml.scalars import Unplaceable, is_one_line

_TOKEN = re.compile(
    r"""(?P<comment>(?<!\S)\#.*)
      | =[ \t]*(?P<double>"(?:[^"\\]|\\[\s\S])*+")
      | =[ \t]*(?P<single>'[^']*+')
      | =(?P<bare>(?:(?![ \t]\#).)*+)
      | (?P<key>[\0-\2])""",
    re.VERBOSE,
)
_KEY = re.compile(r"[\w.-]*")
_QUOTES = ('"', "'", "`")


def _one_line(value: Any) -> str:
    text = as_text(value)
    if not is_one_line(text):
        hint = "Encode it, such as with `| b64encode`. For lines that you trust, use `| safe`."
        raise Unplaceable("a value in a .env file cannot hold a line break or a control character", hint)
    return text


def _in_key(value: Any) -> str:
    text = as_text(value)
    if not _KEY.fullmatch(text):
        raise Unplaceable("this value cannot be the name of a variable", "For a line that you trust, use `| safe`.")
    return text


def _in_double_quotes(value: Any) -> str:
    return _one_line(value).replace("\\", "\\\\").replace('"', '\\"')


def _in_single_quotes(value: Any) -> str:
    text = _one_line(value)
    if "'" in text or text.endswith("\\"):
        raise Unplaceable("this value would end its single quotes, or escape them", "Use double quotes.")
    return text


def _unquoted(value: Any) -> str:
    text = _one_line(value)
    # `quote` and `to_json` have quoted it already.
    if type(value) is Encoded:
        return text
    opens_quotes = text.lstrip().startswith(_QUOTES) or any(text.count(quote) % 2 for quote in _QUOTES)
    if opens_quotes or re.search(r"\s#|\\$", text):
        raise Unplaceable("this value has a quote, `#` or backslash that readers act on", "Put it in double quotes.")
    return text


_WRITERS: dict[str | None, Callable[[Any], str]] = {
    "comment": as_comment,
    "double": _in_double_quotes,
    "single": _in_single_quotes,
    "bare": _unquoted,
    "key": _in_key,
}


def _write(token: re.Match[str], holes: Iterator[Hole]) -> str:
    write = _WRITERS[token.lastgroup]
    return MARKS.sub(lambda _: filled(next(holes), write), token[0])


def fill_env(skeleton: str, holes: list[Hole]) -> str:
    remaining = iter(holes)
    return _TOKEN.sub(lambda token: _write(token, remaining), skeleton)
