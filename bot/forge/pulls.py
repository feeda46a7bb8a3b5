"""Finding the pull requests of some branches in few requests, however many others the repository has."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from bot.forge.client import Forge, pull_request_of
from bot.forge.model import PullRequest


class _Page(NamedTuple):
    pulls: list[PullRequest]
    has_next: bool


class PullIndex:
    """A snapshot that grows as it is asked. Only pull requests from the repository's own branches are in it."""

    def __init__(self, forge: Forge, branches: Collection[str]) -> None:
        self._forge = forge
        self._branches = branches
        # By branch, and then by number.
        self._pulls: dict[str, dict[int, PullRequest]] = defaultdict(dict)
        # The branches whose pull requests have been read back to the last merge.
        self._known: set[str] = set()
        self._closed_pages = self._pages(state="closed", sort="recentupdate" if forge.is_gitea else "updated")
        self._has_read_closed = False

    def _pages(self, **query: str) -> Iterator[_Page]:
        """Each step reads one more page."""
        if not self._forge.is_gitea:
            query["direction"] = "desc"
        for raws, has_next in self._forge.api.pages("list pull requests", f"{self._forge.api.path}/pulls", **query):
            pulls = [pull_request_of(raw) for raw in raws if _is_from_own_branch(raw)]
            for pull in pulls:
                self.add(pull)
            yield _Page(pulls, has_next)

    def _read_all(self, **query: str) -> None:
        for _ in self._pages(**query):
            pass

    def _read_branch(self, branch: str) -> None:
        """The open ones, and the closed ones back to the last merge. GitHub only: Gitea ignores the filter."""
        if branch in self._known:
            return
        head = f"{self._forge.owner}:{branch}"
        for page in self._pages(state="all", head=head):
            if page.has_next and any(pull.is_merged for pull in page.pulls):
                # A person may have reopened an older one. With several branches, all that are open are read anyway.
                if len(self._branches) == 1:
                    self._read_all(state="open", head=head)
                break
        self._known.add(branch)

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
        self._pulls[pull.branch][pull.number] = pull

    def open(self, branch: str) -> list[PullRequest]:
        """Oldest first. Two runs at once can each open one."""
        return sorted(pull for pull in self._pulls[branch].values() if pull.is_open)

    def all_open(self) -> list[PullRequest]:
        return sorted(pull for branch in self._pulls for pull in self.open(branch))

    def _closed_so_far(self, branch: str) -> list[PullRequest]:
        return sorted((pull for pull in self._pulls[branch].values() if not pull.is_open), reverse=True)

    def recently_closed(self, branch: str) -> list[PullRequest]:
        """Newest first, from one page that all branches share."""
        if branch not in self._known and not self._has_read_closed:
            self._has_read_closed = True
            next(self._closed_pages, None)
        return self._closed_so_far(branch)

    def closed(self, branch: str) -> list[PullRequest]:
        """Newest first, at least back to the last merge. On Gitea that is up to the first page that has any."""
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
