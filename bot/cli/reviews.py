"""Making and showing a review, for the commands that have one."""

from bot import actions
from bot.cli.console import show
from bot.config.project import Project
from bot.gates.verdict import verdicts
from bot.ledger.report import ledger_reports, ledger_states
from bot.paths import RepoPath
from bot.plan.model import Change, Plan, file_lists
from bot.plan.rendering import Rendering
from bot.plan.strays import stray_warnings
from bot.review.build import build_review
from bot.review.model import NO_CAUSES, Review
from bot.review.terminal import terminal


def review_of(rendering: Rendering, plan: Plan, strays: list[RepoPath]) -> Review:
    """What `render` would do to the working tree."""
    project = rendering.project
    causes = NO_CAUSES
    if plan.changes and project.in_git:
        from bot.git.history import History
        from bot.git.repository import Repository
        from bot.review.causes import find_causes

        causes = find_causes(rendering, History.offline(Repository(project.root)))
    warnings = [*rendering.warnings, *stray_warnings(strays)]
    return build_review(rendering, plan, causes=causes, ledgers=ledger_reports(project), warnings=warnings)


def present(review: Review, form: str = "text", *, summary: bool = False) -> None:
    """Print it as `text` or `markdown`. With `summary`, it also goes to the job summary under Actions."""
    if form == "text":
        show(terminal(review))
    writes_summary = summary and actions.has_summary()
    if form == "markdown" or writes_summary:
        from bot.review import markdown

        if form == "markdown":
            show(markdown.review_markdown(review))
        if writes_summary:
            actions.add_summary(markdown.review_markdown(review, markdown.SUMMARY_LIMIT))
    for name, result in review.gates.items():
        if result.blocks:
            actions.annotate("error", f"gate {name}: {result.verdict}. {result.meaning}")


def result_of(status: str, project: Project, changes: list[Change], review: Review) -> dict[str, object]:
    result: dict[str, object] = {"status": status, "files": file_lists(changes, project.folder)}
    if review.gates:
        result["gates"] = verdicts(review.gates)
    if review.all_ledgers:
        result["ledgers"] = ledger_states(review.all_ledgers)
    return result
