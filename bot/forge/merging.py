"""What a forge knows and does about merging a pull request. Whether to merge is decided elsewhere."""

import re
import time
from collections.abc import Iterator
from typing import Any

from bot.errors import RaceLost, ServiceError
from bot.forge.api import Api
from bot.forge.model import CheckState, Refused
from bot.forge.settings import Settings

_BEST_TO_WORST: tuple[CheckState, ...] = ("passed", "pending", "failed")
_PASSING = ("success", "neutral", "skipped")
_OBJECTING = ("CHANGES_REQUESTED", "REQUEST_CHANGES")

# After a push or a merge, both forges take a moment to learn whether a pull request can merge.
_PAUSES_SECONDS = (0.1, 0.2, 0.4, 0.8, 1.5, 2, 2, 3)
# The methods whose commit takes a message, each with the repository's setting for it. A plain rebase takes none.
_GITHUB_METHODS = {"merge": "allow_merge_commit", "squash": "allow_squash_merge"}
_GITEA_METHODS = {
    "merge": "allow_merge_commits",
    "squash": "allow_squash_merge",
    "rebase-merge": "allow_rebase_explicit",
}
_METHOD_REFUSED = re.compile(r"(merges|merge commits) are not allowed|not contain merge commits|merge (method|style)")
_MOVED = re.compile(r"branch was modified|out of date|already merged")
_CONFLICT = "The pull request conflicts with the base."
_GITHUB_READY = ("clean", "has_hooks", "unstable")
_GITHUB_OBSTACLES = {
    "blocked": "A rule of the base branch blocks the merge, such as a required review or check.",
    "behind": "A rule of the base branch requires the pull request to be up to date with it.",
    "dirty": _CONFLICT,
    "draft": "The pull request is a draft.",
}

