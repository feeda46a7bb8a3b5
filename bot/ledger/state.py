"""A ledger's state, from the ledger and the evidence for changing it."""

from typing import Any, Literal

from msgspec import Struct

from bot.diff.compare import Difference, compare
from bot.text import Code, Line, listed
from bot.yaml.paths import format_path

LedgerState = Literal["none", "rejected", "adopted", "stale", "awaiting"]


class RuleEdit(Struct):
    """A change of one rule's status that a verdict vouches for."""

    rule_id: str
    from_status: str | None = None
    to_status: str | None = None
    rationale: Any = None


class _Edits(Struct):
    edits: list[RuleEdit] | None = None


class LedgerVerdict(Struct):
    """Whether the job that tried a candidate accepted it."""

    accepted: bool
    reason: Any = None
    outcome: _Edits | None = None

    @property
    def edits(self) -> list[RuleEdit]:
        return (self.outcome.edits or []) if self.outcome else []


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_only_respelled(difference: Difference) -> bool:
    return is_number(difference.old) and is_number(difference.new) and difference.old == difference.new


def same_value(left: Any, right: Any) -> bool:
    """Compared parsed: 1.0 is 1.00, but true is not 1."""
    return all(map(_is_only_respelled, compare(left, right)))


def entry_of(rule: str, ledger: Any) -> dict[str, Any]:
    """A rule need not have an entry, and a ledger need not be a mapping."""
    entry = ledger.get(rule) if isinstance(ledger, dict) else None
    return entry if isinstance(entry, dict) else {}


def why_stale(ledger: Any, candidate: Any, verdict: LedgerVerdict) -> Line:
    """Empty where the verdict's edits turn this ledger into the candidate, or where it lists none."""
    if not verdict.edits:
        return ()
    edited = dict(ledger) if isinstance(ledger, dict) else {}
    for edit in verdict.edits:
        entry = entry_of(edit.rule_id, edited)
        if entry.get("status", edit.from_status) != edit.from_status:
            return [Code(edit.rule_id), " is no longer ", Code(str(edit.from_status))]
        edited[edit.rule_id] = entry | {"status": edit.to_status}
    if same_value(edited, candidate):
        return ()
    rules = dict.fromkeys(format_path(difference.path[:1]) for difference in compare(edited, candidate))
    return ["beyond the verdict's edits, the candidate differs in ", *listed(list(rules))]


def state_of(ledger: Any, candidate: Any, verdict: LedgerVerdict) -> LedgerState:
    if not verdict.accepted:
        return "rejected"
    if same_value(ledger, candidate):
        return "adopted"
    if why_stale(ledger, candidate, verdict):
        return "stale"
    return "awaiting"
