"""The pins that one slot has had, and which of them were taken back."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from bot.images.pins import Pin


class PinVersion(NamedTuple):
    """A slot's pin in one commit."""

    pin: Pin
    commit: str
    time: int


class Stay(NamedTuple):
    """The time during which a slot had one pin, in seconds since 1970."""

    pin: Pin
    since: int
    # None while it still has it.
    until: int | None = None
    # Where a person came back to this pin, the digests that they took back.
    took_back: frozenset[str] = frozenset()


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


def timeline_of(versions: Iterable[PinVersion], is_the_bots: Callable[[str], bool]) -> Timeline:
    """`versions` are oldest first. A person's return to an earlier pin takes back all that came since.

    A return by a commit of the bot's takes nothing back: it only followed the source, or an earlier environment.
    """
    stays: list[Stay] = []
    taken_back: set[str] = set()
    for pin, commit, time in versions:
        # Most versions of the lock are about other pins.
        if stays and stays[-1].pin == pin:
            continue
        digest = digest_of_pin(pin)
        digests = [digest_of_pin(stay.pin) for stay in stays]
        if digests[-1:] == [digest]:
            stays[-1] = stays[-1]._replace(pin=pin)
            continue
        took_back: frozenset[str] = frozenset()
        if digest in digests and not is_the_bots(commit):
            last_stay = max(index for index, earlier in enumerate(digests) if earlier == digest)
            took_back = frozenset(digests[last_stay + 1 :])
            del stays[last_stay:]
        elif stays:
            stays[-1] = stays[-1]._replace(until=time)
        taken_back = (taken_back | took_back) - {digest}
        stays.append(Stay(pin, time, took_back=took_back))
    return Timeline(stays, frozenset(taken_back))
