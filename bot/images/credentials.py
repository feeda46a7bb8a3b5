"""A registry's credentials, from where Docker keeps them."""

import base64
import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bot.images.failure import LookupFailed
from bot.reference import DOCKER_HUB, canonical_host

_DOCKER_HUB_KEY = "https://index.docker.io/v1/"
# Docker's name for a user whose secret is an OAuth refresh token.
_TOKEN_USER = "<token>"
_HELPER_SECONDS = 20
# What a JSON document of another shape raises while it is read.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


class Credentials(NamedTuple):
    user: str
    secret: str

    @property
    def is_refresh_token(self) -> bool:
        return self.user == _TOKEN_USER

    @property
    def basic_header(self) -> str:
        return "Basic " + base64.b64encode(f"{self.user}:{self.secret}".encode()).decode()


def _docker_key(host: str) -> str:
    """The key under which `docker login` saves a host."""
    return _DOCKER_HUB_KEY if host == DOCKER_HUB else host


def _entry_for(host: str, entries: Mapping[str, Any]) -> Any:
    """Keys may be URLs. The one that Docker would write wins, then the bare host, then one with the shortest path."""
    matches = []
    for key, entry in entries.items():
        key_host, _, path = key.split("://")[-1].partition("/")
        if entry and canonical_host(key_host) == host:
            matches.append((key != _docker_key(host), key != host, len(path), key))
    if not matches:
        return None
    *_, best_key = min(matches)
    return entries[best_key]


def _ask_helper(helper: str, host: str) -> Credentials | None:
    program = f"docker-credential-{helper}"
    question = _docker_key(host).encode()
    try:
        done = subprocess.run([program, "get"], input=question, capture_output=True, timeout=_HELPER_SECONDS)
        if done.returncode and b"not found" in done.stdout:
            return None
        answer = json.loads(done.stdout)
        return Credentials(answer["Username"], answer["Secret"])
    except (OSError, subprocess.TimeoutExpired, *_MALFORMED) as error:
        raise LookupFailed(f"{program} gave no credentials for {host}") from error


def _in_config(config: Any, host: str) -> Credentials | None:
    helper = _entry_for(host, config.get("credHelpers") or {}) or config.get("credsStore")
    from_helper = _ask_helper(helper, host) if helper else None
    if from_helper:
        return from_helper
    entry = _entry_for(host, config.get("auths") or {}) or {}
    if entry.get("identitytoken"):
        return Credentials(_TOKEN_USER, entry["identitytoken"])
    if entry.get("auth"):
        user, secret = base64.b64decode(entry["auth"]).decode().split(":", 1)
        return Credentials(user, secret)
    if entry.get("password"):
        return Credentials(entry["username"], entry["password"])
    return None


def _in_variable(host: str) -> Credentials | None:
    text = os.environ.get("DOCKER_AUTH_CONFIG", "").strip()
    try:
        return _in_config(json.loads(text), host) if text else None
    except _MALFORMED as error:
        raise LookupFailed("DOCKER_AUTH_CONFIG does not hold the JSON of a Docker config") from error


def _in_file(host: str) -> Credentials | None:
    folder = os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker"
    try:
        return _in_config(json.loads(Path(folder, "config.json").read_bytes()), host)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, *_MALFORMED) as error:
        raise LookupFailed("Docker's config.json cannot be read") from error


def credentials_for(host: str) -> Credentials | None:
    """The variable comes before the file, as it does for Docker."""
    return _in_variable(host) or _in_file(host)
