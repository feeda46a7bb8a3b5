"""Making and showing a review, for the commands that have one."""

from bot import actions
from bot.cli.console import show
from bot.gates.verdict import verdicts
from bot.ledger.report import ledger_reports, ledger_states
from bot.plan.model import Change, Plan, file_lists
from bot.review.build import build_review
from bot.review.model import Review
from bot.review.terminal import terminal


def review_of(plan: Plan) -> Review:
    """What `render` would do to the working tree."""
    causes = []
    if plan.changes and plan.project.in_git:
        from bot.git.repository import Repository
        from bot.review.causes import find_causes

        causes = find_causes(plan, Repository(plan.project.root))
    return build_review(plan, causes=causes, ledgers=ledger_reports(plan.project))


def present(review: Review, form: str = "text", *, summary: bool = False) -> None:
    """Print it as `text` or `markdown`. With `summary`, it also goes to the job summary under Actions."""
    if form == "text":
        show(terminal(review))
    if form == "markdown" or (summary and actions.running()):
        from bot.review import markdown

        if form == "markdown":
            show(markdown.review_markdown(review))
        if summary:
            actions.add_summary(markdown.review_markdown(review, markdown.SUMMARY_LIMIT))
    for name, result in review.gates.items():
        if result.blocks:
            actions.annotate("error", f"gate {name}: {result.verdict}. {result.meaning}")


def result_of(status: str, changes: list[Change], review: Review) -> dict[str, object]:
    optional = {"gates": verdicts(review.gates), "ledgers": ledger_states(review.all_ledgers)}
    return {"status": status, "files": file_lists(changes), **{key: value for key, value in optional.items() if value}}
