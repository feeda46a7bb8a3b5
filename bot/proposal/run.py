"""`propose`: save what the build brought, run rounds until nothing is left to do, and keep the issue."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from bot import globs, log
from bot.config.load import project_in
from bot.config.project import Project
from bot.config.scopes import check_environment
from bot.errors import BotError, RaceLost
from bot.forge.client import Forge
from bot.git.commits import tree_changes
from bot.git.history import History
from bot.git.remote import Refs
from bot.git.repository import Repository
from bot.paths import RepoPath, is_within
from bot.proposal.carry import Carry
from bot.proposal.inbox import Inbox, inbox_ref
from bot.proposal.intake import take_in_build, take_in_proposal
from bot.proposal.lanes import Lane, default_branch_of, first_branch, lanes_of
from bot.proposal.observe import Observer
from bot.proposal.orphans import adopt_orphans
from bot.proposal.outcome import LaneOutcome, RunOutcome
from bot.proposal.pending import find_pending, tidied
from bot.proposal.round import Options, Round
from bot.trees.commit import CommitTree
from bot.trees.working import WorkingTree

MOST_OPENED = 20
_MOST_LOST_RACES = 3
# Each round but the last merges a lane. A bound all the same, for a base that others keep moving.
_MOST_ROUNDS = 100
# What a run did stays its status when a later round finds nothing more to do.
_EARLIER_STATUS_STAYS = {
    "created": ("unchanged", "updated"),
    "updated": ("unchanged",),
    "superseded": ("clean", "declined", "waiting"),
}


class Run:
    """With no `forge`, `refs` are the checkout's own and `base_name` is any name of a commit there."""

    def __init__(
        self,
        checkout: Repository,
        config_path: RepoPath,
        refs: Refs,
        forge: Forge | None,
        base_name: str,
        options: Options,
    ) -> None:
        self.checkout = checkout
        self.config_path = config_path
        self.refs = refs
        self.forge = forge
        self.base_name = base_name
        self.options = options
        self.history = History(refs)
        self.inbox = Inbox(refs, inbox_ref(config_path, base_name), is_read_only=options.dry_run)
        self.errors: list[BotError] = []
        self.last_round: Round | None = None
        self._branch = default_branch_of(config_path)
        self._collected_by: Carry | None = None
        self._may_open = MOST_OPENED
        self._merged: list[LaneOutcome] = []
        self._outcomes: dict[str, LaneOutcome] = {}

    def save_build(self) -> None:
        """First of all, by the checkout's own config. If that does not load, the base's is used later."""
        try:
            project = project_in(WorkingTree(self.checkout.path), self.config_path, self.checkout.path)
            carry = Carry(project)
        except BotError:
            return
        self._branch = first_branch(project)
        self._take_in(carry)

    def _take_in(self, carry: Carry) -> None:
        earlier = self._collected_by
        if earlier and (earlier.named, earlier.project.config.carry) == (carry.named, carry.project.config.carry):
            return
        self._collected_by = carry
        with self._going_on():
            if refusal := take_in_build(self.inbox, carry, self.checkout, is_fresh=self.options.fresh):
                raise refusal

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        """A failure of the inbox is reported at the end. This run still proposes what it has."""
        try:
            yield
        except BotError as error:
            log.debug_traceback(error)
            if str(error) not in map(str, self.errors):
                self.errors.append(error)

    def _read_base(self) -> tuple[CommitTree, dict[str, str]]:
        """The base, and the lanes' branches and the inbox as they were at the same moment."""
        base_ref = f"refs/heads/{self.base_name}" if self.forge else None
        refs = self.refs.read([Lane(self._branch).ref, self.inbox.ref], base_ref)
        commit = refs.get(base_ref) if base_ref else self.checkout.commit_of(self.base_name)
        if commit is None:
            place = "origin" if self.forge else "this repository"
            raise BotError(f"{place} has no branch `{self.base_name}`", hint="Push it, or pass --base.")
        log.debug(f"the base {self.base_name} is at {commit}")
        return CommitTree(self.refs.repository, commit), refs

    def _read_project(self) -> tuple[Project, CommitTree, dict[str, str]]:
        base, refs = self._read_base()
        if base.kind(self.config_path) is None:
            raise BotError(
                "this config is not committed on the base", Path(self.config_path).name, hint="Commit and push it."
            )
        project = project_in(base, self.config_path, self.checkout.path)
        if first_branch(project) != self._branch:
            self._branch = first_branch(project)
            return self._read_project()
        if self._branch == self.base_name:
            raise BotError("`pull_request.branch` is the base itself", project.config_name)
        self._prefetch(project, base)
        return project, base, refs

    def _prefetch(self, project: Project, base: CommitTree) -> None:
        """The files that the base has changed since the checkout, in the places that the config names."""
        head = self.checkout.head()
        if head == base.commit or not self.refs.repository.is_shallow():
            return
        places = {project.lock_path, *(project.path_of(globs.fixed_part(text)) for text in _texts(project))}
        changes = tree_changes(self.refs.repository, head, base.commit)
        wanted = [change for change in changes if any(change.path == p or is_within(change.path, p) for p in places)]
        self.refs.prefetch({change.new_blob for change in wanted if change.new_mode.startswith("100")})

    def _play_round(self) -> Round:
        project, base, refs = self._read_project()
        check_environment(project.config, self.options.environment)
        self.inbox.load(refs.get(self.inbox.ref))
        carry = Carry(project)
        self._take_in(carry)
        lanes = lanes_of(project)
        observer = Observer(project, base, self.base_name, self.history, self.forge)
        observer.read(lanes, refs)
        orphans = [] if self.options.environment else adopt_orphans(observer, lanes)
        with self._going_on():
            for proposal in [] if self.options.fresh else observer.open_proposals():
                take_in_proposal(self.inbox, carry, proposal)
        judged = self.inbox.builds
        pending = find_pending(judged, carry, self.history, base)
        with self._going_on():
            self.inbox.update(lambda builds: tidied(builds, pending, judged))
        self.last_round = Round(observer, carry, pending, self.options, self._may_open)
        chosen = [lane for lane in lanes if self.options.environment in (None, lane.scope)]
        self.last_round.run(chosen, orphans)
        return self.last_round

    def _record(self, played: Round) -> None:
        self._may_open = played.may_open
        earlier_outcomes, self._outcomes = self._outcomes, {}
        for outcome in played.outcomes:
            branch = outcome.description.draft.lane.branch
            earlier = earlier_outcomes.pop(branch, None)
            has_acted = earlier is not None and (earlier.error is None or earlier.number is not None)
            if earlier and has_acted and outcome.status in _EARLIER_STATUS_STAYS.get(earlier.status, ()):
                outcome.status = earlier.status
                outcome.number = outcome.number or earlier.number
                outcome.url = outcome.url or earlier.url
            if outcome.status == "merged":
                self._merged.append(outcome)
            else:
                self._outcomes[branch] = outcome
        # A lane that the config no longer has is gone once it is superseded.
        self._outcomes |= {branch: gone for branch, gone in earlier_outcomes.items() if gone.status == "superseded"}

    def play(self) -> RunOutcome:
        """A merge by the default token starts no workflow, so after a merge the run goes on from the new base."""
        lost_races = 0
        for _ in range(_MOST_ROUNDS):
            try:
                played = self._play_round()
            except RaceLost:
                if lost_races == _MOST_LOST_RACES:
                    raise
            else:
                self._record(played)
                may_try_again = played.has_lost_a_race and lost_races < _MOST_LOST_RACES
                if played.merger.merges:
                    continue
                if not (may_try_again or (played.merger.needs_new_round and lost_races < _MOST_LOST_RACES)):
                    break
            lost_races += 1
            time.sleep(random.uniform(0.1, 0.4) * lost_races)
        assert self.last_round is not None
        has_lanes = self.last_round.observer.project.config.has_lanes
        return RunOutcome([*self._merged, *self._outcomes.values()], self.last_round.ledgers, has_lanes, self.errors)


def _texts(project: Project) -> Iterator[str]:
    """Every string in the config. Those that are no path do no harm."""
    waiting = [msgspec.to_builtins(project.config)]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list | tuple):
            waiting += value.values() if isinstance(value, dict) else value
