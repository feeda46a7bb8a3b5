"""Matching a path against a glob, for files that need not exist."""

import fnmatch
import posixpath
from collections.abc import Iterable, Sequence


def is_glob(pattern: str) -> bool:
    return any(character in pattern for character in "*?[")


def _match(names: Sequence[str], patterns: Sequence[str]) -> bool:
    if not patterns or not names:
        return not patterns and not names
    if patterns[0] == "**":
        return _match(names, patterns[1:]) or len(patterns) == 1 or _match(names[1:], patterns)
    return fnmatch.fnmatchcase(names[0], patterns[0]) and _match(names[1:], patterns[1:])


def matches(path: str, patterns: Iterable[str]) -> bool:
    """`*` stays within a folder and `**` crosses folders."""
    names = path.split("/")
    return any(_match(names, posixpath.normpath(pattern).split("/")) for pattern in patterns)


def covers(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern matches the path, or a folder that holds it."""
    return any(matches(path, (pattern, f"{pattern}/**")) for pattern in patterns)


def is_within(path: str, folder: str) -> bool:
    """Both are normalised and relative to one place."""
    prefix = "" if folder == "." else f"{folder}/"
    return path.startswith(prefix) and not path.startswith("../", len(prefix))
