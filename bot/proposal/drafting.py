"""The draft of every lane, from the base, the carried files and the pins on offer."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from bot.config.project import Project
from bot.config.scopes import Scope, image_in
from bot.errors import BotError
from bot.images.pins import Pin
from bot.paths import RepoPath
from bot.plan.commit import stage_plan
from bot.plan.evaluate import Evaluator
from bot.plan.lock import Slot
from bot.plan.moves import isolate_move
from bot.plan.pins import PinChoices
from bot.plan.rendering import Rendering
from bot.plan.scope import Access
from bot.plan.strays import find_strays
from bot.promotion.history import PinHistory
from bot.promotion.lookups import look_up
from bot.promotion.offers import Offer, Offers
from bot.promotion.timeline import timestamp
from bot.promotion.update import evaluate_with
from bot.proposal.carry import Carry
from bot.proposal.draft import Draft
from bot.proposal.lanes import Lane
from bot.proposal.pending import Files, Pending
from bot.text import Code, listed
from bot.trees.commit import CommitTree
from bot.trees.overlay import Overlay
from bot.trees.tree import refuse_ignored


class EarlierPins(NamedTuple):
    """The pins before and after a lane's open proposal, or else its last declined one."""

    before: Mapping[Slot, Pin]
    after: Mapping[Slot, Pin]
    is_open: bool


