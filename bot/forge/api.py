"""Calling GitHub's or Gitea's API through PyGithub: retries, paging and errors."""

import json
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import requests
from github import Auth, Github, GithubException

from bot import __version__
from bot.errors import RaceLost, ServiceError
from bot.forge.settings import Settings

T = TypeVar("T")
_ATTEMPTS = 4
_LONGEST_WAIT_SECONDS = 90
_HINTS = {
    401: "The token is wrong or has expired.",
    403: "The token needs write access to contents, pull requests, issues and commit statuses.",
    404: "Check GITHUB_REPOSITORY and GITHUB_API_URL, and that the token can see the repository.",
}


class Refused(ServiceError):
    """A final answer: asking again would not help."""

    def __init__(self, what: str, status: int, reason: str) -> None:
        super().__init__(f"could not {what}: {status} {reason}", hint=_HINTS.get(status, ""))
        self.status = status


def _reason(error: GithubException) -> str:
    data = error.data if isinstance(error.data, dict) else {}
    details = [item.get("message") if isinstance(item, dict) else item for item in data.get("errors") or ()]
    return "; ".join(str(part) for part in (data.get("message"), *details) if part)[:500]


def _rate_limit_wait(error: GithubException) -> float | None:
    headers = error.headers or {}
    if error.status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0":
        return max(float(headers.get("x-ratelimit-reset", 0)) - time.time(), 1)
    return 60 if error.status == 429 or "rate limit" in _reason(error).lower() else None


class Api:
    def __init__(self, settings: Settings) -> None:
        self.page_size = {"limit" if settings.is_gitea else "per_page": 100}
        # PyGithub's own retry would post a comment again after a 502.
        self.github = Github(
            auth=Auth.Token(settings.token),
            base_url=settings.api_url,
            user_agent=f"manifest-bot/{__version__}",
            timeout=30,
            retry=None,
            lazy=True,
            seconds_between_requests=0,
            seconds_between_writes=0,
        )

    def call(self, what: str, request: Callable[[], T], *, repeatable: bool = True) -> T:
        """A request that is not `repeatable` is sent again only where the forge said that it did nothing."""
        for attempt in range(_ATTEMPTS):
            try:
                return request()
            except GithubException as error:
                failure, wait = f"{error.status} {_reason(error)}", _rate_limit_wait(error)
                if "is already changed" in failure:  # Gitea's answer to two edits at once.
                    raise RaceLost(f"could not {what}: {failure}") from None
                if wait is None and error.status < 500:
                    raise Refused(what, error.status, _reason(error)) from None
            except (requests.RequestException, json.JSONDecodeError, RuntimeError) as error:
                failure, wait = f"no usable answer ({type(error).__name__})", None
            if wait is None and not repeatable:
                raise RaceLost(f"could not {what}: {failure}")
            if attempt + 1 == _ATTEMPTS or (wait or 0) > _LONGEST_WAIT_SECONDS:
                break
            time.sleep(0.25 * 3**attempt if wait is None else wait)
        raise ServiceError(f"could not {what}: {failure}", hint="The next run picks up where this one stopped.")

    def get(self, what: str, path: str, **parameters: Any) -> tuple[dict[str, Any], Any]:
        return self.call(what, lambda: self.github.requester.requestJsonAndCheck("GET", path, parameters))

    def pages(self, what: str, path: str, **parameters: Any) -> Iterator[tuple[list[Any], bool]]:
        """Each page, and whether another follows. PyGithub's own lists miss Gitea's next page."""
        page, has_next = 0, True
        while has_next:
            page += 1
            headers, items = self.get(what, path, **parameters, **self.page_size, page=page)
            if not isinstance(items, list | None):
                raise ServiceError(f"could not {what}: the answer is not a list", hint="Check GITHUB_API_URL.")
            has_next = bool(items) and 'rel="next"' in headers.get("link", "")
            yield items or [], has_next

    def every(self, what: str, path: str, **parameters: Any) -> list[Any]:
        return [item for items, _ in self.pages(what, path, **parameters) for item in items]
