"""The trailers by which the bot's commits say what they are."""

import re
from collections.abc import Mapping

from bot.git.repository import Repository

COMMIT_ID = re.compile(r"[0-9a-f]{40,64}")
_PREFIX = "Manifest-Bot-"
_TRAILER = re.compile(rf"^{_PREFIX}(\w+): (.*)$", re.MULTILINE)


def format_trailers(trailers: Mapping[str, str]) -> str:
    return "\n".join(f"{_PREFIX}{name}: {value}" for name, value in trailers.items())


def read_trailers(message: str) -> dict[str, str]:
    """By name, without the prefix. Anyone can write them, so they prove nothing by themselves."""
    return dict(_TRAILER.findall(message))


def trailers_delivered_by(repository: Repository, commit: str) -> dict[str, str]:
    """Those of a commit on the base or, where it is a merge, of the commit that it merges."""
    raw = repository.read_commit(commit)
    trailers = read_trailers(raw.message)
    if not trailers and len(raw.parents) == 2 and repository.has_commit(raw.parents[1]):
        return read_trailers(repository.read_commit(raw.parents[1]).message)
    return trailers
