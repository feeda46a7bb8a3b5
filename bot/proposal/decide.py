"""The facts about branch and pull request, to a status. The first rule that applies wins."""

from typing import Literal, NamedTuple

Status = Literal["edited", "superseded", "clean", "declined", "unchanged", "updated", "created"]


class Facts(NamedTuple):
    # The branch holds a person's work that no merged or closed pull request keeps.
    has_persons_work: bool = False
    is_open: bool = False
    has_changes: bool = False
    lookup_failed: bool = False
    # A person closed this very content, and no later pull request had it.
    was_declined: bool = False
    retry: bool = False
    has_same_id: bool = False
    base_moved: bool = False
    # The base no longer holds the commit that the proposal stands on.
    base_rewritten: bool = False
    gates_block: bool = False
    rebase_when_behind: bool = False


def decide(facts: Facts) -> Status:
    is_declined = facts.has_changes and facts.was_declined and not facts.retry
    if facts.has_persons_work:
        return "edited"
    if facts.is_open and (is_declined or not facts.has_changes):
        # What a failed look-up would have found is unknown, so nothing is closed.
        return "unchanged" if facts.lookup_failed else "superseded"
    if not facts.has_changes:
        return "clean"
    if is_declined:
        return "declined"
    if not facts.is_open:
        return "created"
    must_rebuild = facts.base_rewritten or (facts.base_moved and (facts.gates_block or facts.rebase_when_behind))
    return "unchanged" if facts.has_same_id and not must_rebuild else "updated"
