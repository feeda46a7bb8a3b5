"""What a template yields: its own text, which is structure, and holes, which hold data.

Holes are filled only when the whole output is known, because only then is it known what surrounds each.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import BotError
from bot.yaml.dump import SCALAR_TYPES, plain, to_json
from bot.yaml.scalars import Unplaceable, indent_lines, inline_yaml, is_one_line
from bot.yaml.values import Spelled, Tagged

# A hole's `text`: its place in the skeleton. The last two are `to_yaml` of a mapping and of a list.
VALUE, BLOCK_MAPPING, BLOCK_LIST = "\0", "\1", "\2"
MARKS = re.compile("[\0-\2]")
_LOOKS_LIKE_STRUCTURE = re.compile(r":\s|^- |\n")


class Part(Struct, gc=False):
    """Text as it stands in a template, from `line` on. A filter leaves the place empty until its result is printed."""

    text: str
    template: str = ""
    line: int = 0

    def error(self, cause: str, hint: str = "") -> BotError:
        return BotError(cause, self.template, self.line, hint=hint)


class Printed(Part):
    """Structure that an expression gave. All of it belongs to one line of the template."""


class Hole(Part):
    """A value that an expression gave. Its `text` is one mark."""

    value: Any = None
    # The sum of the `indent` filters that it went through.
    indent: int = 0


_PART_TYPES = frozenset({Part, Printed, Hole})


class Literal(str):
    """A string that a template spelled out, as against one from data. Only this may add to template text."""

    __slots__ = ()


class TomlText(str):
    """The result of `to_toml`: structure on a line of its own in a TOML output, and text anywhere else."""

    __slots__ = ()


class Encoded(str):
    """The result of `to_json` or `to_yaml`: this text inside a string, and `value` where it stands alone."""

    value: Any
    write: Callable[[Any], str]
    mark: str

    @classmethod
    def of(cls, value: Any, write: Callable[[Any], str], mark: str = VALUE) -> Self:
        encoded = cls(write(value))
        encoded.value = value
        encoded.write = write
        encoded.mark = mark
        return encoded


class Listed(str):
    """The result of joining with commas: this text, except where it is all that stands between brackets."""

    items: list[Any]
    separator: str

    @classmethod
    def of(cls, text: str, items: list[Any], separator: str) -> Self:
        listed = cls(text)
        listed.items = [item.value if type(item) is Encoded else plain(item) for item in items]
        listed.separator = separator
        return listed

    def in_brackets(self, write: Callable[[Any], str], *, is_alone: bool) -> str:
        """What stands between the brackets of a list, where `write` gives a list with its brackets."""
        if is_alone:
            return write(self.items)[1:-1]
        if self.separator != ",":
            raise Unplaceable(
                "is this one item, or several?", "Put it in quotes, or print one list: `{{ ['a'] + more }}`."
            )
        return write([str.__str__(self)])[1:-1]


class Fragment(str):
    """What a macro or a `set` block gives: text to any filter, and its parts again when it is printed."""

    parts: list[Part]
    # True where filters made it of one value, which `safe` may still vouch for.
    is_one_value = False
    # How far `indent` has moved the lines after the first.
    hanging_indent = 0
    # True where the template spelled the indentation of every line, so that they stay where they are.
    is_placed = False

    @classmethod
    def of(cls, parts: list[Part]) -> Self:
        texts = []
        for part in parts:
            if type(part) is not Hole:
                texts.append(part.text)
            elif type(part.value) is str and "\n" not in part.value:
                texts.append(part.value)
            else:
                # Lenient, since most of these texts are never looked at.
                texts.append(indent_lines(_shown(part.value), part.indent))
        fragment = cls("".join(texts))
        fragment.parts = parts
        return fragment

    def __str__(self) -> str:
        return self

    def __add__(self, other: str) -> str:
        return joined([self, other]) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> str:
        return joined([other, self]) if isinstance(other, str) else NotImplemented

    @property
    def is_structure(self) -> bool:
        return _LOOKS_LIKE_STRUCTURE.search(skeleton_of(self.parts).strip()) is not None


def as_text(value: Any) -> str:
    """A plain value as part of a longer string."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if value is None:
        raise Unplaceable("this value is null, and cannot be part of a string", "Set it, or add `| default('', true)`.")
    if isinstance(value, Tagged):
        hint = "Print it alone, where it keeps its tag, or print `.value` of it."
        raise Unplaceable(f"this value has the tag `{value.tag}`, and cannot be part of a string", hint)
    if isinstance(value, dict | list):
        return to_json(value)
    return value.spelling if isinstance(value, Spelled) else inline_yaml(value)


