"""The pin that a lane proposes for an image: the one on offer, or the one that it proposed before."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from bot.config.scopes import image_in
from bot.images.pins import Pin
from bot.plan.evaluate import Evaluator
from bot.plan.lock import Slot
from bot.promotion.offers import Offer, Offers
from bot.proposal.lanes import Lane


class EarlierPins(NamedTuple):
    """The pins before and after a lane's open proposal, or else its last declined one."""

    before: Mapping[Slot, Pin]
    after: Mapping[Slot, Pin]
    is_open: bool


class Picker:
    """`built` are the images whose `file` a build has brought."""

    def __init__(
        self,
        evaluator: Evaluator,
        offers: Offers,
        earlier_pins: Callable[[Lane], EarlierPins | None],
        built: Collection[str],
    ) -> None:
        self._evaluator = evaluator
        self._config = evaluator.project.config
        self._locked = evaluator.lock.pins
        self._offers = offers
        self._earlier_pins = earlier_pins
        self._built = built

    def is_move(self, slot: Slot, pin: Pin | None) -> bool:
        return pin is not None and pin != self._locked.get(slot)

    def pick(self, lane: Lane, image: str) -> Offer:
        slot = Slot(image, lane.scope)
        # With one lane no history is read, so evaluating finds a file's pin by itself.
        has_file = self._config.images[image].file is not None and self._config.has_lanes
        if has_file and slot in self._locked and self._offers.follows_source(slot):
            return Offer(pin=self._pin_from_file(slot))
        offer = self._offers.offer(slot)
        if offer.pin is None and (offer.failure or offer.ripe):
            return replace(offer, pin=self._earlier_pin(lane, slot, offer))
        return offer

    def _pin_from_file(self, slot: Slot) -> Pin:
        finder = self._evaluator.pin_finder(slot.environment, self._evaluator.project.inputs())
        finder.find([slot.image])
        pin = finder.pins[slot.image]
        # A file that a person committed is followed in any case, as `render` follows it.
        if slot.image in self._built and self.is_move(slot, pin) and self._offers.is_refused(slot, pin):
            return self._locked[slot]
        return pin

    def _earlier_pin(self, lane: Lane, slot: Slot, offer: Offer) -> Pin | None:
        """While the newest pin is unknown or has to wait, the one that the lane proposed before stays."""
        earlier = self._earlier_pins(lane)
        if earlier is None or earlier.before.get(slot) != self._locked.get(slot):
            return None
        pin = earlier.after.get(slot)
        if pin is None or self._offers.is_refused(slot, pin):
            return None
        if offer.failure:
            is_still_good = pin.answers(image_in(self._config.images[slot.image], lane.scope))
        else:
            # A branch can say anything, so only a pin that did stand in the earlier environment counts.
            is_still_good = earlier.is_open and pin in offer.ripe
        return pin if is_still_good else None

    def proposes_a_refused_pin(self, lane: Lane) -> bool:
        """Whether the lane's open pull request holds a pin that has since been skipped or taken back."""
        earlier = self._earlier_pins(lane)
        if earlier is None or not earlier.is_open:
            return False
        for slot in lane.slots:
            pin = earlier.after.get(slot)
            if pin and self.is_move(slot, pin) and self._offers.is_refused(slot, pin):
                return True
        return False
