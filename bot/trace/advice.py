"""The answer to a hand edit. It stands apart from the trace, which a review with no hand edit does not import."""

from typing import NamedTuple

from bot.text import Code, Line


class Advice(NamedTuple):
    """Where to make the change that was made by hand on a `line` of a generated file."""

    line: int
    words: Line


def with_backticks(line: Line) -> str:
    """For a message, which has no colours."""
    return "".join(f"`{span}`" if isinstance(span, Code) else span for span in line)
