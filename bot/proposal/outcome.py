"""What a run of `propose` did."""

from dataclasses import dataclass, field

from bot.errors import BotError
from bot.gates.verdict import GateResult, any_blocks
from bot.ledger.report import LedgerReport
from bot.proposal.actions import Action
from bot.proposal.decide import Status
from bot.proposal.describe import Description


@dataclass(eq=False)
class LaneOutcome:
    description: Description
    status: Status
    actions: list[Action] = field(default_factory=list)
    # Of the pull request that the status is about.
    number: int | None = None
    url: str | None = None
    gates: dict[str, GateResult] = field(default_factory=dict)
    # Why it waits, or why it did not merge.
    reason: str = ""
    warnings: list[str] = field(default_factory=list)
    error: BotError | None = None
    # Whether a person declined what the base needs.
    is_declined: bool = False

    @property
    def exit_status(self) -> int:
        if self.error:
            return self.error.exit_status
        return int(bool(self.description.draft.failures) or any_blocks(self.gates))


@dataclass
class RunOutcome:
    # In the order of the config's lanes. A lane that merged more than once is there each time.
    lanes: list[LaneOutcome]
    ledgers: list[LedgerReport]
    has_lanes: bool
    # What went wrong outside every lane.
    errors: list[BotError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def first_lane(self) -> LaneOutcome:
        """The data lane of the first scope: the only lane of a config that has one."""
        return next(lane for lane in self.lanes if not lane.description.draft.lane.is_orphan)
