"""One repository at the forge. Gitea's `url` fields are web addresses, so every write starts from a fresh handle."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote

from bot.errors import RaceLost
from bot.forge.model import ISSUES_TURNED_OFF, CommitStatus, OwnPosts, Post, PullRequest, Refused
from bot.forge.settings import Settings

# Another run has opened the pull request, or has even merged it and deleted its branch.
_OVERTAKEN = re.compile(r"already exists|No commits between|[Hh]ead (ref|sha|branch)|head invalid|couldn't be found")


def _text(body: str | None) -> str:
    """A browser saves an edited body with CRLF."""
    return (body or "").replace("\r\n", "\n")


def pull_request_of(raw: dict[str, Any]) -> PullRequest:
    head = raw["head"]
    return PullRequest(
        number=raw["number"],
        url=raw["html_url"],
        is_open=raw["state"] == "open",
        is_merged=bool(raw.get("merged_at")),
        # Once the branch is deleted, Gitea keeps its name only in the label.
        branch=head["label"] if head["ref"].startswith("refs/pull/") else head["ref"],
        base=raw["base"]["ref"],
        title=raw["title"],
        body=_text(raw["body"]),
        labels=frozenset(label["name"].lower() for label in raw.get("labels") or ()),
        is_draft=bool(raw.get("draft")),
        may_be_armed=bool(raw.get("auto_merge", True)),
    )


class Forge:
    """Pull requests, issues, comments and statuses, read and written with one token."""

    def __init__(self, settings: Settings) -> None:
        # Imported late, so that `propose --local` does not pay for PyGithub.
        from bot.forge.api import Api
        from bot.forge.merging import Merging

        self.settings = settings
        self.is_gitea = settings.is_gitea
        self.api = Api(settings)
        self.merging = Merging(self.api, settings)
        self.path = self.api.path
        self.repo = self.api.repo

    @property
    def name(self) -> str:
        """`owner/name` as it is now, after any rename."""
        return str(self.api.repository["full_name"])

    @property
    def owner(self) -> str:
        return self.name.partition("/")[0]

    @property
    def default_branch(self) -> str:
        return str(self.api.repository["default_branch"])

    @cached_property
    def login(self) -> str:
        """Whose token this is. An installation's token cannot read /user, but GraphQL tells it."""
        with suppress(Refused):
            return str(self.api.send("read the token's user", "GET", "/user")["login"])
        with suppress(Refused):
            viewer = self.api.graphql("read the token's user", "query { viewer { login } }")["viewer"]
            return str(viewer["login"]).removesuffix("[bot]") + "[bot]"
        return "github-actions[bot]"

    def open_pull_request(self, branch: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        try:
            made = self.api.call(
                "open the pull request",
                lambda: self.repo.create_pull(base, branch, title=title, body=body, draft=draft),
                repeatable=False,
            )
        except Refused as error:
            if error.status in (404, 409, 422) and _OVERTAKEN.search(error.reason):
                raise RaceLost(error.cause) from error
            link = f"{self.settings.server_url}/{self.name}/compare/{quote(base)}...{quote(branch)}"
            if "not permitted to create" in error.cause:
                error.hint = 'Turn on "Allow GitHub Actions to create and approve pull requests" in Settings > Actions.'
            error.hint = f"{error.hint}\nThe branch is pushed. To open it by hand: {link}".strip()
            raise
        return pull_request_of(made.raw_data)

    def pull_request(self, number: int) -> PullRequest:
        return pull_request_of(self.api.send("read a pull request", "GET", f"{self.path}/pulls/{number}"))

    def edit_pull_request(self, number: int, **fields: str) -> None:
        self.api.call("edit the pull request", lambda: self.repo.get_pull(number).edit(**fields))  # type: ignore[arg-type]

    def add_labels(self, number: int, labels: Sequence[str]) -> None:
        def add() -> set[str]:
            present = self.api.send("add labels", "POST", f"{self.path}/issues/{number}/labels", {"labels": labels})
            return {label["name"].lower() for label in present}

        # GitHub creates a label that does not exist. Gitea drops it.
        added = add()
        unknown = [label for label in labels if label.lower() not in added]
        for label in unknown:
            self._create_label(label)
        if unknown:
            add()

    def _create_label(self, name: str) -> None:
        """Gitea allows two labels of one name, and another run may be creating it too. The older one stays."""
        path = f"{self.path}/labels"
        own = self.api.send("create a label", "POST", path, {"name": name, "color": "ededed"}, repeatable=False)
        labels = self.api.every_unlinked("list labels", path)
        if any(label["name"] == name and label["id"] < own["id"] for label in labels):
            self.api.send("delete a label", "DELETE", f"{path}/{own['id']}")

    def request_review(self, number: int, reviewer: str) -> None:
        """`org/team` is a team."""
        organisation, _, name = reviewer.removeprefix("@").rpartition("/")
        who = {"team_reviewers": [name]} if organisation else {"reviewers": [name]}
        self.api.call(f"ask {name} to review", lambda: self.repo.get_pull(number).create_review_request(**who))

    def _own(self, raws: list[Any], key: str) -> list[Post]:
        """Those that this token wrote, oldest first. Anyone can write the bot's markers."""
        # A deleted account's post may have no user.
        own = [raw for raw in raws if raw["user"] and raw["user"]["login"] == self.login]
        return sorted(Post(raw[key], _text(raw.get("body"))) for raw in own)

    def comments(self, number: int, marker: str) -> list[Post]:
        raws = self.api.every("list comments", f"{self.path}/issues/{number}/comments")
        return self._own([raw for raw in raws if _text(raw.get("body")).startswith(marker)], "id")

    def add_comment(self, number: int, body: str) -> None:
        self.api.call("comment", lambda: self.repo.get_issue(number).create_comment(body), repeatable=False)

    def edit_comment(self, number: int, comment: int, body: str) -> None:
        self.api.call("edit a comment", lambda: self.repo.get_issue(number).get_comment(comment).edit(body))

    def delete_comment(self, number: int, comment: int) -> None:
        with suppress(Refused):
            self.api.call("delete a comment", lambda: self.repo.get_issue(number).get_comment(comment).delete())

    def own_open_posts(self) -> OwnPosts:
        filters = {"created_by": self.login, "type": "issues"} if self.is_gitea else {"creator": self.login}
        try:
            raws = self.api.every("list issues", f"{self.path}/issues", state="open", **filters)
        except Refused as error:
            if error.status in ISSUES_TURNED_OFF:
                return OwnPosts([], [])
            raise
        issues = [raw for raw in raws if not raw.get("pull_request")]
        pulls = [raw for raw in raws if raw.get("pull_request")]
        return OwnPosts(self._own(issues, "number"), self._own(pulls, "number"))

    def open_issues(self, marker: str) -> list[Post]:
        return [issue for issue in self.own_open_posts().issues if issue.body.startswith(marker)]

    def open_issue(self, title: str, body: str) -> None:
        self.api.call("open an issue", lambda: self.repo.create_issue(title, body), repeatable=False)

    def edit_issue(self, number: int, **fields: str) -> None:
        self.api.call("edit the issue", lambda: self.repo.get_issue(number).edit(**fields))  # type: ignore[arg-type]

    def statuses(self, commit: str, context: str) -> list[CommitStatus]:
        """Oldest first."""
        raws = self.api.every("list statuses", f"{self.path}/commits/{commit}/statuses")
        own = sorted((raw for raw in raws if raw["context"] == context), key=lambda raw: raw["id"])
        return [CommitStatus(raw.get("state") or raw["status"], raw["description"] or "") for raw in own]

    def add_status(self, commit: str, context: str, status: CommitStatus) -> None:
        handle = self.repo.get_commit(commit)
        self.api.call(
            "set the commit status",
            lambda: handle.create_status(status.state, description=status.description, context=context),
            repeatable=False,
        )
