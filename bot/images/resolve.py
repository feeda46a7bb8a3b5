"""Asking registries for the pins of tracked images, side by side."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from bot.config.images import Image
from bot.data.shapes import nearest
from bot.errors import BotError, UnresolvedError
from bot.images.credentials import LookupFailed
from bot.images.pins import Pin, rule_of
from bot.reference import Reference

_LOOKUPS_AT_ONCE = 8


class Resolution(Struct, frozen=True):
    pins: dict[str, Pin]
    # Image to the reason why its look-up failed. These are not in `pins`.
    failures: dict[str, str]

    def with_fallbacks(self, images: Mapping[str, Image], *fallbacks: Mapping[str, Pin]) -> dict[str, Pin]:
        """A failed look-up is unknown, not unchanged: the first fallback that answers the config stays."""
        pins = dict(self.pins)
        for name, reason in self.failures.items():
            image = images[name]
            usable = (known[name] for known in fallbacks if name in known and known[name].answers(image))
            if (pin := next(usable, None)) is None:
                raise UnresolvedError(f"image `{name}` has no pin, and its look-up failed: {reason}")
            pins[name] = pin
        return pins


def _look_up(image: Image, tracked: Reference, locked: Pin | None) -> Pin | str:
    from bot.images.registry import RegistryRepository

    registry = RegistryRepository(tracked)
    try:
        rule = rule_of(image)
        tags = rule.best_first(registry.tags()) if rule else [tracked.tag or ""]
        for tag in tags:
            if (digest := registry.digest(tag)) not in image.skip:
                return Pin(str(Reference(tracked.repository, tag, digest)), image.track, image.semver, image.tags)
    except LookupFailed as failure:
        return str(failure)
    finally:
        registry.session.close()
    return (locked or "every digest on offer is in `skip`") if tags else f"no release tag matches {image.semver}"


def images_named(names: Collection[str], images: Mapping[str, Image], config_name: str) -> Mapping[str, Image]:
    """The images that a command line names, or all of them where it names none."""
    for name in names:
        if name not in images:
            raise BotError(f"no image is named `{name}`", config_name, hint=nearest(name, list(images)))
    return {name: images[name] for name in names} or images


def resolve(images: Mapping[str, Image], locked: Mapping[str, Pin]) -> Resolution:
    """Look up every tracked image, but for those that are held and have a pin."""
    with ThreadPoolExecutor(_LOOKUPS_AT_ONCE) as pool:
        lookups = {}
        for name, image in images.items():
            current = locked[name] if name in locked and locked[name].answers(image) else None
            if image.track and not (image.hold and current):
                lookups[name] = pool.submit(_look_up, image, image.tracked_reference(), current)
    answers = {name: lookup.result() for name, lookup in lookups.items()}
    return Resolution(
        {name: answer for name, answer in answers.items() if isinstance(answer, Pin)},
        {name: answer for name, answer in answers.items() if isinstance(answer, str)},
    )
