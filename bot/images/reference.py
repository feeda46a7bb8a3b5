"""Image references: `[host[:port]/]path[:tag][@digest]`."""

import re

from msgspec import Struct

_COMPONENT = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_HOST = r"(?:[A-Za-z0-9](?:[A-Za-z0-9.-]*[A-Za-z0-9])?|\[[0-9A-Fa-f:]+\])(?::[0-9]+)?"
_REFERENCE = re.compile(
    rf"(?P<repository>(?:{_HOST}/)?{_COMPONENT}(?:/{_COMPONENT})*)"
    r"(?::(?P<tag>\w[\w.-]{0,127}))?(?:@(?P<digest>[a-z0-9]+:\w+))?",
    re.ASCII,
)
SHA256 = re.compile(r"sha256:[0-9a-f]{64}")
DOCKER_HUB = "docker.io"
_DOCKER_HUB_ALIASES = ("index.docker.io", "registry-1.docker.io")


def canonical_host(host: str) -> str:
    return DOCKER_HUB if host.lower() in _DOCKER_HUB_ALIASES else host.lower()


class Reference(Struct, frozen=True):
    # As it was written.
    repository: str
    tag: str | None = None
    digest: str | None = None

    def __str__(self) -> str:
        return self.repository + (f":{self.tag}" if self.tag else "") + (f"@{self.digest}" if self.digest else "")

    @property
    def is_pinned(self) -> bool:
        return SHA256.fullmatch(self.digest or "") is not None

    @property
    def location(self) -> tuple[str, str]:
        """The registry and the path in it. Equal for every spelling of one repository."""
        host, slash, path = self.repository.partition("/")
        if not slash or not (host == "localhost" or "." in host or ":" in host or host != host.lower()):
            host, path = DOCKER_HUB, self.repository
        host = canonical_host(host)
        return host, f"library/{path}" if host == DOCKER_HUB and "/" not in path else path


def parse_reference(text: str) -> Reference | None:
    match = _REFERENCE.fullmatch(text) if len(text) < 1000 else None
    return Reference(**match.groupdict()) if match else None
