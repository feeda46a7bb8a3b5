"""Release tags and semver ranges."""

import re
from collections.abc import Iterable

RELEASE = re.compile(r"v?([0-9]+\.[0-9]+(?:\.[0-9]+)?)")


def releases(tags: Iterable[str], wanted: str) -> list[str]:
    """The release tags in a range, highest first. Of 1.2 and 1.2.0 the longer comes first, since it does not move."""
    from packaging.specifiers import SpecifierSet
    from packaging.version import Version

    versions = {tag: Version(match[1]) for tag in tags if (match := RELEASE.fullmatch(tag))}
    allowed = SpecifierSet(wanted)
    matching = (tag for tag, version in versions.items() if version in allowed)
    return sorted(matching, key=lambda tag: (versions[tag], tag.count("."), tag), reverse=True)


def is_newer_than(tag: str, other: str) -> bool:
    """By the numbers that each starts with, as `2.1-alpine` does."""
    starts = (re.match(r"v?((?:[0-9]+\.?)*)", name) for name in (tag, other))
    first, second = ([int(number) for number in re.findall("[0-9]+", start[1])] if start else [] for start in starts)
    return first > second