_QUEUE_QUERY = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { isInMergeQueue isMergeQueueEnabled } }
}"""
_DISARM_MUTATION = (
    "mutation($id: ID!) { disablePullRequestAutoMerge(input: {pullRequestId: $id}) { clientMutationId } }"
)


def _state_of(word: str | None) -> CheckState:
    """Of a status's state or a check run's conclusion, which is None while it runs. An unknown word is a failure."""
    if word in _PASSING:
        return "passed"
    if word in (None, "pending"):
        return "pending"
    return "failed"


def _sentence(error: Refused) -> str:
    reason = " ".join(error.reason.split()).removesuffix(".")
    return f"The forge refused the merge: {reason or f'status {error.status}'}."


def _briefly() -> Iterator[None]:
    """A turn at once, and one after each pause."""
    yield
    for pause in _PAUSES_SECONDS:
        time.sleep(pause)
        yield


class Merging:
    """The merge queue, auto-merge, reviews, checks and the merge itself, on GitHub and on Gitea."""

    def __init__(self, api: Api, settings: Settings) -> None:
        self._api = api
        self._is_gitea = settings.is_gitea

    def _path(self, number: int) -> str:
        return f"{self._api.path}/pulls/{number}"

    def _pull_request(self, number: int) -> Any:
        return self._api.send("read a pull request", "GET", self._path(number))

    def _queue(self, number: int) -> dict[str, bool]:
        owner, name = self._api.repository["full_name"].split("/")
        try:
            answer = self._api.graphql("read the merge queue", _QUEUE_QUERY, owner=owner, name=name, number=number)
        except Refused as error:
            # A GitHub Enterprise Server from before merge queues.
            if "doesn't exist on type" in error.reason:
                return {"isInMergeQueue": False, "isMergeQueueEnabled": False}
            raise
        return dict(answer["repository"]["pullRequest"])

    def is_queued(self, number: int) -> bool:
        """Whether it is in GitHub's merge queue, which locks its branch."""
        return not self._is_gitea and self._queue(number)["isInMergeQueue"]

    def disarm(self, number: int) -> bool:
        """Turn off the forge's own auto-merge, and say whether it was on."""
        if self._is_gitea:
            return self._disarm_on_gitea(number)
        pull = self._pull_request(number)
        if not pull["auto_merge"]:
            return False
        self._api.graphql(f"turn off auto-merge on #{number}", _DISARM_MUTATION, id=pull["node_id"])
        return True

    def _disarm_on_gitea(self, number: int) -> bool:
        try:
            self._api.send(f"turn off auto-merge on #{number}", "DELETE", f"{self._path(number)}/merge")
        except Refused as error:
            if error.status == 404:
                return False
            if error.status == 403:
                error.hint = (
                    "Cancel the auto-merge on the pull request, or let it merge. "
                    "Gitea lets the bot cancel another person's only if the bot may merge, and an older Gitea "
                    "only if it administers the repository."
                )
            raise
        return True

    def _reviews(self, number: int) -> list[Any]:
        path = f"{self._path(number)}/reviews"
        if self._is_gitea:
            return self._api.every_unlinked("list reviews", path)
        return self._api.every("list reviews", path)

    def objections(self, number: int) -> list[str]:
        """The logins whose standing review requests changes. A later comment does not lift a request."""
        objects: dict[str, bool] = {}
        for review in sorted(self._reviews(number), key=lambda review: review["id"]):
            login = review["user"]["login"] if review["user"] else "ghost"
            if review["state"] in ("APPROVED", "DISMISSED"):
                objects[login] = False
            elif review["state"] in _OBJECTING:
                objects[login] = not review.get("dismissed")
        return sorted(login for login in objects if objects[login])

    def _statuses(self, commit: str) -> dict[str, CheckState]:
        statuses = self._api.every("list statuses", f"{self._api.path}/commits/{commit}/statuses")
        latest = {}
        for status in sorted(statuses, key=lambda status: status["id"]):
            latest[status["context"]] = _state_of(status["status" if self._is_gitea else "state"])
        return latest

    def _check_runs(self, commit: str) -> list[Any]:
        """The latest attempt at each. Gitea reports its own jobs as statuses."""
        if self._is_gitea:
            return []
        path = f"{self._api.path}/commits/{commit}/check-runs"
        return self._api.every("list check runs", path, under="check_runs", filter="latest")

    def checks(self, commit: str) -> dict[str, CheckState]:
        """The latest of each status and check run. Where two workflows use one name, the worse result stands."""
        try:
            states = self._statuses(commit)
            runs = self._check_runs(commit)
        except Refused as error:
            hint = "The token needs `checks: read` and `statuses: read`. Add them to the workflow's `permissions`."
            raise ServiceError(error.cause, hint=hint) from error
        for run in runs:
            namesake = states.get(run["name"], "passed")
            states[run["name"]] = max(namesake, _state_of(run["conclusion"]), key=_BEST_TO_WORST.index)
        return states

    def merge(self, number: int, head: str, title: str, message: str) -> str | None:
        """Merge exactly the commit `head`. None once it is merged, or else the reason why the forge will not."""
        if not self._is_gitea:
            obstacle = self._obstacle_on_github(number, head)
            if obstacle:
                return obstacle
        reason = "The repository allows neither a merge commit nor a squash, and no other method takes a message."
        for method in self._methods():
            try:
                if self._is_gitea:
                    return self._merge_on_gitea(number, head, method, title, message)
                self._merge_on_github(number, head, method, title, message)
                return None
            except Refused as error:
                # Gitea answers 404 for one that was closed meanwhile.
                if error.status == 404 or _MOVED.search(error.reason):
                    raise RaceLost(error.cause) from error
                reason = _sentence(error)
                if not _METHOD_REFUSED.search(error.reason.lower()):
                    break
        return reason

    def _methods(self) -> list[str]:
        """Those to try, in order. A token may not see the settings, and a ruleset may forbid more than they do."""
        repository = self._api.repository
        settings = _GITEA_METHODS if self._is_gitea else _GITHUB_METHODS
        allowed = [method for method, setting in settings.items() if repository.get(setting) is not False]
        return sorted(allowed, key=lambda method: method != repository.get("default_merge_style"))

    def _obstacle_on_github(self, number: int, head: str) -> str | None:
        """Asked before the merge, since GitHub lets an administrator's token pass the branch's rules unasked."""
        for _ in _briefly():
            pull = self._pull_request(number)
            if pull["state"] != "open":
                raise RaceLost(f"#{number} was closed or merged during this run")
            # The pull request shows a push only after a moment.
            if pull["head"]["sha"] == head and pull["mergeable_state"] != "unknown":
                break
        if pull["head"]["sha"] != head:
            raise RaceLost(f"#{number} moved during this run")
        if pull["mergeable_state"] not in _GITHUB_READY:
            return _GITHUB_OBSTACLES.get(pull["mergeable_state"], "GitHub is still checking whether it can merge.")
        if self._queue(number)["isMergeQueueEnabled"]:
            return "The base branch takes changes only through its merge queue."
        return None

    def _merge_on_github(self, number: int, head: str, method: str, title: str, message: str) -> None:
        body = {"sha": head, "merge_method": method, "commit_title": title, "commit_message": message}
        answer = self._api.send(f"merge #{number}", "PUT", f"{self._path(number)}/merge", body, repeatable=False)
        if not answer.get("merged"):
            raise RaceLost(f"GitHub did not confirm the merge of #{number}")

    def _merge_on_gitea(self, number: int, head: str, method: str, title: str, message: str) -> str | None:
        body = {"Do": method, "head_commit_id": head, "MergeTitleField": title, "MergeMessageField": message}
        for _ in _briefly():
            try:
                self._api.send(f"merge #{number}", "POST", f"{self._path(number)}/merge", body, repeatable=False)
            except RaceLost:
                # Gitea's answer to a merge is empty, so the pull request has to tell.
                break
            except Refused as error:
                if error.status == 409 and not error.reason:
                    return _CONFLICT
                if "try again later" not in error.reason:
                    raise
            else:
                break
        else:
            return "The pull request conflicts with the base, or Gitea is still checking whether it does."
        if not self._pull_request(number)["merged"]:
            raise RaceLost(f"Gitea did not confirm the merge of #{number}")
        return None