def _shown(value: Any) -> str:
    """Any plain value as text, for places where its exact meaning does not matter."""
    try:
        return as_text(value)
    except Unplaceable:
        return inline_yaml(value)


def as_comment(value: Any) -> str:
    """A plain value as text that cannot leave its line."""
    text = _shown(value)
    if is_one_line(text):
        return text
    return "".join(character if is_one_line(character) else " " for character in text)


def skeleton_of(parts: Iterable[Part]) -> str:
    """The template text, with a mark for each hole."""
    return "".join([part.text for part in parts])


def count_marks(skeleton: str) -> int:
    return sum(skeleton.count(mark) for mark in (VALUE, BLOCK_MAPPING, BLOCK_LIST) if mark in skeleton)


def _hole_for(value: Any, template: str = "", line: int = 0) -> Hole:
    if type(value) is Encoded:
        return Hole(value.mark, template, line, value)
    if type(value) in (Listed, TomlText):
        return Hole(VALUE, template, line, value)
    return Hole(VALUE, template, line, plain(value))


def parts_of(value: Any) -> list[Part]:
    return value.parts if type(value) is Fragment else [_hole_for(value)]


def hole(value: Any, template: str, line: int) -> Part | list[Part]:
    """What `{{ value }}` yields."""
    if type(value) in SCALAR_TYPES:
        return Hole(VALUE, template, line, value)
    if type(value) is not Fragment:
        return _hole_for(value, template, line)
    return [part if part.line else replace(part, template=template, line=line) for part in value.parts]


def flatten(pieces: Iterable[Any]) -> list[Part]:
    """A template yields parts, lists of parts, and the results of `call` blocks."""
    pieces = list(pieces)
    if _PART_TYPES.issuperset(map(type, pieces)):
        return pieces
    parts: list[Part] = []
    for piece in pieces:
        if isinstance(piece, Part):
            parts.append(piece)
        elif type(piece) is list:
            parts += piece
        elif type(piece) is Fragment:
            parts += piece.parts
        else:
            parts.append(Printed(piece))
    return parts


def joined(values: Sequence[Any]) -> str:
    """The `~` operator. Structure stays structure, and so does white space that a template spelled beside it."""
    fragments = [value for value in values if type(value) is Fragment]
    if not fragments:
        return "".join([value if isinstance(value, str) else as_text(plain(value)) for value in values])
    parts: list[Part] = []
    for value in values:
        if type(value) is Literal and value.isspace():
            parts.append(Printed(value))
        else:
            parts += parts_of(value)
    whole = Fragment.of(parts)
    whole.hanging_indent = max(fragment.hanging_indent for fragment in fragments)
    whole.is_placed = any(fragment.is_placed for fragment in fragments)
    return whole


def plain_text(parts: Iterable[Part]) -> str:
    """An output in which values are printed as they are."""
    return "".join([filled(part, as_text, indent=0) if type(part) is Hole else part.text for part in parts])


def filled(hole: Hole, write: Callable[[Any], str], indent: int | None = None) -> str:
    """A hole's value as `write` gives it. With `indent`, the column at which its surroundings already stand."""
    try:
        text = write(hole.value)
    except Unplaceable as error:
        raise hole.error(str(error), error.hint) from error
    return text if indent is None else indent_lines(text, hole.indent - indent)


def origin(parts: Iterable[Part], offset: int) -> Part:
    """The part at an offset of the skeleton, with the line that the offset is on."""
    found = Part("")
    for part in parts:
        if part.line:
            below = part.text.count("\n", 0, min(offset, len(part.text) - 1)) if type(part) is Part else 0
            found = replace(part, line=part.line + below)
        offset -= len(part.text)
        if offset < 0:
            break
    return found
