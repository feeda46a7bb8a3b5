"""Indenting parts, and marking those that are printed at an indented place."""

from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from bot.render.cues import Cue, InsetEnd, InsetStart, has_cues
from bot.render.parts import Fragment, Hole, Part, Printed, hole
from bot.yaml.scalars import indent_lines


@lru_cache(maxsize=1 << 10)
def _indented_text(text: str, next_character: str, width: int, blank: bool) -> str:
    """The character after the text says whether a line that starts at its end is empty."""
    if blank:
        return text.replace("\n", "\n" + " " * width)
    return indent_lines(text + next_character, width)[:-1]


def indented(parts: list[Part], width: int, *, first: bool = False, blank: bool = False) -> list[Part]:
    """Template text is indented now. A hole only notes the width: where it lands decides what that means."""
    moved: list[Part] = []
    next_character = "\n"
    for part in reversed(parts):
        text = part.text
        if type(part) is Hole:
            part = Hole(text, part.template, part.line, part.value, part.indent + width)
        elif "\n" in text:
            part = type(part)(_indented_text(text, next_character, width, blank), part.template, part.line)
        elif not text and isinstance(part, Cue):
            part = replace(part, indent=part.indent + width)
        moved.append(part)
        if text:
            next_character = text[0]
    if first:
        moved.append(Printed(" " * width))
    moved.reverse()
    return moved


def indented_hole(value: Any, template: str, line: int, column: int) -> Part | list[Part]:
    """What `{{ value }}` yields where only indentation or the dashes of a list stand before it."""
    printed = hole(value, template, line)
    if type(value) is not Fragment or value.is_placed or not isinstance(printed, list):
        return printed
    if not has_cues(printed) and (value.hanging_indent == column or "\n" not in value):
        return printed
    return [InsetStart("", template, line, value.hanging_indent), *printed, InsetEnd("", template, line)]
