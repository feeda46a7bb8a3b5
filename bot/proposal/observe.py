"""What the remote and the forge hold for one config's branch."""

from contextlib import suppress

from bot.config.project import Project
from bot.errors import BotError, RaceLost
from bot.forge.api import Refused
from bot.forge.client import Forge, PullRequest
from bot.git.remote import Remote
from bot.proposal.branch import History, Proposal
from bot.proposal.decide import Facts
from bot.proposal.draft import Draft
from bot.proposal.state import State, Unreadable, read_state
from bot.proposal.tries import Tries


def state_of(pull: PullRequest) -> State | None:
    with suppress(Unreadable):
        return read_state(pull.body)
    return None


def was_superseded(pull: PullRequest) -> bool:
    return not pull.is_merged and (state := state_of(pull)) is not None and state.superseded


class Observed:
    def __init__(
        self, project: Project, forge: Forge, remote: Remote, history: History, base_name: str, tip: str | None
    ) -> None:
        if project.branch == base_name:
            raise BotError("`pull_request.branch` is the base itself", project.config_name)
        self.project, self.forge, self.remote, self.history = project, forge, remote, history
        self.base_name, self.tip = base_name, tip
        self.on_branch = history.proposal_at(tip, project) if tip else None
        self._heads: dict[int, str | None] = {}
        try:
            pulls, self._has_all = forge.pull_requests(
                project.branch, lambda: remote.pull_requests_at(tip) if tip else []
            )
        except Refused as error:
            # For a moment after the first push, Gitea still takes the repository for empty.
            raise RaceLost(error.cause, hint=error.hint) if error.status == 404 else error from None
        self._sort(pulls)

    def _sort(self, pulls: list[PullRequest]) -> None:
        # Two runs at once can each open one. The oldest is kept.
        opened = [pull for pull in reversed(pulls) if pull.is_open]
        self.open, self.twins = next(iter(opened), None), opened[1:]
        self.closed = [pull for pull in pulls if not pull.is_open]
        for pull in opened:
            if pull.base != self.base_name:
                cause = (
                    f"pull request {pull.number} proposes {self.project.branch} to {pull.base}, not {self.base_name}"
                )
                raise BotError(cause, hint="Close it, or give this base a config with its own `pull_request.branch`.")

    def _look_further(self) -> None:
        """Read every page, where the forge cannot filter and the first one settles nothing."""
        if not (self._has_all or self.open or self.closed):
            pulls, self._has_all = self.forge.pull_requests(self.project.branch)
            self._sort(pulls)

    def _head(self, pull: PullRequest) -> str | None:
        # From the ref, because Gitea's API gives a closed pull request the branch's present tip.
        if pull.number not in self._heads:
            self._heads[pull.number] = self.remote.fetch(f"refs/pull/{pull.number}/head")
        return self._heads[pull.number]

    @property
    def is_finished(self) -> bool:
        """Whether the branch is just the head of a merged or closed pull request."""
        return bool(self.tip and self.closed and not self.open and self.tip == self._head(self.closed[0]))

    @property
    def live(self) -> Proposal | None:
        """The open proposal, or one that was pushed by a run that got no further."""
        return None if self.is_finished else self.on_branch

    def holds(self, proposal: Proposal) -> bool:
        return self.on_branch is not None and self.on_branch.id == proposal.id

    def _is_decline(self, pull: PullRequest) -> bool:
        return not pull.is_merged and not was_superseded(pull) and pull.base == self.base_name

    def _last_declined(self) -> Proposal | None:
        head = self._head(self.closed[0]) if self.closed and self._is_decline(self.closed[0]) else None
        return self.history.proposal_at(head, self.project) if head else None

    def pins_from(self) -> Proposal | None:
        """The proposal whose pins stay when a look-up fails."""
        self._look_further()
        return self.live or self._last_declined()

    def declined(self, proposal: Proposal) -> PullRequest | None:
        """The newest pull request that had this content decides."""
        content = proposal.content(self.project)
        if self.open and self.on_branch and self.on_branch.content(self.project) == content:
            return None
        for index, pull in enumerate(self.closed):
            if index == 0 and (last := self._last_declined()):
                had_it = last.content(self.project) == content
            else:
                try:
                    had_it = (state := read_state(pull.body)) is not None and state.content == content
                except Unreadable:
                    had_it = index == 0 and not self.open and not pull.is_merged
            if had_it:
                return pull if self._is_decline(pull) else None
        return None

    def _require_readable(self, pull: PullRequest) -> None:
        try:
            read_state(pull.body)
        except Unreadable:
            hint = "Restore the body from its edit history, or run `manifest-bot propose --retry` to write it anew."
            raise BotError(f"the bot's section of pull request {pull.number} is damaged", hint=hint) from None

    def facts(self, draft: Draft, retry: bool) -> Facts:
        if draft.proposal:
            self._look_further()
        # Work that arrived while the bot was closing the pull request was not given up by anyone.
        is_given_up = self.is_finished and not was_superseded(self.closed[0])
        facts = Facts(
            has_persons_work=bool(self.tip and not self.on_branch and not is_given_up),
            is_open=self.open is not None,
            has_changes=draft.proposal is not None,
            lookup_failed=bool(draft.failures),
            was_declined=bool(draft.proposal and self.declined(draft.proposal)),
            retry=retry,
            has_same_id=bool(draft.proposal and self.holds(draft.proposal)),
            rebase_when_behind=self.project.config.pull_request.rebase == "behind",
        )
        if self.open and not facts.has_persons_work and not retry:
            self._require_readable(self.open)
        if self.open and self.tip and self.on_branch and facts.has_same_id and self.on_branch.base != self.history.base:
            return facts._replace(
                base_moved=True,
                base_rewritten=not self.history.base_holds(self.on_branch.base),
                gates_block=Tries(self.project, self.forge, self.tip).block(state_of(self.open)),
            )
        return facts
