"""Finding the host in an address, and telling hosts apart to decide who may see a credential."""

import ipaddress
import re
from urllib.parse import urlsplit

# Git's short form for SSH: user@host:path.
SCP_ADDRESS = re.compile(r"(?:[^/]*@)?(?P<host>[^/:]+):(?P<path>.*)", re.DOTALL)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def server_of(url: str) -> tuple[str, str | None, int | None]:
    """Scheme, host and port."""
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or {"http": 80, "https": 443}.get(parts.scheme)
