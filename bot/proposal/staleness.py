"""Whether `check` fails on the base until a lane merges. A new pin or a carried file never makes it fail."""

from bot.config.project import Project
from bot.errors import BotError
from bot.plan.evaluate import Evaluator
from bot.plan.pins import PinChoices, pins_apart
from bot.plan.scope import Access
from bot.proposal.lanes import Lane


def is_stale_without(lane: Lane, on_base: Project) -> bool:
    try:
        evaluator = Evaluator(on_base, Access(allow_unresolved=True))
        if lane.name is None:
            only_its_own = PinChoices(pins_apart(on_base.config, evaluator.succession.lock_for(lane.scope), lane.scope))
            return bool(evaluator.evaluate([lane.scope], only_its_own).plan().changes)
        # An image's lane is needed only where a person has committed its `file`.
        rendered = evaluator.evaluate([lane.scope]).lock.pins
    except BotError:
        return True
    return any(rendered[slot] != evaluator.lock.pins.get(slot) for slot in lane.slots if slot in rendered)
