"""Finding the pull requests of some branches in few requests, however many others the repository has."""

from collections.abc import Collection, Iterator
from typing import Any

from bot.forge.client import Forge, pull_request_of
from bot.forge.model import PullRequest


class PullIndex:
    """A snapshot that grows as it is asked. Only pull requests from the repository's own branches are in it."""

    def __init__(self, forge: Forge, branches: Collection[str]) -> None:
        self._forge = forge
        self._branches = branches
        self._pulls: dict[int, PullRequest] = {}
        # The branches whose every pull request has been read.
        self._complete: set[str] = set()
        self._closed_pages = self._pages(state="closed", sort="recentupdate" if forge.is_gitea else "updated")
        self._has_read_closed = False

    def _pages(self, **query: str) -> Iterator[None]:
        """Each step reads one more page."""
        if not self._forge.is_gitea:
            query["direction"] = "desc"
        for page, _ in self._forge.api.pages("list pull requests", f"{self._forge.api.path}/pulls", **query):
            for raw in filter(_is_from_own_branch, page):
                self._pulls[raw["number"]] = pull_request_of(raw)
            yield

    def _read_all(self, **query: str) -> None:
        for _ in self._pages(**query):
            pass

    def _read_branch(self, branch: str) -> None:
        """GitHub only: Gitea ignores the filter."""
        if branch not in self._complete:
            self._read_all(state="all", head=f"{self._forge.owner}:{branch}")
            self._complete.add(branch)

    def read_open(self, pushed: Collection[str]) -> None:
        """`pushed` are the branches that exist. No other can have an open pull request."""
        if self._forge.is_gitea:
            self._read_all(state="open", poster=self._forge.login)
            # Another token, or a person, may have opened one.
            if not all(map(self.open, pushed)):
                self._read_all(state="open")
        elif len(self._branches) == 1:
            self._read_branch(*self._branches)
        else:
            self._read_all(state="open")

    def add(self, pull: PullRequest) -> None:
        self._pulls[pull.number] = pull

    def open(self, branch: str) -> list[PullRequest]:
        """Oldest first. Two runs at once can each open one."""
        return [pull for pull in self.all_open() if pull.branch == branch]

    def all_open(self) -> list[PullRequest]:
        return [pull for _, pull in sorted(self._pulls.items()) if pull.is_open]

    def _closed_so_far(self, branch: str) -> list[PullRequest]:
        newest_first = sorted(self._pulls.values(), reverse=True)
        return [pull for pull in newest_first if pull.branch == branch and not pull.is_open]

    def recently_closed(self, branch: str) -> list[PullRequest]:
        """Newest first, from one page that all branches share."""
        if branch not in self._complete and not self._has_read_closed:
            self._has_read_closed = True
            next(self._closed_pages, None)
        return self._closed_so_far(branch)

    def closed(self, branch: str) -> list[PullRequest]:
        """Newest first. On Gitea that is up to the first page that has any."""
        if not self._forge.is_gitea:
            self._read_branch(branch)
        elif not self.recently_closed(branch) and not self.open(branch):
            for _ in self._closed_pages:
                if self._closed_so_far(branch):
                    break
        return self._closed_so_far(branch)


def _is_from_own_branch(raw: dict[str, Any]) -> bool:
    source = raw["head"]["repo"]
    return bool(source and source["id"] == raw["base"]["repo"]["id"])
