"""Scalars that remember how they were typed."""

import math
import re
from typing import Any, NamedTuple, Self


class Spelled:
    """A number that prints as it was typed: `1.10`, `0755`."""

    spelling: str

    @classmethod
    def of(cls, number: float, spelling: str) -> Self:
        value = cls(number)  # type: ignore[call-arg]
        value.spelling = spelling
        return value

    def __repr__(self) -> str:
        return self.spelling

    __str__ = __repr__


class SpelledInt(Spelled, int):
    pass


class SpelledFloat(Spelled, float):
    pass


class Switch(str):
    """An unquoted yes, no, on or off: text that is true or false in a condition."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return self.lower() in ("yes", "on")


class Tagged(NamedTuple):
    """A YAML node with an application's own tag, such as `!Ref`."""

    tag: str
    value: Any


def _casings(word: str) -> tuple[str, str, str]:
    return word, word.title(), word.upper()


_WORDS: dict[str, Any] = {
    "": None,
    "~": None,
    **dict.fromkeys(_casings("null")),
    **dict.fromkeys(_casings("true"), True),
    **dict.fromkeys(_casings("false"), False),
    **{text: Switch(text) for word in ("yes", "no", "on", "off") for text in _casings(word)},
}
_NUMBER = re.compile(
    r"""[-+]?(?:
        (?P<int>0|[1-9](?:_?[0-9]){0,999}|0x[0-9a-fA-F](?:_?[0-9a-fA-F]){0,999}|0o[0-7]{1,999}|0b[01]{1,999})
      | (?P<octal>0[0-7]{1,999})
      | (?P<float>(?:[0-9]+(?:_[0-9]+)*\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)
      | (?P<special>\.(?:inf|Inf|INF|nan|NaN|NAN))
    )""",
    re.VERBOSE,
)


def spelled(number: float, spelling: str) -> float:
    """The number itself where Python prints it the same way, which keeps the common case fast."""
    if repr(number) == spelling:
        return number
    return (SpelledInt if isinstance(number, int) else SpelledFloat).of(number, spelling)


def spelled_float(spelling: str) -> float:
    return spelled(float(spelling), spelling)


def read_scalar(text: str) -> Any:
    """The value of an unquoted YAML scalar. Dates and `22:22` are text."""
    if text in _WORDS:
        return _WORDS[text]
    match = _NUMBER.fullmatch(text)
    if match is None:
        return text
    if match["special"]:
        return spelled(float(text.replace(".", "")), text)
    if match["float"]:
        # A commit id such as 12e3456 only looks like a number.
        return spelled_float(text) if math.isfinite(float(text)) else text
    return spelled(int(text, 8 if match["octal"] else 0), text)
