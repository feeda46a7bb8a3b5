"""Telling the bot's own proposal from a person's work, by content and never by author."""

import hashlib
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from bot.config.project import Project
from bot.git.commits import TreeChange, tree_changes
from bot.git.repository import GitError, Repository
from bot.plan.lock import Lock, parse_lock

_TRAILER = re.compile(r"^Manifest-Bot-(Id|Base|Config): (.*)$", re.MULTILINE)
_MOST_MERGES = 50


class Proposal(NamedTuple):
    commit: str
    parent: str
    changes: list[TreeChange]
    # The newest commit of the base that the branch holds: the parent, or what was merged in since.
    base: str

    @property
    def id(self) -> str:
        return id_of(self.changes)

    def content(self, project: Project) -> str:
        """What a person says no to. The lock is left out, since it also changes with unrelated outputs."""
        lock = project.in_repo(project.lock_name)
        return id_of([change for change in self.changes if change.path != lock] or self.changes)

    def locks(self, repository: Repository, project: Project) -> tuple[Lock, Lock]:
        """Before and after."""
        old, new = (repository.file_at(at, project.in_repo(project.lock_name)) for at in (self.parent, self.commit))
        return parse_lock(old or b"", project.lock_name), parse_lock(new or b"", project.lock_name)


def id_of(changes: Iterable[TreeChange]) -> str:
    fields = (field for change in sorted(changes) for field in change)
    return hashlib.sha256("\0".join(fields).encode(errors="surrogateescape")).hexdigest()[:32]


def trailers(project: Project, changes: Iterable[TreeChange], base: str) -> str:
    return (
        f"Manifest-Bot-Id: {id_of(changes)}\nManifest-Bot-Base: {base}\nManifest-Bot-Config: {project.config_in_repo}"
    )


class History(NamedTuple):
    repository: Repository
    base: str
    # Fetches more of a shallow history, and says whether it did.
    deepen: Callable[[], bool] = lambda: False

    def _eventually(self, question: Callable[[], bool]) -> bool:
        """In a shallow history a no may only mean that too little is here."""
        while True:
            try:
                if question():
                    return True
            except GitError:
                pass
            if not self.deepen():
                return False

    def base_holds(self, commit: str) -> bool:
        return commit == self.base or self._eventually(lambda: self.repository.is_ancestor(commit, self.base))

    def _is_plain_merge(self, tree: str, ours: str, theirs: str) -> bool:
        merge = ("merge-tree", "--write-tree", "--no-messages", ours, theirs)
        return self.base_holds(theirs) and self._eventually(lambda: self.repository.ask(*merge) == tree)

    def proposal_at(self, tip: str, project: Project) -> Proposal | None:
        """None unless the branch is one commit of the bot's, with nothing on it but plain merges of the base."""
        commit, merged = tip, list[str]()
        while len((raw := self.repository.read_commit(commit)).parents) == 2 and len(merged) < _MOST_MERGES:
            if not self._is_plain_merge(raw.tree, *raw.parents):
                return None
            commit, merged = raw.parents[0], [*merged, raw.parents[1]]
        stated = dict(_TRAILER.findall(raw.message))
        if len(raw.parents) != 1 or stated.get("Config") != project.config_in_repo:
            return None
        parent = raw.parents[0]
        # On another parent it was rebased, perhaps onto somebody's commit.
        if parent != stated.get("Base") and not self.base_holds(parent):
            return None
        if not self._eventually(lambda: self.repository.commit_of(parent) is not None):
            return None
        changes = tree_changes(self.repository, parent, commit)
        return (
            Proposal(commit, parent, changes, next(iter(merged), parent))
            if id_of(changes) == stated.get("Id")
            else None
        )
