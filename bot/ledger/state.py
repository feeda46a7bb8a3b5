"""A ledger's state, from the ledger and the evidence for changing it."""

from typing import Any, Literal

from msgspec import Struct

from bot.diff.compare import compare
from bot.text import Code, Line, listed
from bot.yaml.paths import format_path, label_of

State = Literal["none", "rejected", "adopted", "stale", "awaiting"]


class Edit(Struct):
    rule_id: str
    from_status: str | None = None
    to_status: str | None = None
    rationale: Any = None


class Outcome(Struct):
    edits: list[Edit] | None = None


class Verdict(Struct):
    accepted: bool
    reason: Any = None
    outcome: Outcome | None = None

    @property
    def edits(self) -> list[Edit]:
        return (self.outcome and self.outcome.edits) or []


def same_value(left: Any, right: Any) -> bool:
    """Compared parsed: 1.0 is 1.00, but true is not 1."""
    numbers = (int, float)
    return all(
        isinstance(d.old, numbers)
        and isinstance(d.new, numbers)
        and d.old == d.new
        and bool not in map(type, (d.old, d.new))
        for d in compare(left, right)
    )


def _why_stale(ledger: Any, candidate: Any, edits: list[Edit]) -> Line:
    if not edits:
        return ()
    edited = dict(ledger) if isinstance(ledger, dict) else {}
    for edit in edits:
        entry = edited.get(edit.rule_id)
        entry = entry if isinstance(entry, dict) else {}
        if entry.get("status", edit.from_status) != edit.from_status:
            return [Code(edit.rule_id), " is no longer ", Code(str(edit.from_status))]
        edited[edit.rule_id] = entry | {"status": edit.to_status}
    if same_value(edited, candidate):
        return ()
    others = list(dict.fromkeys(format_path(difference.path[:1]) for difference in compare(edited, candidate)))
    return ["beyond the verdict's edits, the candidate differs in ", *listed(others)]


def decide(ledger: Any, candidate: Any, verdict: Verdict) -> tuple[State, Line]:
    reason = f": {label_of(verdict.reason)}" if verdict.reason and verdict.reason != "accepted" else ""
    if not verdict.accepted:
        return "rejected", [f"the verdict is no{reason}"]
    if same_value(ledger, candidate):
        return "adopted", ["the ledger already equals the candidate"]
    if why := _why_stale(ledger, candidate, verdict.edits):
        return "stale", ["adopting would undo someone's change: ", *why]
    return "awaiting", [f"the verdict is accepted{reason}"]
