"""What the first-parent history of the lock says about each pin."""

from collections.abc import Iterator
from functools import cached_property

from bot.config.project import Project
from bot.config.scopes import upstream_of
from bot.git.history import History
from bot.git.objects import is_absent
from bot.images.pins import Pin
from bot.plan.lock import Lock, Slot, pins_in_text, read_lock
from bot.promotion.timeline import Timeline, digest_of_pin, timeline_of
from bot.trees.commit import CommitTree


class PinHistory:
    """The history up to one commit. Git's log is read only when a question needs it."""

    def __init__(self, project: Project, history: History, tip: CommitTree) -> None:
        self._project = project
        self._history = history
        self.tip = tip
        self._timelines: dict[Slot, Timeline] = {}

    @cached_property
    def merged(self) -> Lock:
        return read_lock(self.tip, self._project.lock_path)

    @cached_property
    def _versions(self) -> list[tuple[int, dict[Slot, Pin]]]:
        """The time and the pins of each version of the lock, oldest first."""
        found = self._history.versions(self.tip.commit, self._project.lock_path)
        versions = [version for version in found if not is_absent(version.blob)]
        if not versions:
            return []
        older = versions[:0:-1]
        self._history.refs.prefetch({version.blob for version in older})
        read = self._history.repository.read_object
        pins = [(version.time, pins_in_text(read(version.blob))) for version in older]
        return [*pins, (versions[0].time, self.merged.pins)]

    def _pins_over_time(self, slot: Slot) -> Iterator[tuple[int, Pin]]:
        for time, pins in self._versions:
            if slot in pins:
                yield time, pins[slot]
            # Before there were environments, each had the one pin that there was.
            elif Slot(slot.image) in pins and not any(other.environment for other in pins):
                yield time, pins[Slot(slot.image)]

    def timeline(self, slot: Slot) -> Timeline:
        if slot not in self._timelines:
            self._timelines[slot] = timeline_of(self._pins_over_time(slot))
        return self._timelines[slot]

    def is_taken_back(self, slot: Slot, pin: Pin) -> bool:
        """Whether a pin was taken back in this environment, or in an earlier one."""
        config = self._project.config
        digest = digest_of_pin(pin)
        for environment in [slot.environment, *upstream_of(config, slot.environment)]:
            place = Slot(slot.image, environment)
            if digest in self.merged.taken_back.get(place, ()):
                return True
            # With one pull request for everything, a revert is only a revert: `skip` refuses a digest there.
            if config.has_lanes and place in self.merged.pins and digest in self.timeline(place).taken_back:
                return True
        return False
