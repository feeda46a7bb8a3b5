"""Which forge this is, and who may see its token."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from bot.errors import BotError
from bot.hosts import server_of

_GITHUB_API = "https://api.github.com"


class Settings(NamedTuple):
    api_url: str
    # owner/name
    repository: str
    # The web address of the server, where its git repositories are too.
    server_url: str
    token: str

    def __repr__(self) -> str:
        return f"Settings({self.api_url}, {self.repository})"

    @property
    def is_gitea(self) -> bool:
        return self.api_url.endswith("/api/v1")

    def serves(self, git_url: str) -> bool:
        return git_url.startswith(("http://", "https://")) and server_of(git_url) == server_of(self.server_url)


def read_settings(origin: str) -> Settings:
    token = os.environ.get("GITHUB_TOKEN", "").strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise BotError("GITHUB_TOKEN is not set to a token", hint="Set it, or use `manifest-bot propose --local`.")
    place = re.fullmatch(r"(?:\w+://)?(?:[^/]*@)?([^/:]*)[:/](?:.*/)??([^/]+/[^/]+?)(?:\.git)?/?", origin)
    api_url = os.environ.get("GITHUB_API_URL", "").rstrip("/")
    if not api_url and not (place and place[1].lower().removeprefix("ssh.") == "github.com"):
        hint = "Set GITHUB_API_URL, such as https://git.example.com/api/v1 for Gitea, or /api/v3 for GitHub Enterprise."
        raise BotError("`origin` is not on github.com", hint=hint)
    api = urlsplit(api_url or _GITHUB_API)
    if api.scheme not in ("http", "https") or not api.hostname:
        raise BotError("GITHUB_API_URL is not an HTTP or HTTPS address")
    repository = os.environ.get("GITHUB_REPOSITORY") or (place[2] if place else "")
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
        raise BotError("cannot tell the repository's name", hint="Set GITHUB_REPOSITORY to owner/name.")
    # GitHub's API has a host of its own. Gitea's and GitHub Enterprise's is a path.
    host = api.netloc if api.path else api.netloc.removeprefix("api.")
    server_url = f"{api.scheme}://{host}{re.sub(r'/api/v[0-9]+$', '', api.path)}"
    return Settings(api.geturl(), repository, server_url, token)


def pull_request_event() -> dict[str, Any] | None:
    """The pull request that this workflow runs on."""
    path = os.environ.get("GITHUB_EVENT_PATH")
    try:
        event = json.loads(Path(path).read_bytes()) if path else {}
    except ValueError:
        raise BotError("the event is not JSON", path) from None
    found = event.get("pull_request")
    return {"number": event.get("number"), **found} if isinstance(found, dict) else None
