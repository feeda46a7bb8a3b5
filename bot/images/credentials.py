"""A registry's credentials, from Docker's config and credential helpers."""

import base64
import json
import os
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from bot.reference import DOCKER_HUB, canonical_host

# Docker's name for a user whose secret is an OAuth refresh token.
TOKEN_USER = "<token>"
_DOCKER_HUB_KEY = "https://index.docker.io/v1/"
_HELPER_SECONDS = 30


class LookupFailed(Exception):
    """An image could not be resolved. The message is the same for the same cause, and holds no secret."""


class Credentials(NamedTuple):
    user: str
    secret: str


def _for_host(entries: Any, host: str) -> Any:
    return next((entry for key, entry in entries.items() if canonical_host(_host_of(key)) == host), None)


def _host_of(key: str) -> str:
    return key.split("://")[-1].split("/")[0]


def _ask_helper(helper: str, host: str) -> Credentials | None:
    program, server = f"docker-credential-{helper}", _DOCKER_HUB_KEY if host == DOCKER_HUB else host
    try:
        done = subprocess.run([program, "get"], input=server.encode(), capture_output=True, timeout=_HELPER_SECONDS)
        if done.returncode and b"not found" in done.stdout:
            return None
        answer = json.loads(done.stdout)
        return Credentials(answer["Username"], answer["Secret"])
    except (OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError):
        raise LookupFailed(f"{program} gave no credentials for {host}") from None


def credentials_for(host: str) -> Credentials | None:
    path = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")
    if not path.exists():
        return None
    try:
        config = json.loads(path.read_bytes())
        helper = _for_host(config.get("credHelpers") or {}, host) or config.get("credsStore")
        if helper and (found := _ask_helper(helper, host)):
            return found
        entry = _for_host(config.get("auths") or {}, host) or {}
        if entry.get("identitytoken"):
            return Credentials(TOKEN_USER, entry["identitytoken"])
        if entry.get("auth"):
            return Credentials(*base64.b64decode(entry["auth"]).decode().split(":", 1))
        return Credentials(entry["username"], entry["password"]) if entry.get("password") else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise LookupFailed("Docker's config.json cannot be read") from None
