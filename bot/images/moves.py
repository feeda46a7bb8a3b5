"""What kind of move it is when one image reference takes the place of another."""

import re
from typing import Literal, NamedTuple

from bot.images.pins import Pin
from bot.reference import Reference
from bot.versions.tags import TagRule
from bot.versions.version import Version, numbers_in

# `unordered` is from a version to a date, a commit or a word, which may be older or newer by any step.
RiskyStep = Literal["downgrade", "major", "unordered"]

# Such as `v1.2.3`, `15-alpine`, `release-1.2` or `2.0.0rc1`, but not the commit `3fa9c1e`.
_VERSION_IN_TAG = re.compile(
    r"(?P<prefix>(?:[A-Za-z]+[._-])*)[vV]?(?P<numbers>\d{4}-\d\d-\d\d(?:T[\d-]+Z)?|\d+(?:\.\d+)*)"
    r"(?:[._-]?(?P<prerelease>(?:alpha|beta|rc|pre|preview|dev|snapshot)[.-]?\d*)\b.*"
    r"|(?P<suffix>[_+-].*|(?<=\.\d)\D.*))?",
    re.IGNORECASE,
)
# A first number from here on is a year, a date or the number of a build.
_NO_MAJOR_FROM = 1000
# Such as `15` or `app-1.2`, but not `build-41`.
_HAS_A_MAJOR = re.compile(r"^[vV]?\d|\d\.\d")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_SHORT_COMMIT = 7


class _Parts(NamedTuple):
    """The parts of a tag that no rule describes."""

    numbers: list[int]
    prerelease: str | None
    # Such as `-r10` or `-alpine`.
    suffix: str

    def version(self, length: int | None = None) -> Version:
        return Version.of(self.numbers[:length], self.prerelease)


def _parts(tag: str) -> _Parts | None:
    match = _VERSION_IN_TAG.fullmatch(tag)
    if match is None or re.search(r"(?i)\b(?:sha|git|commit)\b", match["prefix"]):
        return None
    numbers = numbers_in(match["numbers"])
    if len(numbers) == 1 and len(match["numbers"]) == _SHORT_COMMIT:
        return None
    prerelease = ".".join(re.findall(r"\d+|[a-z]+", (match["prerelease"] or "").lower()))
    return _Parts(numbers, prerelease or None, match["suffix"] or "")


def _versions(old: str, new: str, rule: TagRule | None) -> tuple[Version | None, Version | None]:
    if rule and rule.version(old) and rule.version(new):
        return rule.version(old), rule.version(new)
    before = _parts(old)
    after = _parts(new)
    if before is None or after is None:
        old_version = before.version() if before else None
        new_version = after.version() if after else None
        return old_version, new_version
    is_same_variant = re.sub(r"\d+", "0", before.suffix) == re.sub(r"\d+", "0", after.suffix)
    if before.suffix and is_same_variant and before.numbers == after.numbers:
        old_numbers = before.numbers + numbers_in(before.suffix)
        new_numbers = after.numbers + numbers_in(after.suffix)
        return Version.of(old_numbers), Version.of(new_numbers)
    # `1.2` moves with its patches, so it is no step down from `1.2.3`.
    length = min(len(before.numbers), len(after.numbers))
    return before.version(length), after.version(length)


def risky_step(old: Reference, new: Reference, rule: TagRule | None = None) -> RiskyStep | None:
    """None for a new digest, patch or minor version, and for tags that have no order."""
    if not old.tag or old.tag == new.tag:
        return None
    before, after = _versions(old.tag, new.tag or "latest", rule)
    if before is None:
        return None
    if after is None:
        # A pin by digest alone has no tag to go by.
        return "unordered" if new.tag or not new.digest else None
    if after < before:
        return "downgrade"
    is_build_number = before.major >= _NO_MAJOR_FROM or not _HAS_A_MAJOR.search(old.tag)
    if before.major == after.major or is_build_number:
        return None
    return "major" if after.major < _NO_MAJOR_FROM else "unordered"


def relocation(old: Reference, new: Reference) -> tuple[str, str, str] | None:
    """What differs, "registry" or "repository", with its old and new name. None for two spellings of one place."""
    old_host, old_path = old.location
    new_host, new_path = new.location
    if old_path != new_path:
        return "repository", old.repository, new.repository
    if old_host != new_host:
        return "registry", old_host, new_host
    return None


def commits_between(old: Pin, new: Pin) -> tuple[str, str] | None:
    """Words for the commits between two builds of one source, and the address of their comparison."""
    if not (new.source and old.source == new.source and old.revision and new.revision) or old.revision == new.revision:
        return None
    # An image can claim any source, so the words show where the link leads.
    host = new.source.split("/")[2]
    ends = [name[:_SHORT_COMMIT] if _COMMIT.fullmatch(name) else name for name in (old.revision, new.revision)]
    route = "-/compare" if "gitlab" in host else "compare"
    return f"commits {'…'.join(ends)} on {host}", f"{new.source}/{route}/{old.revision}...{new.revision}"
