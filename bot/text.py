"""Sentences that any writer can show: prose, code spans and links, none of it markup."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Self


class Code(str):
    """A name or value, to be shown as it is."""

    __slots__ = ()


class Link(str):
    """Words that lead to a web address."""

    url: str

    @classmethod
    def to(cls, url: str, words: str) -> Self:
        link = cls(words)
        link.url = url
        return link


# The spans of one sentence.
Line = Sequence[str]

_HIDDEN_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plural(noun: str) -> str:
    if re.search("(?:s|x|ch|sh)$", noun):
        return f"{noun}es"
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def tally(counts: Iterable[tuple[int, str]], noun: str) -> str:
    """Such as "2 files added, 1 changed"."""
    parts: list[str] = []
    for count, verb in counts:
        if count:
            amount = f"{count:,}" if parts else counted(count, noun)
            parts.append(f"{amount} {verb}")
    return ", ".join(parts)


def joined(lines: Iterable[Line], separator: str) -> Line:
    spans = [span for line in lines for span in (separator, *line)]
    return spans[1:]


def listed(names: Sequence[str], most: int = 5) -> Line:
    """Such as "`a`, `b` and 3 more"."""
    spans = joined(([Code(name)] for name in names[:most]), ", ")
    if len(names) > most:
        return [*spans, f" and {len(names) - most:,} more"]
    return spans


def rewritten(line: Line, rewrite: Callable[[str], str]) -> Line:
    """The line with each span's text rewritten. A span stays of its kind, but a link that changes becomes prose."""
    spans = []
    for span in line:
        text = rewrite(span)
        if text == span:
            spans.append(span)
        else:
            spans.append(Code(text) if isinstance(span, Code) else text)
    return spans


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… ({len(text) - most:,} more characters)"


def short_digests(text: str) -> str:
    return re.sub(r"(?<=sha256:[0-9a-f]{12})[0-9a-f]{52}", "…", text)


def visible(text: str) -> str:
    """Control and direction characters spelled out, so that they cannot hide or rearrange what a person reads."""
    return _HIDDEN_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)
