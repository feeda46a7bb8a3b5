"""Carrying a status out."""

from msgspec.structs import replace

from bot.errors import RaceLost
from bot.forge.client import PullRequest
from bot.gates.run import run_gates
from bot.proposal.branch import Proposal
from bot.proposal.decide import Status
from bot.proposal.draft import Draft
from bot.proposal.observe import Observed, state_of, was_superseded
from bot.proposal.outcome import Outcome
from bot.proposal.publish import Publisher, body_for
from bot.proposal.state import VERSION, State
from bot.proposal.tries import Tries


def _push(status: Status, seen: Observed, proposal: Proposal) -> tuple[str, str]:
    """The branch's tip afterwards, and the commit of the base that it stands on."""
    pushed = seen.live
    if seen.tip and pushed and pushed.id == proposal.id and (status == "unchanged" or pushed.base == proposal.base):
        return seen.tip, pushed.base
    seen.remote.push(seen.project.branch, proposal.commit, seen.tip)
    return proposal.commit, proposal.base


def _open(seen: Observed, body: str) -> PullRequest:
    project, forge = seen.project, seen.forge
    pull = forge.open_pull_request(
        project.branch, seen.base_name, project.title, body, project.config.pull_request.draft
    )
    if any(other.is_open and other.number < pull.number for other in forge.pull_requests(project.branch, list)[0]):
        raise RaceLost("another run opened the pull request first")
    return pull


def _propose(status: Status, seen: Observed, draft: Draft, proposal: Proposal, retry: bool) -> Outcome:
    project, review, earlier = seen.project, draft.review, state_of(seen.open) if seen.open else None
    tip, base = _push(status, seen, proposal)
    state = State(VERSION, proposal.content(project), reviewers=earlier.reviewers if earlier else [])
    publisher = Publisher(seen.forge, seen.open or _open(seen, body_for("", review, state)))
    publisher.add_labels(project)
    state, warnings = publisher.ask_reviewers(project, state)
    tries = Tries(project, seen.forge, tip)
    if (results := tries.settled(earlier, retry)) is None:
        publisher.show(review, state, tries.key, tries.known(earlier))
        tries.begin(retry)
        results = run_gates(draft.plan, seen.history.repository, tip, base)
    publisher.show(review, state, tries.key, results)
    tries.report(results)
    return Outcome(status, draft, replace(review, gates=results), publisher.pull[:2], warnings)


def act(status: Status, seen: Observed, draft: Draft, retry: bool) -> Outcome:
    pull, proposal = seen.open, draft.proposal
    for twin in seen.twins:
        Publisher(seen.forge, twin).close(base=None)
    if proposal and (status in ("created", "updated") or (status == "unchanged" and seen.holds(proposal))):
        return _propose(status, seen, draft, proposal, retry)
    if status == "edited" and pull:
        Publisher(seen.forge, pull).comment("edited")
    if status == "superseded" and pull:
        Publisher(seen.forge, pull).close(base=seen.base_name)
    if status == "declined" and proposal:
        pull = seen.declined(proposal)
    is_left_over = status in ("clean", "declined") and seen.is_finished and was_superseded(seen.closed[0])
    if seen.tip and (status == "superseded" or is_left_over):
        seen.remote.push(seen.project.branch, None, seen.tip)
    return Outcome(status, draft, draft.review, pull[:2] if pull else None)
