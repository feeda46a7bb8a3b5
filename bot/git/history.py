"""What happened to some files since a commit. Paths are from the top of the repository."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.git.repository import Repository, nul_split

MOST_COMMITS = 200


class Commit(NamedTuple):
    sha: str
    subject: str
    paths: list[str]


class OutOfReach(Exception):
    """The answer lies beyond the edge of a shallow history."""


def last_change(repository: Repository, tip: str, path: str) -> str | None:
    commit, *parents = repository.run("log", "-1", "--format=%H %P", tip, "--", f":(literal){path}").split() or [""]
    # At a shallow edge every file looks new. A true first commit has no parent even in its own text.
    if not parents and repository.is_shallow():
        oldest = [commit] if commit else repository.run("rev-list", "--max-parents=0", tip).split()
        if any(repository.read_commit(sha).parents for sha in oldest):
            raise OutOfReach
    return commit or None


def changed_between(repository: Repository, since: str, tip: str) -> list[str]:
    return nul_split(repository.run("diff-tree", "-r", "--name-only", "--no-renames", "-z", since, tip))


def commits_touching(repository: Repository, since: str, tip: str, paths: Sequence[str]) -> list[Commit]:
    """Newest first. A commit at a shallow edge has no parent to differ from, and is left out."""
    options = ("--min-parents=1", "--no-renames", "--no-show-signature", "--name-only", "-z", "--format=%x01%H %s")
    log = repository.run(
        "log", f"-{MOST_COMMITS}", *options, f"{since}..{tip}", "--", *(f":(literal){p}" for p in paths)
    )
    commits: list[Commit] = []
    for field in nul_split(log):
        if field.startswith("\1"):
            sha, _, subject = field[1:].partition(" ")
            commits.append(Commit(sha, subject, []))
        else:
            commits[-1].paths.append(field.removeprefix("\n"))
    return commits
