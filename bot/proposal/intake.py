"""Putting what a build brings, and what an open proposal carries, into the inbox."""

from collections.abc import Iterator
from contextlib import contextmanager

from bot import log
from bot.errors import BotError
from bot.git.commits import Staged
from bot.git.repository import Repository
from bot.plan.lock import listed_outputs
from bot.proposal.branch import Proposal
from bot.proposal.carry import Carry, collect
from bot.proposal.inbox import Build, Inbox
from bot.proposal.pending import Pending, tidied
from bot.trees.commit import CommitTree


class Intake:
    """A failure here is kept in `errors` until the run ends, so that it still proposes what it has."""

    def __init__(self, inbox: Inbox, checkout: Repository, *, is_fresh: bool) -> None:
        self.inbox = inbox
        self._refusals: dict[str, BotError] = {}
        self._last_failure: BotError | None = None
        # What this very run brought.
        self.own_builds: list[Build] = []
        self._checkout = checkout
        self._is_fresh = is_fresh
        self._collected_by: Carry | None = None

    @property
    def errors(self) -> list[BotError]:
        return [*self._refusals.values(), *filter(None, [self._last_failure])]

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """Each save also holds what an earlier one failed to, so only the last failure counts."""
        try:
            yield
            self._last_failure = None
        except BotError as error:
            log.debug_traceback(error)
            self._last_failure = error

    def _collect(self, carry: Carry) -> tuple[Build, list[Staged]] | None:
        brought = collect(carry, self._checkout)
        if brought.refusal:
            self._refusals[str(brought.refusal)] = brought.refusal
        if not (brought.files or self._is_fresh):
            return None
        repository = self.inbox.refs.repository
        built_from = CommitTree(repository, self._checkout.head())
        staged = [built_from.stage(path, file) for path, file in sorted(brought.files.items())]
        committed = repository.read_commit(built_from.commit).time
        return Build(built_from.commit, committed, [file.change for file in staged], self._is_fresh), staged

    def take_in_build(self, carry: Carry) -> None:
        """Saves the working tree's carried files. A second call does nothing unless its config carries others."""
        if self._collected_by and self._collected_by.selects_alike(carry):
            return
        self._collected_by = carry
        try:
            collected = self._collect(carry)
        except BotError as error:
            self._refusals[str(error)] = error
            return
        if collected:
            build, staged = collected
            self.own_builds.append(build)
            with self._saving():
                self.inbox.add(build, staged)

    def take_in_proposal(self, carry: Carry, proposal: Proposal) -> None:
        """A proposal may carry files that the inbox lacks: one from before the config moved, or of format 1."""
        builds = self.inbox.builds
        if self._is_fresh or not proposal.may_carry or any(build.is_fresh for build in builds):
            return
        known = {file.path for build in builds for file in build.files}
        unknown = [change for change in proposal.changes if change.path in carry and change.path not in known]
        if not unknown:
            return
        repository = self.inbox.refs.repository
        generated = listed_outputs(CommitTree(repository, proposal.commit), carry.project.lock_path)
        carried = [change for change in unknown if change.path not in generated]
        with self._saving():
            self.inbox.add(Build(proposal.parent, repository.read_commit(proposal.parent).time, carried))

    def tidy(self, pending: Pending) -> None:
        with self._saving():
            self.inbox.update(lambda builds: tidied(builds, pending))
