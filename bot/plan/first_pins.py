"""What to say of the first pin of an image in an environment that has `from`. No promotion has led to it."""

from collections.abc import Iterator, Mapping

from bot.config.scopes import upstream_of
from bot.images.pins import Pin
from bot.plan.lock import Slot
from bot.plan.pins import PinFinder, first_pin_giver, merged_upstream
from bot.text import Code, Line


def first_pin_warnings(finder: PinFinder, pins: Mapping[str, Pin]) -> Iterator[Line]:
    lock = finder.lock
    if not upstream_of(finder.project.config, finder.scope):
        return
    for image, pin in sorted(pins.items()):
        slot = Slot(image, finder.scope)
        # An environment that starts from the pin that everything had so far changes nothing.
        if slot in lock.pins or pin == lock.pins.get(Slot(image)):
            continue
        line = ["The first pin of ", Code(image), " in ", Code(finder.scope or "")]
        if upstream := merged_upstream(finder.project, lock, slot):
            line += [" comes from ", Code(first_pin_giver(lock, upstream).environment or "the lock"), ", with no wait."]
        else:
            line += [" comes from its source, because no earlier environment has one."]
        yield line
