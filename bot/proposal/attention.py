"""The one issue for what no pull request can carry."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from bot.config.project import Project
from bot.forge.api import Refused
from bot.forge.client import Forge
from bot.forge.posts import keep_issue
from bot.ledger.report import LedgerReport
from bot.review import markdown
from bot.review.model import Review
from bot.text import Line


class Needs(NamedTuple):
    error: str = ""
    edited: bool = False
    waiting: Sequence[Line] = ()
    parked: Sequence[str] = ()
    ledgers: Sequence[LedgerReport] = ()


def marker(kind: str, project: Project) -> str:
    return f"<!-- manifest-bot:{kind} {quote(project.config_in_repo)} -->"


def needs_after(review: Review, *, edited: bool, has_changes: bool) -> Needs:
    return Needs(
        edited=edited,
        waiting=[[review.summary], *review.notes, *review.why] if edited and has_changes else (),
        parked=[name for name, result in review.gates.items() if result.verdict == "parked"],
        ledgers=[report for report in review.ledgers if report.state == "awaiting"],
    )


def keep_attention(forge: Forge, project: Project, needs: Needs) -> bool:
    """False where there is something to say, and the repository has no issues to say it in."""
    values = {"needs": needs, "config": project.config_in_repo, "branch": project.branch}
    text = markdown.fitted("attention.md", markdown.BODY_LIMIT - 1000, **values) if any(needs) else None
    title = "manifest-bot needs attention" + (f" ({project.config_in_repo})" if project.slug else "")
    try:
        keep_issue(forge, marker("attention", project), title, text)
    except Refused as error:
        # What GitHub and Gitea answer when issues are turned off.
        if error.status not in (404, 410):
            raise
        return not text
    return True
