"""The pins that one slot has had, and which of them were taken back."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from bot.images.pins import Pin


class Stay(NamedTuple):
    """The time during which a slot had one pin, in seconds since 1970."""

    pin: Pin
    since: int
    # None while it still has it.
    until: int | None = None
    # Whether the slot came back to this pin from a later one.
    is_return: bool = False


class Timeline(NamedTuple):
    # The pins that led to the present one, which is last. Those that were taken back are not among them.
    stays: list[Stay]
    taken_back: frozenset[str]


def timestamp(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")


def short_name(pin: Pin) -> str:
    """What a person calls a pin: its version where it has one, or else the start of its digest."""
    tag = pin.reference.tag or ""
    digest = digest_of_pin(pin).removeprefix("sha256:")[:12]
    is_version = any(character.isdigit() for character in tag)
    return tag if is_version else "@".join(filter(None, (tag, digest)))


def digest_of_pin(pin: Pin) -> str:
    return pin.reference.digest or ""


def timeline_of(pins: Iterable[tuple[int, Pin]]) -> Timeline:
    """`pins` are a slot's pin at each time, oldest first. A return to an earlier pin takes back all that came since."""
    stays: list[Stay] = []
    taken_back: set[str] = set()
    for time, pin in pins:
        digest = digest_of_pin(pin)
        digests = [digest_of_pin(stay.pin) for stay in stays]
        if digests[-1:] == [digest]:
            stays[-1] = stays[-1]._replace(pin=pin)
            continue
        is_return = digest in digests
        if is_return:
            earlier = digests.index(digest)
            taken_back.update(digests[earlier + 1 :])
            del stays[earlier:]
        elif stays:
            stays[-1] = stays[-1]._replace(until=time)
        taken_back.discard(digest)
        stays.append(Stay(pin, time, is_return=is_return))
    return Timeline(stays, frozenset(taken_back))
