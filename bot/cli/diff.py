from pathlib import Path

import click

from bot.cli.console import finish, json_option
from bot.cli.project import config_option, open_project
from bot.cli.reviews import present, result_of, review_of
from bot.errors import BotError
from bot.plan.build import make_plan


@click.command("diff")
@click.option("--against", metavar="REF", help="Compare what REF renders to with what the checkout renders to.")
@click.option("--format", "form", type=click.Choice(["text", "markdown"]), default="text", show_default=True)
@config_option
@json_option
def command(against: str | None, form: str, config_path: Path | None) -> None:
    """Show the review of what `render` would change."""
    project = open_project(config_path)
    plan = make_plan(project, allow_pending=True)
    if against is None:
        review, changes = review_of(plan), plan.changes
    else:
        from bot.git.repository import repository_at
        from bot.review.against import review_against

        repository = repository_at(project.root)
        if (commit := repository.commit_of(against)) is None:
            raise BotError(f"this repository has no `{against}`", hint="Fetch it first.")
        review, changes = review_against(plan, repository, commit)
    present(review, form)
    finish(result_of("stale" if changes else "clean", changes, review))
