"""What a command prints, and the options that most commands share."""

import json
import os
from collections.abc import Mapping

import click

from bot import actions
from bot.redact import redact
from bot.text import visible

_JSON = "manifest-bot.json"
# Where a command notes the config's folder within the repository, for annotations.
FOLDER = "manifest-bot.folder"


def _remember_json(context: click.Context, _: click.Parameter, value: bool) -> None:
    context.meta[_JSON] = value


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_remember_json, help="Print one JSON object."
)


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get(_JSON))


def show(styled: str, *, err: bool = False) -> None:
    """Text whose only control characters are our own colours. With `--json` it goes to standard error."""
    colour = False if os.environ.get("NO_COLOR") else None
    click.echo(actions.without_commands(redact(styled)), err=err or wants_json(), color=colour)


def say(text: str, *, err: bool = False) -> None:
    show(visible(text), err=err)


def report_error(message: str) -> None:
    say(f"error: {message}", err=True)
    actions.annotate("error", message)


def report_failures(failures: Mapping[str, str]) -> None:
    for image, reason in failures.items():
        report_error(f"image `{image}` keeps its pin, because its look-up failed: {reason}")


def finish(result: Mapping[str, object], exit_status: int = 0) -> None:
    """End a command. `result` is the object of `--json`, and the source of the Action's outputs."""
    if wants_json():
        click.echo(redact(json.dumps(result)).replace("##[", "##\\u005b"))
    pull_request = result.get("pull_request")
    details = pull_request.items() if isinstance(pull_request, dict) else ()
    outputs = {"status": result.get("status", ""), "json": result, **{f"pull-request-{k}": v for k, v in details}}
    actions.set_outputs(outputs)
    click.get_current_context().exit(exit_status)
