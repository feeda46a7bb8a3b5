"""Making trees and commits by plumbing, which touches no branch, index or working tree of the user's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from bot.errors import BotError
from bot.git.objects import ABSENT_MODE, EXECUTABLE_MODE, FILE_MODE
from bot.git.repository import GitError, Repository, nul_joined, nul_split, quoted
from bot.paths import RepoPath

BOT_NAME = "github-actions[bot]"
BOT_EMAIL = "41898282+github-actions[bot]@users.noreply.github.com"
_DIFF_TREE = ("diff-tree", "-r", "--no-renames", "--ignore-submodules=none", "-z")


class TreeChange(NamedTuple):
    """One path that differs between two git trees. An absent side has zeros."""

    path: RepoPath
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str

    @property
    def is_real(self) -> bool:
        return (self.old_mode, self.old_blob) != (self.new_mode, self.new_blob)


class Staged(NamedTuple):
    """A change that is ready to be committed."""

    change: TreeChange
    # The new blob's bytes, unless the repository has the blob already.
    content: bytes | None = None
    # The SHA-256 of the file, where the blob is only Git LFS's pointer to it.
    lfs_object: str | None = None


def _tree_change(about: str, path: str) -> TreeChange:
    old_mode, new_mode, old_blob, new_blob, _ = about.removeprefix(":").split()
    return TreeChange(RepoPath(path), old_mode, new_mode, old_blob, new_blob)


def tree_changes(repository: Repository, old: str, new: str) -> list[TreeChange]:
    fields = nul_split(repository.run(*_DIFF_TREE, old, new))
    return list(map(_tree_change, fields[::2], fields[1::2]))


def changes_of_commits(repository: Repository, parents: Mapping[str, str]) -> dict[str, list[TreeChange]]:
    """How each commit differs from the parent that it is mapped to, by one command for all."""
    pairs = "".join(f"{commit} {parent}\n" for commit, parent in parents.items())
    fields = iter(nul_split(repository.run(*_DIFF_TREE, "--stdin", stdin=pairs.encode())))
    changes: dict[str, list[TreeChange]] = {commit: [] for commit in parents}
    commit = ""
    for field in fields:
        if field.startswith(":"):
            changes[commit].append(_tree_change(field, next(fields)))
        else:
            commit = field
    return changes


def _import_commands(files: Iterable[Staged]) -> Iterator[bytes]:
    # Removals first, so that a file and a folder can swap places.
    for change, content, _ in sorted(files, key=lambda staged: staged.change.new_mode != ABSENT_MODE):
        path = quoted(change.path)
        if change.new_mode == ABSENT_MODE:
            yield b"D %s\n" % path
        elif content is None:
            yield b"M %s %s %s\n" % (change.new_mode.encode(), change.new_blob.encode(), path)
        else:
            yield b"M %s inline %s\ndata %d\n%s\n" % (change.new_mode.encode(), path, len(content), content)


def write_tree(repository: Repository, parent: str | None, files: Iterable[Staged]) -> str:
    """The id of the git tree of commit `parent` with these changes. The cost follows them, not the tree's size."""
    # fast-import makes trees only as part of a commit. Resetting that commit's ref at the end leaves no ref behind.
    ref = b"refs/manifest-bot/import"
    script = [b"commit %s\nmark :1\ncommitter <> 0 +0000\ndata 0\n\n" % ref]
    if parent:
        script.append(b"from %s\n" % parent.encode())
    script += _import_commands(files)
    script.append(b'\nls :1 ""\nreset %s\n' % ref)
    answer = repository.run("-c", "core.ignoreCase=false", "fast-import", "--quiet", stdin=b"".join(script))
    _mode, _kind, tree = answer.split()
    return tree


def _bot_as(role: str) -> dict[str, str]:
    return {f"GIT_{role}_NAME": BOT_NAME, f"GIT_{role}_EMAIL": BOT_EMAIL}


def commit_tree(
    repository: Repository, tree: str, parents: Sequence[str], message: str, *, as_bot: bool = True, sign: bool = True
) -> str:
    # commit-tree itself ignores commit.gpgSign.
    is_signed = sign and repository.signs_commits
    identity: dict[str, str] = {}
    if as_bot:
        identity |= _bot_as("AUTHOR")
    # A signature counts only under the name of its key's owner.
    if as_bot and not is_signed:
        identity |= _bot_as("COMMITTER")
    options = ["-S" if is_signed else "--no-gpg-sign"]
    for parent in parents:
        options += ["-p", parent]
    try:
        return repository.run("commit-tree", *options, tree, stdin=f"{message}\n".encode(), env=identity)
    except GitError as error:
        if "identity unknown" not in error.cause:
            raise
        hint = "Set user.name and user.email with `git config`."
        raise BotError("git does not know who you are", hint=hint) from error


def commit_paths(repository: Repository, files: Mapping[RepoPath, tuple[bytes, bool] | None], message: str) -> str:
    """Commit only these files on HEAD, as the user and with no hooks. The working tree is left to the caller.

    Each is its content and whether it is executable, or None to remove it. Whatever else is staged stays staged.
    """
    head = repository.head()
    absent = "0" * len(head)
    changes = []
    for path, file in files.items():
        if file is None:
            changes.append(TreeChange(path, ABSENT_MODE, ABSENT_MODE, absent, absent))
            continue
        content, is_executable = file
        blob = repository.run("hash-object", "-w", "--stdin", f"--path={path}", stdin=content)
        changes.append(TreeChange(path, ABSENT_MODE, EXECUTABLE_MODE if is_executable else FILE_MODE, absent, blob))
    commit = commit_tree(repository, write_tree(repository, head, map(Staged, changes)), [head], message, as_bot=False)
    # The index first: if another git holds its lock, nothing has changed yet.
    entries = (f"{change.new_mode} {change.new_blob}\t{change.path}" for change in changes)
    repository.run("update-index", "-z", "--index-info", stdin=nul_joined(entries))
    repository.run("update-ref", "-m", message.partition("\n")[0], "HEAD", commit, head)
    return commit
