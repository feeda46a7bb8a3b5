"""Paths inside a repository."""

import posixpath
import unicodedata
from collections.abc import Iterator
from typing import NewType

# A normalised POSIX path from the top of the repository. A path as a config spells it is a plain `str`, and a "name".
RepoPath = NewType("RepoPath", str)

TOP = RepoPath(".")
_IGNORED_BY_HFS = dict.fromkeys([*range(0x200C, 0x2010), *range(0x202A, 0x202F), *range(0x206A, 0x2070), 0xFEFF])


def joined(folder: RepoPath, name: str) -> RepoPath:
    """The path that `name` means in `folder`. It may lie outside the repository: see `is_outside`."""
    return RepoPath(posixpath.normpath(posixpath.join(folder, name)))


def child(folder: RepoPath, name: str) -> RepoPath:
    """Like `joined`, and quicker, for a name that is normalised and has no `..`."""
    return RepoPath(name if folder == TOP else f"{folder}/{name}")


def parent(path: RepoPath) -> RepoPath:
    return RepoPath(path.rpartition("/")[0] or TOP)


def leaf(path: RepoPath) -> str:
    return path.rpartition("/")[2]


def folders_above(path: RepoPath) -> Iterator[RepoPath]:
    """The folders that hold a path, nearest first, without the top."""
    while (path := parent(path)) != TOP:
        yield path


def is_outside(path: RepoPath) -> bool:
    return path == ".." or path.startswith(("../", "/"))


def is_within(path: str, folder: str) -> bool:
    """Whether a folder holds a path. Both are normalised, and start from the same place."""
    prefix = "" if folder == TOP else f"{folder}/"
    return path.startswith(prefix) and not path.startswith("../", len(prefix))


def name_from(folder: RepoPath, path: RepoPath) -> str:
    """How a config in `folder` spells `path`."""
    if folder == TOP:
        return path
    if is_within(path, folder):
        return path[len(folder) + 1 :]
    return posixpath.relpath(f"/{path}", f"/{folder}")


def folded(path: str) -> str:
    """A spelling that is equal for paths that macOS or Windows take for one file."""
    if path.isascii():
        return path.lower()
    return unicodedata.normalize("NFC", path).translate(_IGNORED_BY_HFS).casefold()
