"""What a run of `propose` did."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.proposal.decide import Status
from bot.proposal.draft import Draft
from bot.review.model import Review


class Outcome(NamedTuple):
    status: Status
    draft: Draft
    # The draft's, with the gates' results.
    review: Review
    # Its number and address.
    pull_request: tuple[int, str] | None = None
    warnings: Sequence[str] = ()
