"""The names that ax gives things, and what must not share one."""

import hashlib
import re
from collections.abc import Iterable

from bot.errors import BotError
from bot.hosts import SCP_ADDRESS

_LONGEST = 63
_HASH_DIGITS = 8
_OTHER_CHARACTERS = re.compile(r"[^a-z0-9-]+")
_URL = re.compile(r"[\w+.-]+://(?:[^/]*@)?(?P<host>[^/]*?)(?::\d+)?(?P<path>/.*|)", re.DOTALL)
_DISTINCT_HINT = "In a name, ax ignores letter case and takes any punctuation for a hyphen. Change one of the two."


def ax_name(*parts: str) -> str:
    """The consumer's spelling of a name. One that is too long ends in a hash of the whole."""
    name = _OTHER_CHARACTERS.sub("-", "-".join(parts).lower()).strip("-")
    if len(name) <= _LONGEST:
        return name
    start = name[: _LONGEST - _HASH_DIGITS - 1].rstrip("-")
    digest = hashlib.sha1(name.encode(), usedforsecurity=False).hexdigest()
    return f"{start}-{digest[:_HASH_DIGITS]}"


def check_distinct(kind: str, names: Iterable[str], file: str) -> None:
    """Refuses two names that ax would spell alike."""
    seen: dict[str, str] = {}
    for name in names:
        spelling = ax_name(name)
        other = seen.setdefault(spelling, name)
        if other != name:
            raise BotError(f"{kind} {other} and {name} would both be named {spelling}", file, hint=_DISTINCT_HINT)


def repository_key(url: str) -> str:
    """Host and path, without credentials, port, trailing slash or `.git`."""
    key = url
    if address := _URL.fullmatch(url) or SCP_ADDRESS.fullmatch(url):
        key = f"{address['host'].lower()}/{address['path'].lstrip('/')}"
    return key.rstrip("/").removesuffix(".git")
