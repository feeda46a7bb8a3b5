"""Where an image says that it was built from. Whoever pushed the image chose these words, so they are checked."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from bot.redact import without_login

_SOURCE_KEY = "org.opencontainers.image.source"
_REVISION_KEY = "org.opencontainers.image.revision"
_MAX_LENGTH = 200
_SOURCE = re.compile(r"https?://[A-Za-z0-9][A-Za-z0-9.-]*(?::[0-9]{1,5})?(?:/[\w~][\w.~-]*)+", re.ASCII)
_REVISION = re.compile(r"[A-Za-z0-9]+(?:[._+/-][A-Za-z0-9]+)*")


class BuildOrigin(NamedTuple):
    """The web address of a repository, and a commit or tag in it."""

    source: str | None = None
    revision: str | None = None


def is_source(text: str) -> bool:
    return len(text) <= _MAX_LENGTH and _SOURCE.fullmatch(text) is not None


def is_revision(text: str) -> bool:
    return len(text) <= _MAX_LENGTH and _REVISION.fullmatch(text) is not None


def _source(label: object) -> str | None:
    if not isinstance(label, str):
        return None
    address = re.sub(r"^git@([^:/]+):", r"https://\1/", label.strip())
    # A build may have cloned with a token in the address.
    address = without_login(address)
    address = re.split("[?#]", address)[0].rstrip("/").removesuffix(".git")
    return address if is_source(address) else None


def _revision(label: object) -> str | None:
    if not isinstance(label, str):
        return None
    # Flux writes `main@sha1:COMMIT`.
    revision = label.strip().rpartition("@sha1:")[2]
    return revision if is_revision(revision) else None


def origin_in(label_sets: Iterable[Mapping[str, object]]) -> BuildOrigin:
    """The first sound source and revision. Sets after those are not asked for, since each costs a request."""
    source = None
    revision = None
    for labels in label_sets:
        source = source or _source(labels.get(_SOURCE_KEY))
        revision = revision or _revision(labels.get(_REVISION_KEY))
        if source and revision:
            break
    return BuildOrigin(source, revision)
