"""Which image of the config a hand-written value belongs to."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache

from bot.config.images import Image
from bot.images.pins import Pin, rule_of
from bot.reference import Location, Reference

_NAME = re.compile(rb"[a-z0-9]+")


class Owners:
    """The images that have `repin`, by their repository. `patterns` are always those that list the file at hand."""

    def __init__(self, images: Mapping[str, Image], pins: Mapping[str, Pin], old_pins: Mapping[str, Pin]) -> None:
        self.images = images
        self.pins = pins
        self._old_pins = old_pins
        self._by_location: dict[Location, list[str]] = defaultdict(list)
        self._by_path: dict[str, list[str]] = defaultdict(list)
        for name in pins:
            if images[name].repin:
                for location in {reference.location for reference in self._references(name)}:
                    self._by_location[location].append(name)
                    self._by_path[location.path].append(name)
        self._last_words = {_NAME.findall(path.encode())[-1] for path in self._by_path}
        self._followers = cache(self._find_followers)

    def _references(self, name: str) -> list[Reference]:
        return [pin.reference for pin in (self.pins[name], self._old_pins.get(name)) if pin]

    def _listing(self, names: Collection[str], patterns: set[str]) -> list[str]:
        return [name for name in names if not patterns.isdisjoint(self.images[name].repin)]

    def bearing_on(self, repositories: Iterable[str]) -> dict[str, object]:
        """All that the answers for values in these repositories depend on, by the image's name."""
        bearing: dict[str, object] = {}
        for repository in repositories:
            names = [*self._by_location.get(Reference(repository).location, ()), *self._by_path.get(repository, ())]
            for name in names:
                bearing[name] = (self.images[name], self.pins[name], self._old_pins.get(name))
        return bearing

    def may_be_named_in(self, content: bytes) -> bool:
        """A quick test that spares parsing most files that name no image. Without its zeros, UTF-16 counts too."""
        return not self._last_words.isdisjoint(_NAME.findall(content.replace(b"\0", b"")))

    def of_repository(self, value: Reference, patterns: set[str]) -> list[str]:
        """The images in the value's repository, whatever its tag."""
        return self._listing(self._by_location.get(value.location, ()), patterns)

    def of_path(self, value: Reference, patterns: set[str]) -> list[str]:
        """The images that the value would name, given their registry."""
        return self._listing(self._by_path.get(value.repository, ()), patterns)

    def of(self, value: Reference, patterns: set[str]) -> list[str]:
        """The images that follow the value. Of several ranges over one repository, those that hold its tag."""
        followers = self._listing(self._followers(value.location, value.tag), patterns)
        if len(followers) < 2:
            return followers
        holders = [name for name in followers if self._allows(name, value.tag or "")]
        return holders or followers

    def _allows(self, name: str, tag: str) -> bool:
        rule = rule_of(self.images[name])
        return rule is not None and rule.allows(tag)

    def _find_followers(self, location: Location, tag: str | None) -> list[str]:
        return [name for name in self._by_location.get(location, ()) if self._follows(name, tag)]

    def _follows(self, name: str, tag: str | None) -> bool:
        image = self.images[name]
        if image.file or tag is None:
            return True
        # The old pin's tag counts, so that values move along when the config changes.
        if any(tag == reference.tag for reference in self._references(name)):
            return True
        rule = rule_of(image)
        return rule is not None and rule.replaces(tag, self.pins[name].reference.tag or "")
