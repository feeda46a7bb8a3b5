"""Throwaway repositories, so that a run leaves the user's own as it was."""

import os
import re
import shutil
from pathlib import Path

from bot.git.objects import object_format
from bot.git.repository import Repository, nul_joined, nul_split
from bot.paths import RepoPath
from bot.scratch import scratch_folder

# The user's settings that would make a checkout depend on the machine, or reach into their own working tree.
_NEUTRAL = {
    "core.autocrlf": "false",
    "core.safecrlf": "false",
    "core.attributesFile": os.devnull,
    "core.excludesFile": os.devnull,
    "core.fileMode": "true",
    "core.symlinks": "true",
    "core.fsmonitor": "false",
    "core.splitIndex": "false",
    "core.sparseCheckout": "false",
    "core.hooksPath": os.devnull,
    "submodule.recurse": "false",
}
KEEPING_POINTERS = {"GIT_LFS_SKIP_SMUDGE": "1"}
# The settings that describe one git folder, and those that only pull in other settings.
_OF_ONE_FOLDER = re.compile(r"core\.(bare|worktree|repositoryformatversion)$|extensions\.|include(if)?\.")
_GITS_OWN_FOLDERS = ("objects", "refs", "reftable", "logs", "hooks", "worktrees", "branches")
# As `git init` writes them. A gate's tool may read git with a library that refuses any extension.
_FORMAT_SETTINGS = {
    "sha1": "[core]\nrepositoryformatversion = 0\nbare = {bare}\n",
    "sha256": "[extensions]\nobjectformat = sha256\n[core]\nrepositoryformatversion = 1\nbare = {bare}\n",
}


def _borrowing(source: Repository, git_folder: Path, some_commit: str, *, is_bare: bool) -> None:
    """Make a git folder that reads the objects of `source`, and has nothing else of it."""
    # Not `git init`, which keeps refs as the user's settings say, and perhaps not in files.
    (git_folder / "refs").mkdir(parents=True)
    (git_folder / "objects/info").mkdir(parents=True)
    settings = _FORMAT_SETTINGS[object_format(some_commit)]
    (git_folder / "config").write_text(settings.format(bare=str(is_bare).lower()))
    (git_folder / "objects/info/alternates").write_text(f"{source.folders.objects}\n")
    (git_folder / "HEAD").write_text(f"{some_commit}\n")
    if source.is_shallow():
        shutil.copy(source.folders.common / "shallow", git_folder)


def _settings(repository: Repository) -> list[tuple[str, str]]:
    settings = []
    for line in nul_split(repository.run("config", "--list", "-z")):
        key, has_value, value = line.partition("\n")
        if not _OF_ONE_FOLDER.match(key):
            settings.append((key, value if has_value else "true"))
    return settings


def private_copy(checkout: Repository, head: str) -> Repository:
    """A repository with the objects, settings and filters of a checkout. What is fetched or written stays in it."""
    git_folder = scratch_folder() / "git"
    _borrowing(checkout, git_folder, head, is_bare=True)
    # Filters such as git-lfs and git-crypt keep their files in folders of their own there.
    for folder in (checkout.folders.own, checkout.folders.common):
        for entry in folder.iterdir():
            if entry.is_dir() and entry.name not in _GITS_OWN_FOLDERS and not (git_folder / entry.name).exists():
                (git_folder / entry.name).symlink_to(entry)
    no_other_settings = {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CONFIG_PARAMETERS": "",
        "GIT_CONFIG_COUNT": "0",
    }
    return checkout.with_env({"GIT_DIR": str(git_folder), **no_other_settings}).with_config(_settings(checkout))


def with_files_of(repository: Repository, folder: Path) -> Repository:
    """`repository`, with another folder as its working tree and that folder's own index."""
    place = {
        "GIT_DIR": str(repository.folders.own),
        "GIT_WORK_TREE": str(folder),
        "GIT_INDEX_FILE": str(folder / ".git/index"),
    }
    return Repository(folder, repository.env | place).with_config(_NEUTRAL.items())


def check_out(source: Repository, commit: str, folder: Path) -> None:
    """Make `folder` a repository at this commit, with none of the config, credentials, hooks or refs of `source`.

    Files under Git LFS stay pointers, so nothing is downloaded.
    """
    _borrowing(source, folder / ".git", commit, is_bare=False)
    with_files_of(source, folder).run("read-tree", "--reset", "-u", commit, env=KEEPING_POINTERS)


def note_as_unchanged(source: Repository, folder: Path, paths: list[RepoPath]) -> None:
    """Tell the index of a checkout that these files, rewritten by the bot, are still what the commit holds."""
    with_files_of(source, folder).run("update-index", "--assume-unchanged", "-z", "--stdin", stdin=nul_joined(paths))


def differs_from(source: Repository, commit: str, folder: Path) -> bool:
    """Whether a checkout has moved its HEAD, or changed or added a file that git does not ignore."""
    if Repository(folder).commit_of("HEAD") != commit:
        return True
    view = with_files_of(source, folder)
    is_edited = view.ask("diff", "--quiet", "--no-ext-diff", "--no-textconv", commit, "--") is None
    return is_edited or bool(view.run("ls-files", "--others", "--exclude-standard"))


def has_global_credentials(folder: Path) -> bool:
    """Whether git's global or system config, as a command in this folder sees it, holds a credential."""
    keys = r"^credential\.|\.extraheader$|^url\..*@.*\.(push)?insteadof$"
    repository = Repository(folder)
    return any(
        repository.ask("config", scope, "--includes", "--get-regexp", keys) for scope in ("--global", "--system")
    )


def snapshot_working_tree(checkout: Repository, copy: Repository) -> str:
    """The id of a git tree with what `git add --all` would stage. It is written to `copy`, a private copy."""
    index = checkout.folders.own / "index"
    if index.exists():
        shutil.copy2(index, copy.folders.own)
    for shared_index in checkout.folders.own.glob("sharedindex.*"):
        shutil.copy2(shared_index, copy.folders.own)
    staging = copy.with_env({"GIT_WORK_TREE": str(checkout.path)})
    # Exit status 1 means that something was skipped, such as a nested repository with no commit.
    staging.ask("-c", "core.safecrlf=false", "add", "--all", "--ignore-errors", "--no-warn-embedded-repo")
    return staging.run("write-tree")
