"""Making commits by plumbing, which touches no branch, index or working tree of the user's."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from bot.errors import BotError
from bot.git.repository import GitError, Repository, nul_joined, nul_split

BOT_NAME, BOT_EMAIL = "github-actions[bot]", "41898282+github-actions[bot]@users.noreply.github.com"


class TreeChange(NamedTuple):
    path: str
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str


def tree_changes(repository: Repository, old: str, new: str) -> list[TreeChange]:
    fields = nul_split(repository.run("diff-tree", "-r", "--no-renames", "--ignore-submodules=none", "-z", old, new))
    return [TreeChange(path, *about[1:].split()[:4]) for about, path in zip(fields[::2], fields[1::2], strict=True)]


@contextmanager
def private_index(repository: Repository, commit: str) -> Iterator[Repository]:
    with tempfile.TemporaryDirectory(prefix="manifest-bot-") as folder:
        staging = Repository(repository.path, {**repository.env, "GIT_INDEX_FILE": f"{folder}/index"})
        staging.run("read-tree", commit)
        yield staging


def staged_tree(repository: Repository, paths: list[str]) -> str:
    """The tree of the index, once `paths` are staged as they stand on disk."""
    repository.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=nul_joined(paths))
    return repository.run("write-tree")


def commit_tree(
    repository: Repository, tree: str, parent: str, message: str, *, as_bot: bool = True, sign: bool = True
) -> str:
    # commit-tree ignores commit.gpgSign. A signature counts only under its own key's name, so that one commits.
    signs = sign and repository.ask("config", "--type=bool", "commit.gpgSign") == "true"
    roles = () if not as_bot else ("AUTHOR",) if signs else ("AUTHOR", "COMMITTER")
    identity = {
        f"GIT_{role}_{key}": value for role in roles for key, value in (("NAME", BOT_NAME), ("EMAIL", BOT_EMAIL))
    }
    try:
        options = ("-S" if signs else "--no-gpg-sign", "-p", parent, tree)
        return repository.run("commit-tree", *options, stdin=f"{message}\n".encode(), env=identity)
    except GitError as error:
        if "identity unknown" not in error.cause:
            raise
        raise BotError(
            "git does not know who you are", hint="Set user.name and user.email with `git config`."
        ) from None
