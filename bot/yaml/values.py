"""Scalars that remember how they were typed."""

import math
import re
from typing import Any, NamedTuple, Self


class Spelled:
    """A number that prints as it was typed: `1.10`, `0755`."""

    spelling: str
    # How YAML writes it. That differs only for a number from JSON or TOML whose spelling YAML would take for text.
    yaml_spelling: str

    @classmethod
    def of(cls, number: float, spelling: str, yaml_spelling: str | None = None) -> Self:
        value = cls(number)  # type: ignore[call-arg]
        value.spelling = spelling
        value.yaml_spelling = yaml_spelling or spelling
        return value

    def __repr__(self) -> str:
        return self.spelling

    __str__ = __repr__


class SpelledInt(Spelled, int):
    """A whole number that prints as it was typed."""


class SpelledFloat(Spelled, float):
    """A fraction that prints as it was typed."""


class Switch(str):
    """An unquoted yes, no, on or off: text that is true or false in a condition."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return self.lower() in ("yes", "on")

    @property
    def is_boolean(self) -> bool:
        """Whether it is written as a boolean. In capitals it is more likely a code, such as Norway's."""
        return not self.isupper()


class Blank(str):
    """The empty text after a tag that has no value, such as `!GetAZs`."""

    __slots__ = ()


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
_NUMBER_IN_EVERY_YAML = re.compile(r"[-+]?(?:0|[1-9][0-9]*)(?:\.[0-9]+(?:[eE][-+][0-9]+)?)?|0x[0-9a-fA-F]+")


def spelled(number: float, spelling: str, yaml_spelling: str | None = None) -> float:
    """The number itself where Python prints it the same way, which keeps the common case fast."""
    if yaml_spelling is None and repr(number) == spelling:
        return number
    kind = SpelledInt if isinstance(number, int) else SpelledFloat
    return kind.of(number, spelling, yaml_spelling)


def yaml_number(number: float) -> str:
    """A spelling that YAML 1.1 and YAML 1.2 both read as this number."""
    if isinstance(number, int):
        return int.__repr__(number)
    text = float.__repr__(number)
    if not math.isfinite(number):
        return text.replace("inf", ".inf").replace("nan", ".nan")
    # YAML 1.1 reads 1e-05 as text.
    return text if "." in text else text.replace("e", ".0e")


def foreign_number(number: float, spelling: str) -> float:
    """A number from JSON or TOML, which have spellings that YAML lacks."""
    if _NUMBER_IN_EVERY_YAML.fullmatch(spelling):
        return spelled(number, spelling)
    return spelled(number, spelling, yaml_number(number))


def foreign_float(spelling: str) -> float:
    return foreign_number(float(spelling), spelling)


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
        number = float(text)
        # A commit id such as 12e3456 only looks like a number.
        return spelled(number, text) if math.isfinite(number) else text
    base = 8 if match["octal"] else 0
    return spelled(int(text, base), text)
