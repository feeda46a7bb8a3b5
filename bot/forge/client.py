"""One repository at the forge. Gitea's `url` fields are web addresses, so every write starts from a fresh handle."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple
from urllib.parse import quote

from bot.errors import RaceLost, ServiceError
from bot.forge.api import Api, Refused
from bot.forge.settings import Settings


class PullRequest(NamedTuple):
    number: int
    url: str
    is_open: bool
    is_merged: bool
    base: str
    body: str
    labels: frozenset[str]


class Post(NamedTuple):
    """An issue or a comment."""

    id: int
    body: str


class Status(NamedTuple):
    state: str
    description: str


def _text(body: str | None) -> str:
    """A browser saves an edited body with CRLF."""
    return (body or "").replace("\r\n", "\n")


def _pull_request(raw: dict[str, Any]) -> PullRequest:
    labels = frozenset(label["name"].lower() for label in raw.get("labels") or ())
    is_open, is_merged = raw["state"] == "open", bool(raw.get("merged_at"))
    return PullRequest(
        raw["number"], raw["html_url"], is_open, is_merged, raw["base"]["ref"], _text(raw["body"]), labels
    )


class Forge:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.api = settings, Api(settings)
        self.path = f"/repos/{settings.repository}"
        self.repo = self.api.github.get_repo(settings.repository)

    def default_branch(self) -> str:
        found = self.api.get("read the repository", self.path)[1]
        if not isinstance(found, dict) or "default_branch" not in found:
            raise ServiceError(
                "GITHUB_API_URL does not answer as a forge's API does", hint="For Gitea it ends in /api/v1."
            )
        return str(found["default_branch"])

    @cached_property
    def login(self) -> str:
        """Whose token this is. An installation's token cannot read /user, but GraphQL tells it."""
        with suppress(Refused):
            return str(self.api.get("read the token's user", "/user")[1]["login"])
        with suppress(Refused):
            query = "query { viewer { login } }"
            answer = self.api.call("read the token's user", lambda: self.api.github.requester.graphql_query(query, {}))
            return str(answer[1]["data"]["viewer"]["login"]).removesuffix("[bot]") + "[bot]"
        return "github-actions[bot]"

    def _is_from(self, raw: dict[str, Any], branch: str) -> bool:
        head = raw["head"]
        # Once the branch is deleted, Gitea keeps its name only in the label.
        name = head["label"] if head["ref"].startswith("refs/pull/") else head["ref"]
        return bool(name == branch and head["repo"] and head["repo"]["id"] == raw["base"]["repo"]["id"])

    def pull_requests(
        self, branch: str, at_tip: Callable[[], Sequence[int]] | None = None
    ) -> tuple[list[PullRequest], bool]:
        """Those from a branch, newest first, and whether that is all of them.

        Gitea ignores the filter and lists everyone's. With `at_tip`, which gives the numbers of those whose head is the
        branch's tip, only the first page is read.
        """
        found: dict[int, Any] = {}
        head = f"{self.settings.repository.partition('/')[0]}:{branch}"
        for page, has_next in self.api.pages("list pull requests", f"{self.path}/pulls", state="all", head=head):
            found |= {raw["number"]: raw for raw in page}
            if has_next and at_tip:
                if not all(self._is_from(raw, branch) for raw in page):
                    for number in sorted(set(at_tip()) - found.keys())[-3:]:
                        found[number] = self._raw_pull_request(number)
                break
        own = [_pull_request(raw) for _, raw in sorted(found.items(), reverse=True) if self._is_from(raw, branch)]
        return own, not has_next

    def open_pull_request(self, branch: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        try:
            made = self.api.call(
                "open the pull request",
                lambda: self.repo.create_pull(base, branch, title=title, body=body, draft=draft),
                repeatable=False,
            )
        except Refused as error:
            if error.status in (409, 422) and "already exists" in error.cause:
                raise RaceLost(error.cause) from None
            link = f"{self.settings.server_url}/{self.settings.repository}/compare/{quote(base)}...{quote(branch)}"
            if "not permitted to create" in error.cause:
                error.hint = 'Turn on "Allow GitHub Actions to create and approve pull requests" in Settings > Actions.'
            error.hint = f"{error.hint}\nThe branch is pushed. To open it by hand: {link}".strip()
            raise
        return _pull_request(made.raw_data)

    def _raw_pull_request(self, number: int) -> Any:
        return self.api.get("read a pull request", f"{self.path}/pulls/{number}")[1]

    def pull_request(self, number: int) -> PullRequest:
        return _pull_request(self._raw_pull_request(number))

    def edit_pull_request(self, number: int, **fields: str) -> None:
        self.api.call("edit the pull request", lambda: self.repo.get_pull(number).edit(**fields))  # type: ignore[arg-type]

    def add_labels(self, number: int, labels: Sequence[str]) -> None:
        def add() -> set[str]:
            path, body = f"{self.path}/issues/{number}/labels", {"labels": list(labels)}
            answer = self.api.call(
                "add labels", lambda: self.api.github.requester.requestJsonAndCheck("POST", path, input=body)
            )
            return {label["name"].lower() for label in answer[1]}

        # GitHub creates a label that does not exist. Gitea drops it.
        added = add()
        if unknown := [label for label in labels if label.lower() not in added]:
            for label in unknown:
                self.api.call("create a label", partial(self.repo.create_label, label, "ededed"), repeatable=False)
            add()

    def request_review(self, number: int, reviewer: str) -> None:
        """`org/team` is a team."""
        _, is_team, name = reviewer.removeprefix("@").rpartition("/")
        who = {"team_reviewers" if is_team else "reviewers": [name]}
        self.api.call(f"ask {name} to review", lambda: self.repo.get_pull(number).create_review_request(**who))

    def _own(self, raws: list[Any], key: str, marker: str) -> list[Post]:
        """Matched by marker and author, since anyone can write the marker. Oldest first."""
        marked = [raw for raw in raws if _text(raw.get("body")).startswith(marker) and not raw.get("pull_request")]
        return sorted(Post(raw[key], _text(raw["body"])) for raw in marked if raw["user"]["login"] == self.login)

    def comments(self, number: int, marker: str) -> list[Post]:
        return self._own(self.api.every("list comments", f"{self.path}/issues/{number}/comments"), "id", marker)

    def add_comment(self, number: int, body: str) -> None:
        self.api.call("comment", lambda: self.repo.get_issue(number).create_comment(body), repeatable=False)

    def edit_comment(self, number: int, comment: int, body: str) -> None:
        self.api.call("edit a comment", lambda: self.repo.get_issue(number).get_comment(comment).edit(body))

    def delete_comment(self, number: int, comment: int) -> None:
        with suppress(Refused):
            self.api.call("delete a comment", lambda: self.repo.get_issue(number).get_comment(comment).delete())

    def open_issues(self, marker: str) -> list[Post]:
        filters = {"created_by": self.login, "type": "issues"} if self.settings.is_gitea else {"creator": self.login}
        return self._own(
            self.api.every("list issues", f"{self.path}/issues", state="open", **filters), "number", marker
        )

    def open_issue(self, title: str, body: str) -> None:
        self.api.call("open an issue", lambda: self.repo.create_issue(title, body), repeatable=False)

    def edit_issue(self, number: int, **fields: str) -> None:
        self.api.call("edit the issue", lambda: self.repo.get_issue(number).edit(**fields))  # type: ignore[arg-type]

    def statuses(self, commit: str, context: str) -> list[Status]:
        """Oldest first."""
        raws = sorted(
            self.api.every("list statuses", f"{self.path}/commits/{commit}/statuses"), key=lambda raw: raw["id"]
        )
        return [
            Status(raw.get("state") or raw["status"], raw["description"] or "")
            for raw in raws
            if raw["context"] == context
        ]

    def add_status(self, commit: str, context: str, status: Status) -> None:
        handle = self.repo.get_commit(commit)
        self.api.call(
            "set the commit status",
            lambda: handle.create_status(status.state, description=status.description, context=context),
            repeatable=False,
        )
