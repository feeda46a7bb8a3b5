"""Which of the files in the inbox the base still needs."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from bot.errors import BotError
from bot.git.commits import TreeChange
from bot.git.history import History
from bot.git.objects import ABSENT_MODE, EXECUTABLE_MODE
from bot.ledger.report import ledger_report
from bot.paths import RepoPath
from bot.proposal.carry import Carry
from bot.proposal.inbox import Build
from bot.trees.commit import CommitTree
from bot.trees.overlay import Overlay
from bot.trees.tree import File

# The inbox remembers this many builds after the base has taken them, to tell an older build's file from a newer one's.
_BUILDS_REMEMBERED = 20

Files = dict[RepoPath, File | None]


class Pending(NamedTuple):
    # None stands for a deletion.
    files: Files
    # Evidence for a verdict that says no. It goes along with other changes, and is never proposed alone.
    rejected: set[RepoPath]
    # Files that only the base's history shows to be done with, each with its build. The inbox notes them.
    settled: list[tuple[Build, RepoPath]]
    # The builds that `files` come from.
    builds: list[Build]


def _file_at(build: Build, path: RepoPath) -> TreeChange | None:
    return next((file for file in build.files if file.path == path), None)


class _Judge:
    def __init__(self, carry: Carry, history: History, base: CommitTree) -> None:
        self.carry = carry
        self.history = history
        self.base = base
        self.settled: list[tuple[Build, RepoPath]] = []
        # The build that each needed file was last taken from.
        self.source_of: dict[RepoPath, Build] = {}

    def _is_older(self, build: Build, other: Build) -> bool:
        """By ancestry. Builds of one commit, or of unrelated ones, count in their order of arrival."""
        if build.commit == other.commit or build.time > other.time:
            return False
        return self.history.merge_base(build.commit, other.commit) == build.commit

    def _newest(self, builds: list[Build]) -> Build:
        newest = builds[0]
        for build in builds[1:]:
            if not self._is_older(build, newest):
                newest = build
        return newest

    def _is_overtaken(self, file: TreeChange, builds: list[Build]) -> bool:
        """Whether a person has changed the file on the base since this build's commit.

        The base may also have taken the file of a build that was still waiting then. That one is older, and no reason.
        """
        others = [_file_at(build, file.path) for build in builds]
        brought = [other.new_blob for other in others if other and other is not file]
        taken_before = max((index for index, blob in enumerate(brought) if blob == file.old_blob), default=-1)
        return self.base.blob_at(file.path) not in {file.old_blob, file.new_blob, *brought[taken_before + 1 :]}

    def _is_on_base(self, file: TreeChange) -> bool:
        entry = self.base.entry(file.path)
        return (entry.mode if entry else ABSENT_MODE, self.base.blob_at(file.path)) == (file.new_mode, file.new_blob)

    def _was_on_base(self, build: Build, file: TreeChange) -> bool:
        """Whether the base took it, and has since gone back or moved on."""
        if build.commit == self.base.commit or not self.history.holds(self.base.commit, build.commit):
            return False
        versions = self.history.versions(self.base.commit, file.path, since=build.commit)
        return any(version.blob == file.new_blob for version in versions)

    def needed(self, paths: Collection[RepoPath], builds: list[Build]) -> Files:
        """`paths` go together: one file, or a candidate and its verdict."""
        relevant = [build for build in builds if build.is_fresh or any(_file_at(build, path) for path in paths)]
        if not relevant:
            return {}
        newest = self._newest(relevant)
        files = [file for file in newest.files if file.path in paths]
        missing = [file for file in files if not self._is_on_base(file)]
        if any(file.path in newest.settled or self._is_overtaken(file, relevant) for file in files):
            return {}
        if missing and all(self._was_on_base(newest, file) for file in missing):
            self.settled += [(newest, file.path) for file in files]
            return {}
        self.source_of |= {file.path: newest for file in missing}
        return {file.path: self._content(file) for file in missing}

    def _content(self, file: TreeChange) -> File | None:
        if file.new_mode == ABSENT_MODE:
            return None
        return File(self.base.checked_out(file.path, file.new_blob), file.new_mode == EXECUTABLE_MODE)

    def _ledger_state(self, name: str, files: Files) -> str | None:
        project = replace(self.carry.project, tree=Overlay(self.base, files))
        try:
            return ledger_report(project, name, project.inputs()).state
        except BotError:
            return None

    def evidence(self, name: str, builds: list[Build]) -> tuple[Files, bool]:
        """A ledger's evidence, and whether it says no. A verdict that says no replaces none that awaits adoption."""
        pair = [path for path in self.carry.evidence[name] if path in self.carry]
        newest = self.needed(pair, builds)
        if not newest or self._ledger_state(name, newest) != "rejected":
            return newest, False
        accepting = [build for build in builds if not self._says_no(name, pair, build)]
        earlier = self.needed(pair, accepting)
        if self._ledger_state(name, earlier) == "awaiting":
            return earlier, False
        return self.needed(pair, builds), True

    def _says_no(self, name: str, pair: list[RepoPath], build: Build) -> bool:
        files = {file.path: self._content(file) for file in build.files if file.path in pair and not build.settled}
        return bool(files) and self._ledger_state(name, files) == "rejected"


def find_pending(builds: list[Build], carry: Carry, history: History, base: CommitTree) -> Pending:
    """For each carried path, the file of the newest commit's build, unless the base has it or something newer."""
    judge = _Judge(carry, history, base)
    paths = {file.path for build in builds for file in build.files if file.path in carry}
    files: Files = {}
    rejected: set[RepoPath] = set()
    for name, pair in carry.evidence.items():
        if not paths.isdisjoint(pair):
            evidence, says_no = judge.evidence(name, builds)
            files |= evidence
            rejected.update(evidence if says_no else ())
            paths.difference_update(pair)
    for path in sorted(paths):
        files |= judge.needed([path], builds)
    sources = [judge.source_of[path] for path in files]
    return Pending(files, rejected, judge.settled, [build for build in builds if build in sources])


def tidied(builds: list[Build], pending: Pending) -> list[Build]:
    """The inbox with what has settled noted, and without the old builds that nothing depends on."""
    noted = []
    for build in builds:
        settled = [path for other, path in pending.settled if other.repeats(build) and path not in build.settled]
        noted.append(replace(build, settled=[*build.settled, *settled]))
    # Twice the number, so that most runs have nothing to write.
    if len(noted) <= 2 * _BUILDS_REMEMBERED:
        return noted
    old = noted[:-_BUILDS_REMEMBERED]
    still_needed = [build for build in old if any(map(build.repeats, pending.builds))]
    return still_needed + noted[-_BUILDS_REMEMBERED:]
