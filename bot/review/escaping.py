"""Text from data stays text in Markdown and in commit messages."""

import re
from collections.abc import Iterable

from bot.redact import redact
from bot.text import Code, Line, clipped, visible

# Invisible, and enough to stop a forge from seeing a mention, a reference or a marker.
_JOINER = "\u2060"
_LONGEST_SPAN = 400
# A squash merge copies the body into a commit message, where code spans protect nothing.
_ACTS_ANYWHERE = re.compile(
    r"\b(?:clo(?=s(?:e|es|ed)\b)|fi(?=x(?:e[sd])?\b)|res(?=olve[sd]?\b)|reo(?=pen(?:s|ed)?\b))"
    r"(?=\w+:?\s+(?:[\w.-]+/[\w.-]+)?(?:[#!]\d|gh-\d|https?://))"
    r"|<!(?=--)|\[(?=(?:skip[ -]\w+|\w+ skip|no ci)\])|#(?=#\[)",
    re.IGNORECASE,
)
_ACTS_IN_PROSE = re.compile(
    r"(?<![^\W_])@(?=\w)|[#!](?=\d)|\bgh-(?=\d)|:(?=//|[\w+-]+:)|\bwww(?=\.)|@(?=[\w-]+\.)", re.I
)
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\s*(?:\d+(?=[.)](?:\s|$)))?)([-+#=.):])")


class Markdown(str):
    """Text that is safe to print as it is."""

    __slots__ = ()


def _inert(text: str) -> str:
    return _ACTS_ANYWHERE.sub(rf"\g<0>{_JOINER}", visible(redact(text)))


def _one_line(text: str) -> str:
    return clipped(_inert(text), _LONGEST_SPAN).replace("\n", "\\n")


def plain(line: Line) -> str:
    """For a commit message."""
    return _ACTS_IN_PROSE.sub(rf"\g<0>{_JOINER}", _inert("".join(map(_one_line, line))))


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _span(span: str, in_table: bool) -> str:
    if not isinstance(span, Code):
        return _MARKUP.sub(r"\\\g<0>", plain([span]))
    text = _one_line(span) or " "
    if in_table:
        # Forges disagree on a backslash that stands before an escaped bar.
        text = text.replace("\\|", f"\\{_JOINER}|").replace("|", "\\|")
    pad = " " if text.strip() and {text[0], text[-1]} & {"`", " "} else ""
    return f"{_fence(text, 1)}{pad}{text}{pad}{_fence(text, 1)}"


def inline(value: object, in_table: bool = False) -> Markdown:
    """A line, a span, or anything else as prose."""
    if isinstance(value, Markdown):
        return value
    spans = value if isinstance(value, list | tuple) else [value if isinstance(value, str) else str(value)]
    return Markdown(_BLOCK_START.sub(r"\1\\\2", "".join(_span(span, in_table) for span in spans)))


def fenced(lines: Iterable[str], language: str = "") -> Markdown:
    text = _inert("\n".join(lines))
    return Markdown(f"{_fence(text, 3)}{language}\n{text}\n{_fence(text, 3)}")
