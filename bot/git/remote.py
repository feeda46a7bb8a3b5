"""Fetching from and pushing to `origin`."""

import re
import uuid
from urllib.parse import urlsplit, urlunsplit

from bot.errors import BotError, RaceLost, ServiceError
from bot.git.repository import GitError, Repository, config_variables
from bot.redact import basic_credentials

# How far a shallow history is fetched: at first, and at each call of `deepen`.
DEPTHS = (10, 100, 1000)
_QUIET = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc", "--refmap=")
_WORKFLOW_HINT = "GITHUB_TOKEN cannot push workflows. Pass an App's or a user's token with the `workflows` permission."


def origin_url(repository: Repository) -> str:
    if not repository.ask("config", "remote.origin.url"):
        raise BotError("this repository has no remote `origin`", hint="Add one, or use `manifest-bot propose --local`.")
    return repository.run("remote", "get-url", "origin")


def with_token(repository: Repository, url: str, token: str) -> Repository:
    """Git gets the token in its environment, for this one URL, in place of any header that the checkout left."""
    parts = urlsplit(url)
    scope = f"http.{urlunsplit(parts._replace(netloc=parts.netloc.rpartition('@')[2]))}"
    settings = [
        (f"{scope}.extraheader", ""),
        (f"{scope}.extraheader", f"Authorization: Basic {basic_credentials(token)}"),
        # After a redirect git would send the header to the new host.
        (f"{scope}.followRedirects", "false"),
        ("credential.helper", ""),
    ]
    return Repository(repository.path, repository.env | config_variables(settings, repository.env))


class Remote:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._fetched: list[str] = []
        self._step = 0
        # A depth applies to what is there already, so it counts from the history that the checkout has.
        self._depth_held = int(repository.run("rev-list", "--count", "--all")) if repository.is_shallow() else None

    def _fetch(self, *refspecs: str) -> None:
        is_shallow = self._depth_held is not None and self.repository.is_shallow()
        depth = [f"--depth={(self._depth_held or 0) + DEPTHS[self._step]}"] if is_shallow else []
        self.repository.run("fetch", *_QUIET, *depth, "origin", *refspecs)

    def fetch(self, ref: str) -> str | None:
        """The commit that a full ref name or a commit id has at the remote. It leaves no ref behind."""
        landing = f"refs/manifest-bot/{uuid.uuid4().hex}"
        try:
            self._fetch(f"+{ref}:{landing}")
        except GitError as error:
            if "couldn't find remote ref" in error.cause:
                return None
            raise
        commit = self.repository.run("rev-parse", landing)
        self.repository.run("update-ref", "-d", landing)
        self._fetched.append(commit)
        return commit

    def deepen(self) -> bool:
        """Fetch more history of all that was fetched. False once there is no more, or the bound is reached."""
        if self._step + 1 == len(DEPTHS) or not self.repository.is_shallow():
            return False
        self._step += 1
        self._fetch(*dict.fromkeys(self._fetched))
        return True

    def pull_requests_at(self, commit: str) -> list[int]:
        heads = self.repository.run("ls-remote", "origin", "refs/pull/*/head")
        return [int(number) for number in re.findall(rf"^{commit}\trefs/pull/(\d+)/head$", heads, re.MULTILINE)]

    def push(self, branch: str, commit: str | None, expected: str | None) -> None:
        """Set or delete a branch, but only if it still is what this run saw."""
        ref = f"refs/heads/{branch}"
        options = (
            "--no-verify",
            "--no-follow-tags",
            "--recurse-submodules=no",
            f"--force-with-lease={ref}:{expected or ''}",
        )
        try:
            self.repository.run("push", *options, "origin", f"{commit or ''}:{ref}")
        except GitError as error:
            if "stale info" in error.cause or self.fetch(ref) != expected:
                raise RaceLost(f"{branch} moved during this run") from None
            raise ServiceError(error.cause, hint=_WORKFLOW_HINT if "workflow" in error.cause else "") from None
