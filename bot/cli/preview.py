from pathlib import Path

import click

from bot.cli.console import finish, json_option
from bot.cli.project import config_option, open_project
from bot.cli.reviews import present, result_of
from bot.errors import BotError
from bot.forge.settings import pull_request_event


@click.command("preview")
@config_option
@json_option
def command(config_path: Path | None) -> None:
    """On a contributor's pull request: keep one comment with what it does to the outputs."""
    from bot.proposal.preview import preview

    if (event := pull_request_event()) is None:
        hint = "Elsewhere, use `manifest-bot diff --against REF`."
        raise BotError("`preview` runs in a workflow on a pull_request event", hint=hint)
    project = open_project(config_path)
    review, changes, has_comment = preview(project, event)
    present(review)
    result = result_of("commented" if has_comment else "summarised", project, changes, review)
    finish(result | {"pull_request": {"number": event["number"], "url": event.get("html_url")}})
