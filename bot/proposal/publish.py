"""Bringing the pull request to what it should be. Each step writes only what differs, so any may be repeated."""

from collections.abc import Callable

from msgspec.structs import replace

from bot import actions
from bot.config.project import Project
from bot.errors import BotError, RaceLost
from bot.forge.api import Refused
from bot.forge.client import Forge, PullRequest
from bot.forge.posts import keep_comment
from bot.gates.verdict import GateResult
from bot.proposal.observe import state_of
from bot.proposal.state import VERSION, State, section_text, with_section
from bot.review import markdown
from bot.review.model import Review

# Kept free for what people add to the body, and for the state when it grows.
_SPARE = 2000


def body_for(body: str, review: Review, state: State) -> str:
    room = markdown.BODY_LIMIT - _SPARE - markdown.size(with_section(body, "", state))
    return with_section(
        body, markdown.review_markdown(replace(review, gates=state.gates), room, in_pull_request=True), state
    )


class Publisher:
    def __init__(self, forge: Forge, pull: PullRequest) -> None:
        self.forge, self.pull = forge, pull

    def _rewrite(self, compose: Callable[[str], str]) -> None:
        if compose(self.pull.body).strip() == self.pull.body.strip():
            return
        # A person may have edited or closed it since it was read: gates take a while.
        self.pull = self.forge.pull_request(self.pull.number)
        if not self.pull.is_open:
            raise RaceLost("the pull request was closed during this run")
        if markdown.size(body := compose(self.pull.body)) > markdown.BODY_LIMIT:
            raise BotError(
                f"the body of pull request {self.pull.number} has no room for the review", hint="Shorten its text."
            )
        self.forge.edit_pull_request(self.pull.number, body=body)
        self.pull = self.pull._replace(body=body)

    def show(self, review: Review, state: State, gated: str, gates: dict[str, GateResult]) -> None:
        state = replace(state, gated=gated if gates else "", gates=gates)
        self._rewrite(lambda body: body_for(body, review, state))

    def add_labels(self, project: Project) -> None:
        if missing := [label for label in project.config.pull_request.labels if label.lower() not in self.pull.labels]:
            self.forge.add_labels(self.pull.number, missing)

    def ask_reviewers(self, project: Project, state: State) -> tuple[State, list[str]]:
        """Also returns a warning for each reviewer whom the forge does not accept."""
        warnings = []
        for reviewer in (
            new := [name for name in project.config.pull_request.reviewers if name not in state.reviewers]
        ):
            try:
                self.forge.request_review(self.pull.number, reviewer)
            except Refused as error:
                if error.status not in (404, 422):
                    raise
                warnings.append(error.cause)
                actions.annotate("warning", error.cause)
        return replace(state, reviewers=state.reviewers + new), warnings

    def comment(self, kind: str, **values: object) -> None:
        keep_comment(
            self.forge, self.pull.number, f"<!-- manifest-bot:{kind} -->", markdown.write(f"{kind}.md", **values)
        )

    def close(self, *, base: str | None) -> None:
        """Marked first, so that this is never taken for a person's no. Without `base`, a twin closed in silence."""
        state = replace(state_of(self.pull) or State(VERSION, ""), superseded=True)
        state = state if base else replace(state, content="")
        self._rewrite(lambda body: with_section(body, section_text(body), state))
        if base:
            self.comment("superseded", base=base)
        self.forge.edit_pull_request(self.pull.number, state="closed")
