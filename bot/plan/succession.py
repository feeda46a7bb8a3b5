"""The pins that a scope takes over with another's outputs, so that a change of layout changes no running image."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property

from msgspec.structs import replace

from bot.config.project import Project
from bot.config.scopes import Scope, instances
from bot.errors import BotError
from bot.images.pins import Pin
from bot.paths import TOP, RepoPath, folders_above, parent
from bot.plan.lock import Lock, Slot
from bot.plan.renames import Renames, match_renames
from bot.text import Code, Line


class Succession:
    """`uses_images` is asked about an environment that has no pins, and only while the lock has one that is gone."""

    def __init__(self, project: Project, lock: Lock, uses_images: Callable[[str], bool]) -> None:
        self._project = project
        self._lock = lock
        self._uses_images = uses_images
        self._pinned = {slot.environment for slot in lock.pins if slot.environment}
        # The environments that have pins, and that the config no longer has.
        self.gone = self._pinned - project.config.environments.keys()

    @cached_property
    def _in_place(self) -> dict[Scope, str]:
        """For a scope in whose folders one other environment's outputs lie, that environment."""
        if not self._lock.environments:
            return {}
        path_of = self._project.inputs().path_of
        writers: dict[RepoPath, set[Scope]] = {}
        for instance in instances(self._project.config):
            writers.setdefault(path_of(instance.target.output), set()).add(instance.scope)
        found: dict[Scope, set[str]] = {}
        for folder, recorded in {(parent(path), name) for path, name in self._lock.environments.items()}:
            around = [writers[above] for above in (folder, *folders_above(folder), TOP) if above in writers]
            is_still_theirs = any(recorded in scopes for scopes in around)
            if around and len(around[0]) == 1 and not is_still_theirs:
                (scope,) = around[0]
                found.setdefault(scope, set()).add(recorded)
        return {scope: min(names) for scope, names in found.items() if len(names) == 1}

    @cached_property
    def _renames(self) -> Renames:
        if not self.gone:
            return Renames({}, {})
        without_pins = [name for name in self._project.config.environments if name not in self._pinned]
        in_place = {scope: name for scope, name in self._in_place.items() if scope}
        return match_renames(self.gone, list(filter(self._uses_images, without_pins)), in_place)

    @cached_property
    def givers(self) -> dict[Slot, Slot]:
        """For each slot that has no pin and takes one over, the slot that has it."""
        givers = {}
        for scope, predecessor in [*self._in_place.items(), *self._renames.former.items()]:
            for image in self._lock.pins_in(predecessor):
                if Slot(image, scope) not in self._lock.pins:
                    givers[Slot(image, scope)] = Slot(image, predecessor)
        return givers

    def lock_for(self, scope: Scope) -> Lock:
        """The lock as a scope starts from it, with the pins that are taken over in their new places too."""
        if not self.givers:
            return self._lock
        pins = dict(self._lock.pins)
        taken_back = dict(self._lock.taken_back)
        for heir, giver in self.givers.items():
            # An environment would mistake a pin outside every environment for the one that all started from.
            if heir.environment is None and scope is not None:
                continue
            pins[heir] = pins[giver]
            if giver in taken_back:
                taken_back[heir] = taken_back[giver]
        return replace(self._lock, pins=pins, taken_back=taken_back)

    def warnings(self, scope: Scope, used: Collection[str]) -> list[Line]:
        givers = [giver for heir, giver in self.givers.items() if heir.environment == scope and heir.image in used]
        if not givers:
            return []
        heir = Code(scope) if scope else "What is outside every environment"
        return [[heir, " keeps the pins of ", Code(givers[0].environment or ""), ", whose place it takes."]]

    def refuse_doubtful(self, scope: Scope, pins: Mapping[str, Pin]) -> None:
        """First pins are no loss where they are what each environment that this may have been runs."""
        candidates = sorted(self._renames.doubtful.get(scope or "", ()))
        for name in candidates:
            if any(pins.get(image, pin).pin != pin.pin for image, pin in self._lock.pins_in(name).items()):
                cause = f"environment {scope} is either new, or {' or '.join(candidates)} under another name"
                hint = "If it was renamed, rename its key in the lock too. If it is new, add it in a later change."
                raise BotError(cause, self._project.lock_name, hint=hint)

    def settle(self, new: Lock, awaits_pin: Callable[[Slot], bool]) -> None:
        """A pin stays in `new` while a slot `awaits_pin`. A renamed environment's go once they are taken over."""
        awaited = {giver for heir, giver in self.givers.items() if awaits_pin(heir)}
        succeeded = {name for heir, name in self._renames.former.items() if new.pins_in(heir)}
        for slot, pin in self._lock.pins.items():
            if slot in awaited:
                new.pins.setdefault(slot, pin)
            elif slot.environment in succeeded & self.gone:
                new.pins.pop(slot, None)
