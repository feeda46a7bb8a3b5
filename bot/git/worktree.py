"""Questions about a working tree and its index."""

import os
import re
from collections.abc import Collection, Iterable

from bot.git.objects import SUBMODULE_MODE, TreeEntry
from bot.git.repository import Repository, literal, nul_split, quoted_lines
from bot.paths import RepoPath

_UNFINISHED_OPERATIONS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
# Past this many, listing the whole index is quicker than matching each path.
_MOST_PATHSPECS = 100
_INDEX_TIMES = re.compile(r"([^\0]+)\0  ctime: \d+:\d+\n  mtime: (\d+):(\d+)\n(?:  .*\n?){3}")
_NANOSECONDS = 10**9


def _paths(output: str) -> list[RepoPath]:
    return [RepoPath(path) for path in nul_split(output)]


def _pathspecs(paths: Collection[RepoPath]) -> list[str]:
    return ["--", *literal(paths)] if len(paths) <= _MOST_PATHSPECS else []


def index_entries(repository: Repository, paths: Collection[RepoPath]) -> dict[RepoPath, list[TreeEntry]]:
    """What the index holds for each of these paths. One that is in conflict has several entries."""
    wanted = set(paths)
    entries: dict[RepoPath, list[TreeEntry]] = {}
    if not wanted:
        return entries
    for line in nul_split(repository.run("ls-files", "--stage", "-z", *_pathspecs(wanted))):
        about, _, path = line.partition("\t")
        mode, blob, _stage = about.split()
        if path in wanted:
            entries.setdefault(RepoPath(path), []).append(TreeEntry(mode, blob))
    return entries


def is_submodule(repository: Repository, path: RepoPath) -> bool:
    return any(entry.mode == SUBMODULE_MODE for entry in index_entries(repository, [path]).get(path, ()))


def blobs_on_disk(repository: Repository, paths: Collection[RepoPath]) -> dict[RepoPath, str]:
    """The id that each file would get if it were added. Hashed, since `status` trusts flags and timestamps."""
    blobs = repository.run("hash-object", "--stdin-paths", stdin=quoted_lines(paths)).split()
    return dict(zip(paths, blobs, strict=True))


def blob_for(repository: Repository, path: RepoPath, content: bytes) -> str:
    """The id that this content would get if it were added at this path."""
    return repository.run("hash-object", "--stdin", f"--path={path}", stdin=content)


def held_by_git(repository: Repository, paths: Collection[RepoPath]) -> set[RepoPath]:
    """The files whose present bytes are in HEAD or the index."""
    staged = index_entries(repository, paths)
    held = set()
    for path, blob in blobs_on_disk(repository, paths).items():
        committed = repository.find_object(f"HEAD:{path}")
        is_committed = committed is not None and committed[0] == blob
        if is_committed or any(entry.id == blob for entry in staged.get(path, ())):
            held.add(path)
    return held


def uncommitted_paths(repository: Repository, below: Iterable[RepoPath] = ()) -> list[RepoPath]:
    """What differs between HEAD and the working tree, untracked files included but not ignored ones."""
    # Not `git diff`, which refreshes the index: `rewritten_paths` needs the times in it.
    options = ("--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty", "-z")
    lines = nul_split(repository.run("status", *options, "--", *literal(below)))
    paths = {RepoPath(line[len("XY ") :]) for line in lines}
    return sorted(path for path in paths if not path.endswith("/"))


def tracked_paths(repository: Repository, prefixes: Iterable[RepoPath]) -> list[RepoPath]:
    """The files of the index that are at or below any of these paths."""
    return _paths(repository.run("ls-files", "-z", "--", *literal(prefixes)))


def rewritten_paths(repository: Repository, paths: Collection[RepoPath]) -> set[RepoPath]:
    """The tracked files that were written since git last saw them, even if with the same bytes."""
    wanted = set(paths)
    rewritten: set[RepoPath] = set()
    if not wanted:
        return rewritten
    listing = repository.run("ls-files", "--debug", "-z", *_pathspecs(wanted))
    for path, seconds, nanoseconds in _INDEX_TIMES.findall(listing):
        if path in wanted and os.path.lexists(repository.path / path):
            modified = os.lstat(repository.path / path).st_mtime_ns
            # A git that is built without nanoseconds records 0 for them.
            precision = 1 if int(nanoseconds) else _NANOSECONDS
            if modified // precision * precision != int(seconds) * _NANOSECONDS + int(nanoseconds):
                rewritten.add(RepoPath(path))
    return rewritten


def is_mid_merge(repository: Repository) -> bool:
    """Whether a merge, cherry-pick or revert is unfinished."""
    return any(repository.commit_of(ref) for ref in _UNFINISHED_OPERATIONS)


def likely_default_branch(repository: Repository) -> str:
    """The branch that `origin` points at, or else a usual one that exists, or else the present one."""
    of_origin = repository.ask("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
    usual = next(filter(repository.commit_of, ("origin/main", "origin/master", "main", "master")), None)
    present = repository.ask("symbolic-ref", "--quiet", "--short", "HEAD")
    return (of_origin or usual or present or "main").removeprefix("origin/")
