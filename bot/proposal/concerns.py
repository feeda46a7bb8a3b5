"""What needs a person after a run, for the attention issue."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.errors import BotError
from bot.ledger.report import LedgerReport
from bot.plan.strays import stray_warnings
from bot.proposal.apply import Blocked
from bot.proposal.outcome import LaneOutcome
from bot.text import Code, Line, listed


class Concern(NamedTuple):
    """One section of the issue."""

    title: Line
    text: Line = ()
    bullets: Sequence[Line] = ()
    # Shown as it is, in a fence.
    log: str = ""
    ledger: LedgerReport | None = None


def of_error(error: BotError, where: Line = ()) -> Concern:
    return Concern(["The run fails", *where], ["It is tried again on every run."], log=str(error))


def _of_lane_error(outcome: LaneOutcome, error: BotError, where: Line) -> Concern:
    if isinstance(error, Blocked):
        logs = [f"{name}: {result.verdict}\n{result.log}" for name, result in error.results.items() if result.blocks]
        return Concern(["A gate stops the proposal", *where], [f"{error.cause.capitalize()}."], log="\n".join(logs))
    if outcome.description.draft.error:
        kept = ["This is not proposed until it is repaired. What builds bring meanwhile is kept."]
        return Concern(["The render fails", *where], kept, log=str(error))
    return of_error(error, where)


def _of_edited(outcome: LaneOutcome) -> Concern:
    draft = outcome.description.draft
    text = [
        Code(draft.lane.branch),
        " is not updated until its pull request is merged or closed, or the branch is deleted.",
        " What builds bring meanwhile is kept.",
    ]
    if not draft.changes:
        return Concern(["The branch holds a person's work"], text)
    review = outcome.description.review
    waiting: list[Line] = [[review.summary], *review.notes, *review.image_lines, *review.why]
    return Concern(["The branch holds a person's work"], [*text, " This waits:"], waiting)


def of_lane(outcome: LaneOutcome) -> Iterator[Concern]:
    description = outcome.description
    draft = description.draft
    branch = Code(draft.lane.branch)
    where = [" for ", Code(draft.lane.label)] if draft.lane.label else []
    retry = [Code("manifest-bot propose --retry"), " (the workflow's ", Code("retry"), " input)."]
    if outcome.error:
        yield _of_lane_error(outcome, outcome.error, where)
    if outcome.status == "edited":
        yield _of_edited(outcome)
    if outcome.is_declined and description.drafter.is_stale_without(draft.lane):
        text = [
            f"Pull request {outcome.number} was declined, so the base is stale and ",
            Code("check"),
            " fails there.",
        ]
        advice = [" Undo the change to the data, or propose it again with ", *retry]
        yield Concern(["A declined change leaves the outputs out of date", *where], [*text, *advice])
    if parked := [name for name, result in outcome.gates.items() if result.verdict == "parked"]:
        text = ["Three runs did not get the commit on ", branch, " through ", *listed(parked), "."]
        yield Concern(["Gates are parked"], [*text, " They run again when the commit changes, or with ", *retry])
    if draft.failures:
        bullets: list[Line] = [[Code(image), f": {reason}"] for image, reason in draft.failures.items()]
        yield Concern(["An image cannot be looked up", *where], ["Each keeps its pin meanwhile."], bullets)
    if draft.strays:
        yield Concern(["Generated files are in no lock", *where], bullets=stray_warnings(draft.strays))
    parts = draft.rendering.parts if draft.rendering and draft.lane.name is None else []
    if refused := [line for part in parts for line in part.repinned.refused.values()]:
        yield Concern(["A refused image is live", *where], bullets=refused)
