"""The trailers by which the bot's commits say what they are."""

import re
from collections.abc import Mapping

COMMIT_ID = re.compile(r"[0-9a-f]{40,64}")
_PREFIX = "Manifest-Bot-"
_TRAILER = re.compile(rf"^{_PREFIX}(\w+): (.*)$", re.MULTILINE)


def format_trailers(trailers: Mapping[str, str]) -> str:
    return "\n".join(f"{_PREFIX}{name}: {value}" for name, value in trailers.items())


def read_trailers(message: str) -> dict[str, str]:
    """By name, without the prefix. Anyone can write them, so they prove nothing by themselves."""
    return dict(_TRAILER.findall(message))
