"""Git's trees and blobs, read and named without a checkout."""

import hashlib
import os
import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from bot.git.repository import Repository
from bot.paths import RepoPath

FILE_MODE = "100644"
EXECUTABLE_MODE = "100755"
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
FOLDER_MODE = "40000"
ABSENT_MODE = "000000"
_SHA1_DIGITS = 40


class TreeEntry(NamedTuple):
    """One line of a git tree."""

    mode: str
    id: str


def object_format(some_id: str) -> str:
    """The hash function of the repository that an id comes from."""
    return "sha1" if len(some_id) == _SHA1_DIGITS else "sha256"


def is_absent(object_id: str) -> bool:
    """Whether an id is the zeros by which git says that a side of a change has no file."""
    return not object_id.strip("0")


def blob_id(content: bytes, hash_name: str) -> str:
    return hashlib.new(hash_name, b"blob %d\0" % len(content) + content).hexdigest()


def read_tree(repository: Repository, tree: str) -> dict[str, TreeEntry]:
    """The entries of one tree object, by name."""
    entry = re.compile(rb"0?(\d+) ([^\0]+)\0(.{%d})" % (len(tree) // 2), re.DOTALL)
    found = entry.findall(repository.read_object(tree))
    return {os.fsdecode(name): TreeEntry(mode.decode(), raw_id.hex()) for mode, name, raw_id in found}


# A run makes several trees of one commit, as where the checkout is at the base.
@lru_cache(maxsize=4)
def list_paths(repository: Repository, commit: str) -> bytes:
    """Every path of a commit, each ended by NUL. It stays one string, which is quick to search."""
    return repository.run_bytes("ls-tree", "-r", "--full-tree", "--name-only", "-z", commit)


def paths_ending_in(listing: bytes, endings: Collection[str]) -> list[RepoPath]:
    """A search of what `list_paths` returned."""
    alternatives = b"|".join(re.escape(os.fsencode(ending)) for ending in endings)
    paths = []
    for match in re.finditer(rb"(?:%s)\0" % alternatives, listing):
        start = listing.rfind(b"\0", 0, match.start()) + 1
        paths.append(RepoPath(os.fsdecode(listing[start : match.end() - 1])))
    return paths


def submodule_commits(repository: Repository, commit: str) -> dict[RepoPath, str]:
    """The commit that is recorded for each submodule."""
    listing = repository.run("ls-tree", "-r", "-d", "--full-tree", "-z", commit)
    found = re.findall(rf"(?:^|(?<=\0)){SUBMODULE_MODE} commit (\w+)\t([^\0]+)", listing)
    return {RepoPath(path): recorded for recorded, path in found}
