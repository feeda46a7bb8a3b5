"""Sentences that any writer can show: prose and code spans, none of it markup."""

import re
from collections.abc import Iterable, Sequence


class Code(str):
    """A name or value, to be shown as it is."""

    __slots__ = ()


Line = Sequence[str]


def counted(count: int, noun: str) -> str:
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|ch|sh)$", r"\1e", noun)) + "s"
    return f"{count:,} {noun if count == 1 else plural}"


def tally(counts: Iterable[tuple[int, str]], noun: str) -> str:
    """Such as "2 files added, 1 changed"."""
    some = [(count, verb) for count, verb in counts if count]
    return ", ".join(f"{f'{n:,}' if index else counted(n, noun)} {verb}" for index, (n, verb) in enumerate(some))


def listed(names: Sequence[str], most: int = 5) -> Line:
    spans = [span for name in names[:most] for span in (", ", Code(name))][1:]
    return [*spans, f" and {len(names) - most:,} more"] if len(names) > most else spans


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… ({len(text) - most:,} more characters)"


def short_digests(text: str) -> str:
    return re.sub(r"(?<=sha256:[0-9a-f]{12})[0-9a-f]{52}", "…", text)


def visible(text: str) -> str:
    """Control and direction characters spelled out, so that they cannot hide or rearrange what a person reads."""
    hidden = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
    return re.sub(hidden, lambda match: ascii(match[0])[1:-1], text)
