"""The names that ax gives things, and what must not share one."""

import re
from collections.abc import Iterable

from bot.errors import BotError

_LONGEST = 63
_OTHER_CHARACTERS = re.compile(r"[^a-z0-9-]+")


def ax_name(*parts: str) -> str:
    return _OTHER_CHARACTERS.sub("-", "-".join(parts).lower()).strip("-")[:_LONGEST]


def may_be_cut(run: str, case: str) -> bool:
    """Whether the name of one of a case's entries, or of the loop's, may pass the limit."""
    return len(run) + max(len(f"-{case}-remember".lower()), len("-memory-snapshot")) > _LONGEST


def check_distinct(kind: str, names: Iterable[tuple[str, ...]], file: str) -> None:
    seen: dict[str, tuple[str, ...]] = {}
    for parts in names:
        if (other := seen.setdefault(name := ax_name(*parts), parts)) != parts:
            cause = f"{kind} {'-'.join(other)} and {'-'.join(parts)} would both be named {name}"
            raise BotError(
                cause, file, hint=f"Names are lower-cased and cut to {_LONGEST} characters: shorten or change an id."
            )


def repository_key(url: str) -> str:
    """Host and path, without credentials, port, trailing slash or `.git`."""
    address = re.fullmatch(r"[\w+.-]+://(?:[^/]*@)?([^/]*?)(?::\d+)?(/.*)?", url, re.DOTALL)
    address = address or re.fullmatch(r"(?:[^/]*@)?([^/:]+):(.*)", url, re.DOTALL)
    key = f"{address[1].lower()}/{(address[2] or '').lstrip('/')}" if address else url
    return key.rstrip("/").removesuffix(".git")
