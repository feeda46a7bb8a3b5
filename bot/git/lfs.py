"""The files of a checkout that are under Git LFS, and downloading many at once."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from bot.git.conversion import LFS, with_lfs
from bot.git.objects import SUBMODULE_MODE
from bot.git.repository import GitError, Repository, literal, nul_joined, nul_split
from bot.git.scratch import KEEPING_POINTERS, with_files_of
from bot.paths import RepoPath, child

_RESTORE = ("restore", "--pathspec-from-file=-", "--pathspec-file-nul")


def paths_under_lfs(checkout: Repository, *options: str) -> list[RepoPath]:
    """The paths with the LFS filter, among those that `git ls-files` lists with these options."""
    listing = checkout.run("ls-files", "-z", *options, "--", f":(attr:filter={LFS})")
    return [RepoPath(path) for path in nul_split(listing)]


def _excluded(checkout: Repository) -> list[RepoPath]:
    """The files that a clone leaves as pointers. Only `.lfsconfig` counts, so that all machines agree."""
    setting = checkout.ask("config", "--file=.lfsconfig", "lfs.fetchexclude")
    if not setting:
        return []
    patterns = [f"--exclude={pattern.strip()}" for pattern in setting.split(",")]
    return paths_under_lfs(checkout, "--cached", "--ignored", *patterns)


@cache
def downloaded_by_a_clone(top: Path) -> list[RepoPath]:
    """The files under Git LFS whose content a plain clone has, in a checkout and in its submodules."""
    if not (top / ".git").exists():
        return []
    checkout = Repository(top)
    paths = set(paths_under_lfs(checkout)).difference(_excluded(checkout))
    for line in nul_split(checkout.run("ls-files", "--stage", "-z")):
        if line.startswith(SUBMODULE_MODE):
            submodule = RepoPath(line.partition("\t")[2])
            paths.update(child(submodule, path) for path in downloaded_by_a_clone(top / submodule))
    return sorted(paths)


def download(source: Repository, folder: Path, paths: Collection[RepoPath]) -> None:
    """Put the content in place of these pointers, in a scratch checkout of `source`. A failure leaves them all."""
    checkout = with_files_of(source, folder)
    downloading = with_lfs(checkout, min(paths))
    pathspecs = nul_joined(literal(paths))
    for path in paths:
        # Git would take the pointer for an up-to-date file.
        (folder / path).unlink()
    try:
        downloading.run(*_RESTORE, stdin=pathspecs)
    except GitError:
        # Other lanes use this folder too. They would take a missing file for one that does not exist.
        checkout.run(*_RESTORE, stdin=pathspecs, env=KEEPING_POINTERS)
        raise
