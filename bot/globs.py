"""The one meaning of a glob: `*` stays within a folder, `**` crosses folders, and both skip dot-files."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

_SPECIAL = re.compile(r"[*?\[]")


def is_glob(pattern: str) -> bool:
    return _SPECIAL.search(pattern) is not None


def escaped(name: str) -> str:
    """A glob that matches only this name."""
    return _SPECIAL.sub(r"[\g<0>]", name)


@cache
def _matcher(patterns: tuple[str, ...], with_dot_files: bool) -> Callable[[str], object]:
    if not patterns:
        return lambda _: False
    # Imported late: most runs have no glob at all.
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.FORCEUNIX
    if with_dot_files:
        flags |= glob.DOTGLOB
    # A backslash is an ordinary character in a config's globs.
    spelled = [posixpath.normpath(pattern).replace("\\", "\\\\") for pattern in patterns]
    expressions, _ = glob.translate(spelled, flags=flags, limit=0)
    return re.compile("|".join(expressions)).fullmatch


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern selects the path, as in a shell."""
    return bool(_matcher(tuple(patterns), False)(path))


def matching(paths: Iterable[str], pattern: str) -> Iterator[str]:
    """The paths that a pattern selects."""
    return filter(_matcher((pattern,), False), paths)


def covers(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern matches the path or a folder that holds it. This is for rules that keep the bot away, so
    here `*` matches dot-files too."""
    with_contents = tuple(spelling for pattern in patterns for spelling in (pattern, f"{pattern}/**"))
    return bool(_matcher(with_contents, True)(path))


@cache
def _folder_patterns(pattern: str) -> tuple[str, ...]:
    parts = posixpath.normpath(pattern).split("/")
    deepest = len(parts) if parts[-1] == "**" else len(parts) - 1
    return tuple("/".join(parts[:depth]) for depth in range(1, deepest + 1))


def to_search(folders: Iterable[str], pattern: str) -> Iterator[str]:
    """The folders that a search for the pattern has to look inside."""
    return filter(_matcher(_folder_patterns(pattern), False), folders)


def fixed_start(pattern: str) -> str:
    """The folder in which every match lies."""
    folders = posixpath.normpath(pattern).split("/")[:-1]
    first_glob = next((index for index, folder in enumerate(folders) if is_glob(folder)), len(folders))
    return "/".join(folders[:first_glob]) or "."


def fixed_part(pattern: str) -> str:
    """The file or folder at or below which every match lies. A `{name}` counts as a wildcard."""
    as_glob = pattern.replace("{", "*")
    return fixed_start(as_glob) if is_glob(as_glob) else pattern
