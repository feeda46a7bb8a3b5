"""The plan: the changes between two trees, which a command then writes, shows or commits."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from bot.paths import RepoPath, name_from
from bot.text import tally
from bot.trees.tree import Tree

# Why a file's old content is not the bot's own: the lock lists other bytes for it, or does not list it.
# `generated` is an unlisted file whose header says that some command wrote it.
# `pointer` is a file under Git LFS whose content the checkout did not download.
Foreign = Literal["edited", "unlisted", "generated", "pointer"]
ChangeKind = Literal["output", "repin", "lock", "carried"]


class Change(Struct, frozen=True, kw_only=True):
    """One file that differs. None stands for a file that does not exist."""

    path: RepoPath
    old: bytes | None
    new: bytes | None
    kind: ChangeKind = "output"
    executable: bool = False
    mode_changes: bool = False
    # The target that produces the file, or did.
    target: str | None = None
    foreign: Foreign | None = None
    # Whether git stores the file through a filter, such as git-crypt. Its content must then not be shown.
    is_filtered: bool = False


class Plan(Struct, frozen=True):
    before: Tree
    after: Tree
    # Sorted by path.
    changes: list[Change]


def file_lists(changes: Sequence[Change], folder: RepoPath) -> dict[str, list[str]]:
    """The `files` key of `--json`, in which paths are relative to the config's folder."""
    lists: dict[str, list[str]] = {"added": [], "changed": [], "removed": []}
    for change in changes:
        lists[_verb(change)].append(name_from(folder, change.path))
    return lists


def _verb(change: Change) -> str:
    if change.old is None:
        return "added"
    if change.new is None:
        return "removed"
    return "changed"


def count_files(changes: Sequence[Change]) -> str:
    """Such as "2 files added, 1 changed"."""
    verbs = [_verb(change) for change in changes]
    return tally([(verbs.count(verb), verb) for verb in ("added", "changed", "removed")], "file")
