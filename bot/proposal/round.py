"""One round of `propose`: observe the base and the lanes, draft, decide, and apply."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from bot import log
from bot.errors import BotError, RaceLost
from bot.forge.pulls import PullIndex
from bot.ledger.report import LedgerReport, ledger_reports
from bot.promotion.history import PinHistory
from bot.proposal import actions as do
from bot.proposal.apply import Applier, Blocked
from bot.proposal.branch import content_hash
from bot.proposal.carry import Carry
from bot.proposal.decide import Decision, decide
from bot.proposal.describe import Description
from bot.proposal.draft import Draft
from bot.proposal.drafting import Drafter
from bot.proposal.facts import Facts, Wanted
from bot.proposal.grant import is_granted
from bot.proposal.lanes import Lane
from bot.proposal.merge import Merger
from bot.proposal.observe import Observer
from bot.proposal.outcome import LaneOutcome
from bot.proposal.pending import Pending
from bot.proposal.publish import Publisher, labels_for, reviewers_for


class Options(NamedTuple):
    base: str | None = None
    environment: str | None = None
    dry_run: bool = False
    retry: bool = False
    fresh: bool = False


class Round:
    def __init__(self, observer: Observer, carry: Carry, pending: Pending, options: Options, may_open: int) -> None:
        self.observer = observer
        self.options = options
        # How many more pull requests this run may open.
        self.may_open = may_open
        pin_history = PinHistory(observer.project, observer.history, observer.base.commit)
        self.drafter = Drafter(carry, observer.base, pending, pin_history, observer.earlier_pins)
        self.ledgers: list[LedgerReport] = []
        self.outcomes: list[LaneOutcome] = []
        self.has_lost_a_race = False
        self.merger = Merger(observer)
        self._mergeable: list[tuple[LaneOutcome, Publisher]] = []

    def run(self, lanes: list[Lane], orphans: list[Lane]) -> None:
        drafts = self.drafter.draft(lanes)
        for draft in [*map(Draft, orphans), *drafts]:
            shows_ledgers = draft.rendering is not None and draft.lane.scope is None and draft.lane.name is None
            ledgers = self._read_ledgers(draft) if shows_ledgers else []
            outcome = LaneOutcome(Description(draft, self.drafter, self.observer.history, ledgers), "error")
            self.outcomes.append(outcome)
            outcome.error = draft.error
            if outcome.error is None:
                with self._failing_alone(outcome):
                    self._deliver(outcome)
        self._look_for_twins()
        for outcome, publisher in self._mergeable:
            with self._failing_alone(outcome):
                outcome.reason = self.merger.try_to_merge(publisher) or ""
                if not outcome.reason:
                    outcome.status = "merged"

    @contextmanager
    def _failing_alone(self, outcome: LaneOutcome) -> Iterator[None]:
        """One lane's failure does not stop the others."""
        try:
            yield
        except Blocked as blocked:
            outcome.status = "blocked"
            outcome.gates = blocked.results
            outcome.error = blocked
        except BotError as error:
            log.debug_traceback(error)
            outcome.error = error
            self.has_lost_a_race |= isinstance(error, RaceLost)

    def _read_ledgers(self, draft: Draft) -> list[LedgerReport]:
        try:
            self.ledgers = ledger_reports(self.drafter.project, draft.carried)
        except BotError as error:
            draft.error = error
        return self.ledgers

    def _wanted(self, draft: Draft) -> Wanted:
        project = self.observer.project
        config = project.config
        return Wanted(
            content=content_hash(draft.changes, project.config_path) if draft.changes else None,
            is_uncertain=bool(draft.failures or draft.waiting),
            is_waiting=bool(draft.waiting),
            is_held_up=draft.is_held_up,
            labels=labels_for(config, draft.lane.scope),
            reviewers=reviewers_for(config, draft.lane.scope),
            has_gates=bool(config.gates),
            has_early_gates=any(gate.before_push for gate in config.gates.values()),
            rebase_when_behind=config.pull_request.rebase == "behind",
            retry=self.options.retry,
            may_open=self.may_open > 0 or self.observer.forge is None,
        )

    def _decide(self, description: Description) -> tuple[Facts, Decision]:
        draft = description.draft
        forge = self.observer.forge
        facts = self.observer.facts(draft, description.sources if draft.changes else "")
        wanted = self._wanted(draft)
        decision = decide(facts, wanted)
        # This takes a request for each pull request, so it is asked only where it matters.
        if forge and facts.pull and decision.changes_the_branch and forge.merging.is_queued(facts.pull.number):
            facts = replace(facts, is_queued=True)
            decision = decide(facts, wanted)
        log.debug(f"{draft.lane.branch} holds {facts.holding}; decided: {decision.status}")
        return facts, decision

    def _deliver(self, outcome: LaneOutcome) -> None:
        description = outcome.description
        draft = description.draft
        facts, decision = self._decide(description)
        forge = self.observer.forge
        if forge is None and decision.status == "edited":
            decision = _edited_locally(draft)
        outcome.status = decision.status
        outcome.actions = decision.actions
        outcome.is_declined = decision.decline is not None
        if facts.is_queued:
            outcome.reason = "it is in the merge queue"
        elif decision.status == "waiting":
            outcome.reason = draft.waiting or "this run has opened as many pull requests as it may"
        if do.Open() in decision.actions:
            self.may_open -= 1
        applier = (
            Publisher(self.observer, facts, description, forge) if forge else Applier(self.observer, facts, description)
        )
        try:
            if not self.options.dry_run:
                applier.apply(decision.actions)
        finally:
            if pull := applier.pull or decision.decline:
                outcome.number = pull.number
                outcome.url = pull.url
        outcome.warnings = applier.warnings
        if decision.status in ("created", "updated", "unchanged") and not facts.is_queued and not self.options.dry_run:
            outcome.gates = applier.gates
            if isinstance(applier, Publisher) and is_granted(draft):
                self._mergeable.append((outcome, applier))

    def _look_for_twins(self) -> None:
        """Gitea lets two runs at once each open a pull request for one branch. The next round closes the later."""
        forge = self.observer.forge
        opened = [outcome.description.draft.lane.branch for outcome in self.outcomes if do.Open() in outcome.actions]
        if forge and forge.is_gitea and opened and not self.options.dry_run:
            pulls = PullIndex(forge, opened)
            pulls.read_open(())
            self.has_lost_a_race |= any(len(pulls.open(branch)) > 1 for branch in opened)


def _edited_locally(draft: Draft) -> Decision:
    """With no forge there is no issue to say it in, so it is an error where it keeps a proposal from being made."""
    if draft.changes:
        cause = f"refusing to overwrite {draft.lane.branch}, which holds a person's work"
        raise BotError(cause, hint="Rename or delete it.")
    return Decision("clean", [])
