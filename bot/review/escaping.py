"""Text from data stays text in Markdown and in commit messages."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from bot.redact import redact
from bot.text import Code, Line, Link, clipped, visible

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
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(shortest, longest_run + 1)


def _code(text: str, in_table: bool) -> str:
    if in_table:
        # Forges disagree on a backslash that stands before an escaped bar.
        text = text.replace("\\|", f"\\{_JOINER}|").replace("|", "\\|")
    needs_padding = text.strip() and (text[0] in "` " or text[-1] in "` ")
    padded = f" {text} " if needs_padding else text
    fence = _fence(text, 1)
    return f"{fence}{padded}{fence}"


def _breakable(text: str, width: int) -> list[str]:
    """Parts in which no word is wider than `width`. A browser widens a table rather than break a word."""
    too_wide = re.compile(rf"(?:[^\s-]|-(?![A-Za-z])){{{width + 1}}}")
    parts = []
    while word := too_wide.search(text):
        cut = word.start() + (max(word[0].rfind(sign, width // 3, width) for sign in "./:,=@_") + 1 or width)
        parts.append(text[:cut])
        text = text[cut:]
    return [*parts, text]


def _span(span: str, cell_width: int | None) -> str:
    if isinstance(span, Code):
        text = _one_line(span) or " "
        if cell_width is None:
            return _code(text, in_table=False)
        return "<wbr>".join(_code(part, in_table=True) for part in _breakable(text, cell_width))
    text = _MARKUP.sub(r"\\\g<0>", plain([span]))
    if isinstance(span, Link) and span.url.startswith(("https://", "http://")):
        return f"[{text}]({quote(span.url, safe=':/+')})"
    return text


def inline(value: object, cell_width: int | None = None) -> Markdown:
    """A line, a span, or anything else as prose. In a table, `cell_width` is the widest word that its column takes."""
    if isinstance(value, Markdown):
        return value
    if not isinstance(value, list | tuple | str):
        value = str(value)
    spans = [value] if isinstance(value, str) else value
    text = "".join(_span(span, cell_width) for span in spans if span or isinstance(span, Code))
    return Markdown(_BLOCK_START.sub(r"\1\\\2", text))


def fenced(lines: Iterable[str], language: str = "") -> Markdown:
    text = _inert("\n".join(lines))
    fence = _fence(text, 3)
    return Markdown(f"{fence}{language}\n{text}\n{fence}")