class Drafter:
    """`project` is the config on the base."""

    def __init__(
        self,
        carry: Carry,
        base: CommitTree,
        pending: Pending,
        history: PinHistory,
        earlier_pins: Callable[[Lane], EarlierPins | None],
    ) -> None:
        self.carry = carry
        self.base = base
        self.pending = pending
        self.history = history
        self.earlier_pins = earlier_pins
        self.project: Project = replace(carry.project, tree=Overlay(base, pending.files))
        self.evaluator = Evaluator(self.project, Access(may_fetch=True))
        self.lock = self.evaluator.lock

    def draft(self, lanes: list[Lane]) -> list[Draft]:
        scopes = list(dict.fromkeys(lane.scope for lane in lanes))
        self.lookups = look_up(self.project, self.lock, scopes, self.project.config.images)
        self.offers = Offers(self.evaluator, self.lookups, self.history)
        drafts: dict[Lane, Draft] = {}
        # What is outside every environment comes last: its lane takes the carried files that no other wants.
        for scope in sorted(scopes, key=lambda scope: scope is None):
            data_lane, *image_lanes = [lane for lane in lanes if lane.scope == scope]
            taken = {path for draft in drafts.values() for path in draft.carried}
            drafts[data_lane] = self._guarded(data_lane, self._data_draft, taken)
            for lane in image_lanes:
                drafts[lane] = self._guarded(lane, self._image_draft, drafts[data_lane])
        return [drafts[lane] for lane in lanes]

    def _guarded(self, lane: Lane, make: Callable[..., Draft], context: object) -> Draft:
        """One lane's error does not stop the others."""
        try:
            return make(lane, context)
        except BotError as error:
            if self.pending.files and lane.name is None:
                names = "".join(listed([self.project.name_of(path) for path in sorted(self.pending.files)]))
                note = f"These were carried onto the base: {names}. `--fresh` drops those of earlier runs."
                error.hint = f"{error.hint}\n{note}".strip()
            return Draft(lane, error=error)

    def _offer(self, lane: Lane, image: str) -> Offer:
        slot = Slot(image, lane.scope)
        # With one lane no history is read, so evaluating finds a file's pin by itself.
        has_file = image in self.carry.image_files and self.project.config.has_lanes
        if has_file and slot in self.lock.pins and self.offers.follows_source(slot):
            return self._offer_from_file(slot)
        offer = self.offers.offer(slot)
        if offer.pin is None:
            is_on_its_way = bool(offer.failure or offer.ripe)
            return replace(offer, pin=self._earlier_pin(lane, slot, offer)) if is_on_its_way else offer
        if not offer.upstream and not offer.pin.revision and self._moves(offer.pin, image, lane.scope):
            return replace(offer, pin=self._with_known_origin(lane, slot, offer.pin))
        return offer

    def _with_known_origin(self, lane: Lane, slot: Slot, pin: Pin) -> Pin:
        """A registry may tell an image's source on one run and fail to on the next. That is no new proposal."""
        earlier = self.earlier_pins(lane)
        proposed = earlier.after.get(slot) if earlier else None
        if proposed is None or proposed.pin != pin.pin:
            return pin
        return replace(pin, source=proposed.source, revision=proposed.revision)

    def _offer_from_file(self, slot: Slot) -> Offer:
        finder = self.evaluator.pin_finder(slot.environment, self.project.inputs())
        finder.find([slot.image])
        pin = finder.pins[slot.image]
        # A file that a person committed is followed in any case, as `render` follows it.
        is_carried = self.carry.image_files[slot.image] in self.pending.files
        if is_carried and pin != self.lock.pins[slot] and self.offers.is_refused(slot, pin):
            return Offer(pin=self.lock.pins[slot])
        return Offer(pin=pin)

    def _earlier_pin(self, lane: Lane, slot: Slot, offer: Offer) -> Pin | None:
        """While the newest pin is unknown or has to wait, the one that the lane proposed before stays."""
        earlier = self.earlier_pins(lane)
        if earlier is None or earlier.before.get(slot) != self.lock.pins.get(slot):
            return None
        pin = earlier.after.get(slot)
        if pin is None or self.offers.is_refused(slot, pin):
            return None
        if offer.failure:
            return pin if pin.answers(image_in(self.project.config.images[slot.image], lane.scope)) else None
        return pin if earlier.is_open and pin in offer.ripe else None

    def _frozen(self, scope: Scope) -> dict[Slot, Pin]:
        """The pins that only their own lanes move."""
        config = self.project.config
        apart = [Slot(name, scope) for name, image in config.images.items() if config.is_apart(image)]
        return {slot: self.lock.pins[slot] for slot in apart if slot in self.lock.pins}

    def _evaluate(self, scope: Scope, offers: Mapping[str, Offer]) -> Rendering:
        chosen = self._frozen(scope) | {Slot(image, scope): offer.pin for image, offer in offers.items() if offer.pin}
        return evaluate_with(self.evaluator, [scope], PinChoices(chosen, self.lookups.pins), self.lookups)

    def _moved_files(self, rendering: Rendering, scope: Scope, offers: Mapping[str, Offer]) -> set[RepoPath]:
        """The `file`s of the images whose pins these offers take from them."""
        moved = [image for image in offers if self._moves(rendering.lock.pins.get(Slot(image, scope)), image, scope)]
        from_source = [image for image in moved if not offers[image].upstream]
        return {self.carry.image_files[image] for image in from_source if image in self.carry.image_files}

    def _moves(self, pin: Pin | None, image: str, scope: Scope) -> bool:
        return pin is not None and pin != self.lock.pins.get(Slot(image, scope))

    def _data_draft(self, lane: Lane, taken: Collection[RepoPath]) -> Draft:
        config = self.project.config
        together = [name for name, image in config.images.items() if not config.is_apart(image)]
        offers = {image: self._offer(lane, image) for image in together}
        rendering = self._evaluate(lane.scope, offers)
        offers = {image: offer for image, offer in offers.items() if Slot(image, lane.scope) in rendering.lock.pins}
        carried = set(filter(rendering.is_input, self.pending.files)) | self._moved_files(rendering, lane.scope, offers)
        if not config.has_lanes:
            carried = set(self.pending.files)
        elif lane.scope is None:
            carried |= self.pending.files.keys() - taken - set(self.carry.image_files.values())
        draft = self._staged(Draft(lane, rendering, offers=offers), rendering.files, carried)
        draft.strays = find_strays(rendering)
        draft.warnings = [*rendering.warnings, *draft.warnings]
        if {change.path for change in draft.changes} <= self.pending.rejected:
            draft.staged = []
        return draft

    def _image_draft(self, lane: Lane, data: Draft) -> Draft:
        slots = [Slot(image, lane.scope) for image in lane.images]
        offers = {slot.image: self._offer(lane, slot.image) for slot in slots if slot in self.lock.pins}
        draft = Draft(lane, offers=offers, waiting=_wait_for_after(offers))
        moving = [
            Slot(image, lane.scope) for image, offer in offers.items() if self._moves(offer.pin, image, lane.scope)
        ]
        if not moving:
            return draft
        if data.rendering is None or data.plan is None:
            return self._held_up(draft, "its environment does not render" if lane.scope else "the base does not render")
        moved = self._evaluate(lane.scope, {**data.offers, **offers})
        moving = [slot for slot in moving if slot in moved.lock.pins]
        if not moving:
            return draft
        move = isolate_move(data.rendering, data.plan, moved, moving)
        if move.entangled:
            return self._held_up(draft, f"{data.lane.branch} has a change to {''.join(listed(move.entangled))}")
        draft.rendering = move.rendering
        (part,) = moved.parts
        draft.warnings = [line for image in lane.images for line in part.repinned.unpinned.get(image, ())]
        return self._staged(draft, move.files, self._moved_files(moved, lane.scope, offers))

    def _held_up(self, draft: Draft, reason: str) -> Draft:
        """An open pull request stays while its lane waits, unless it holds a pin that has been refused since."""
        earlier = self.earlier_pins(draft.lane)
        proposed = earlier.after.items() - earlier.before.items() if earlier and earlier.is_open else set()
        draft.waiting = reason
        draft.is_held_up = not any(
            self.offers.is_refused(slot, pin) for slot, pin in proposed if slot in self.lock.pins
        )
        return draft

    def _staged(self, draft: Draft, files: Files, carried: Collection[RepoPath]) -> Draft:
        assert draft.rendering is not None
        draft.carried = sorted(self.pending.files.keys() & carried)
        brought = {path: self.pending.files[path] for path in draft.carried}
        # A carried file may be re-pinned as well.
        draft.plan = draft.rendering.plan_from(self.base, brought | files, draft.carried)
        refuse_ignored(self.base, [change.path for change in draft.plan.changes if change.new is not None])
        draft.staged = stage_plan(draft.plan, self.base)
        for image, offer in draft.offers.items():
            if offer.is_way_back:
                reason = [": its pin was taken back in ", Code(offer.upstream or ""), "."]
                draft.warnings.append(["This is a downgrade of ", Code(image), *reason])
        draft.waiting = draft.waiting or _wait_for_after(draft.offers)
        return draft

    @cached_property
    def _on_base_alone(self) -> Evaluator:
        return Evaluator(self.carry.project, Access(allow_pending=True))

    def is_stale_without(self, lane: Lane) -> bool:
        """Whether `check` fails on the base until this lane merges. A new pin or a carried file never makes it."""
        try:
            if lane.name is None:
                frozen = PinChoices(self._frozen(lane.scope))
                return bool(self._on_base_alone.evaluate([lane.scope], frozen).plan().changes)
            pins = self._on_base_alone.evaluate([lane.scope]).lock.pins
        except BotError:
            return True
        return any(self._moves(pins.get(Slot(image, lane.scope)), image, lane.scope) for image in lane.images)


def _wait_for_after(offers: Mapping[str, Offer]) -> str:
    waits = [(offer.due, offer.upstream) for offer in offers.values() if offer.due]
    if not waits:
        return ""
    due, upstream = min(waits)
    return f"the pin in {upstream} has to stand there until {timestamp(due)}"
