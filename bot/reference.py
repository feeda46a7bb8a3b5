"""Image references: `[host[:port]/]path[:tag][@digest]`."""

import re
from typing import NamedTuple

from msgspec import Struct

TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_COMPONENT = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_HOST = r"(?:[A-Za-z0-9](?:[A-Za-z0-9.-]*[A-Za-z0-9])?|\[[0-9A-Fa-f:]+\])(?::[0-9]+)?"
_REFERENCE = re.compile(
    rf"(?P<repository>(?:{_HOST}/)?{_COMPONENT}(?:/{_COMPONENT})*)"
    rf"(?::(?P<tag>{TAG.pattern}))?(?:@(?P<digest>[a-z0-9]+:\w+))?",
    re.ASCII,
)
_MAX_LENGTH = 1000
SHA256 = re.compile(r"sha256:[0-9a-f]{64}")
# What Helm writes before the reference of a chart.
CHART_PREFIX = "oci://"
DOCKER_HUB = "docker.io"
_DOCKER_HUB_ALIASES = ("index.docker.io", "registry-1.docker.io")


def canonical_host(host: str) -> str:
    host = host.lower()
    return DOCKER_HUB if host in _DOCKER_HUB_ALIASES else host


class Location(NamedTuple):
    """A registry and a path in it. Equal for every spelling of one repository."""

    host: str
    path: str


class Reference(Struct, frozen=True):
    """The name of an image. `repository` is spelled as it was written."""

    repository: str
    tag: str | None = None
    digest: str | None = None

    def __str__(self) -> str:
        text = self.repository
        if self.tag:
            text += f":{self.tag}"
        if self.digest:
            text += f"@{self.digest}"
        return text

    @property
    def is_pinned(self) -> bool:
        return SHA256.fullmatch(self.digest or "") is not None

    @property
    def names_host(self) -> bool:
        """By Docker's rule for the part before the first slash."""
        first, slash, _ = self.repository.partition("/")
        return bool(slash) and (first == "localhost" or "." in first or ":" in first or first != first.lower())

    @property
    def location(self) -> Location:
        host, _, path = self.repository.partition("/")
        if not self.names_host:
            host = DOCKER_HUB
            path = self.repository
        host = canonical_host(host)
        if host == DOCKER_HUB and "/" not in path:
            path = f"library/{path}"
        return Location(host, path)


def parse_reference(text: str) -> Reference | None:
    if len(text) >= _MAX_LENGTH:
        return None
    match = _REFERENCE.fullmatch(text)
    return Reference(*match.groups()) if match else None
