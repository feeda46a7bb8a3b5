"""`preview`: one comment on a contributor's pull request, with what it does to the outputs."""

from typing import Any, NamedTuple

from bot import actions
from bot.config.project import Project
from bot.errors import BotError, ServiceError
from bot.forge.api import Refused
from bot.forge.connect import connect
from bot.forge.posts import keep_comment
from bot.git.remote import Remote
from bot.git.repository import repository_at
from bot.plan.build import make_plan
from bot.plan.model import Change
from bot.proposal.attention import marker
from bot.review import markdown
from bot.review.against import review_against
from bot.review.model import Review


class Preview(NamedTuple):
    review: Review
    changes: list[Change]
    has_comment: bool


def _merge_base(remote: Remote, base_name: str) -> str:
    repository = remote.repository
    head, base = repository.head(), remote.fetch(f"refs/heads/{base_name}")
    if base and repository.is_shallow():
        remote.fetch(head)
    while base and (found := repository.ask("merge-base", head, base)) is None and remote.deepen():
        pass
    if not base or not found:
        raise ServiceError(
            f"no commit in common with {base_name} is within reach", hint="Check out with `fetch-depth: 0`."
        )
    return found


def _text(project: Project, review: Review | None, limit: int, error: str = "") -> str:
    text = review and markdown.review_markdown(review, limit - 2000)
    return markdown.write(
        "preview.md", config=project.slug and project.config_in_repo, review=text, error=error[:10_000]
    )


def preview(project: Project, event: dict[str, Any]) -> Preview:
    forge, remote = connect(repository_at(project.root))
    head, base = event["head"], event["base"]
    is_fork = (head.get("repo") or {}).get("full_name", "").lower() != forge.settings.repository.lower()
    # A fork's token cannot write, and the bot's own pull request has the review in its body.
    may_comment = not is_fork and head.get("ref") != project.branch

    def comment(text: str, create: bool) -> bool:
        try:
            return may_comment and keep_comment(forge, event["number"], marker("preview", project), text, create=create)
        except Refused as error:
            if error.status != 403:
                raise
            # Dependabot's token is read-only too.
            actions.annotate("warning", f"{error.cause}. The preview is in the job summary.")
            return False

    try:
        plan = make_plan(project, allow_pending=True)
    except BotError as error:
        actions.add_summary(text := _text(project, None, 0, str(error)))
        comment(text, create=True)
        raise
    review, changes = review_against(plan, remote.repository, _merge_base(remote, base["ref"]))
    actions.add_summary(_text(project, review, markdown.SUMMARY_LIMIT))
    is_news = bool(changes or plan.pending)
    return Preview(review, changes, comment(_text(project, review, markdown.BODY_LIMIT), create=is_news))
