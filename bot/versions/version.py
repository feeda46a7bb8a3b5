"""Versions and their order."""

import re
from typing import Self

from msgspec import Struct

IDENTIFIERS = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_VERSION = re.compile(rf"v?(?P<numbers>[0-9]+(?:\.[0-9]+)*)(?:-(?P<prerelease>{IDENTIFIERS}))?(?:\+{IDENTIFIERS})?")
_USUAL_LENGTH = 3


class Version(Struct, frozen=True, order=True):
    """Compares as Semantic Versioning says, but may have any count of numbers. Make one with `of`."""

    # At least three, and with no zero at the end past the third, so that 1.2 equals 1.2.0.0.
    numbers: tuple[int, ...]
    is_release: bool
    # Each identifier as (is a word, number, word), since numbers come before words.
    prerelease: tuple[tuple[bool, int, str], ...]

    @classmethod
    def of(cls, numbers: list[int], prerelease: str | None = None) -> Self:
        padded = numbers + [0] * (_USUAL_LENGTH - len(numbers))
        while len(padded) > _USUAL_LENGTH and padded[-1] == 0:
            padded.pop()
        identifiers = prerelease.split(".") if prerelease else []
        return cls(tuple(padded), not identifiers, tuple(map(_rank, identifiers)))

    @property
    def major(self) -> int:
        return self.numbers[0]


def _rank(identifier: str) -> tuple[bool, int, str]:
    if identifier.isdecimal():
        return False, int(identifier), ""
    return True, 0, identifier


def numbers_in(text: str) -> list[int]:
    return [int(digits) for digits in re.findall("[0-9]+", text)]


def parse_version(text: str) -> Version | None:
    """Such as `v1`, `1.2.3` or `1.2.3-rc.1+build`. Any suffix after a dash counts as a pre-release."""
    match = _VERSION.fullmatch(text)
    if match is None:
        return None
    return Version.of(numbers_in(match["numbers"]), match["prerelease"])
