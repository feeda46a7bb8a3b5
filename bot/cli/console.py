"""What a command prints, and the options that every command has."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import click

from bot import actions, log
from bot.errors import BotError, PathError
from bot.paths import TOP, RepoPath, joined, name_from
from bot.redact import redact
from bot.text import Line, listed, visible

F = TypeVar("F", bound=Callable[..., Any])
_JSON = "manifest-bot.json"
_FOLDER = "manifest-bot.folder"


def _remember_json(context: click.Context, _: click.Parameter, value: bool) -> None:
    context.meta[_JSON] = value


def _turn_on_log(_context: click.Context, _parameter: click.Parameter, value: bool) -> None:
    # The runner sets RUNNER_DEBUG when a job is run again with debug logging.
    if value or os.environ.get("RUNNER_DEBUG") == "1":
        log.turn_on()


_json_flag = click.option(
    "--json", is_flag=True, expose_value=False, callback=_remember_json, help="Print one JSON object."
)
verbose_option = click.option(
    "--verbose",
    is_flag=True,
    expose_value=False,
    callback=_turn_on_log,
    help="Log what is read, decided and sent, with tracebacks and without secrets.",
)


def json_option(command: F) -> F:
    """Adds `--json` and `--verbose`."""
    return _json_flag(verbose_option(command))


def remember_folder(folder: RepoPath) -> None:
    """Note the config's folder. `--json` names files from there, and annotations from the top of the repository."""
    click.get_current_context().meta[_FOLDER] = folder


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get(_JSON))


def show(styled: str, *, err: bool = False) -> None:
    """Text whose only control characters are our own colours. With `--json` it goes to standard error."""
    colour = False if os.environ.get("NO_COLOR") else None
    click.echo(actions.without_commands(redact(styled)), err=err or wants_json(), color=colour)


def say(text: str, *, err: bool = False) -> None:
    show(visible(text), err=err)


def say_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


def warn(warnings: Iterable[Line]) -> None:
    for warning in warnings:
        say(f"warning: {''.join(warning)}", err=True)


def report_error(message: str) -> None:
    say(f"error: {message}", err=True)
    actions.annotate("error", message)


def report_failures(failures: Mapping[str, str]) -> None:
    """One error for each reason, since a registry that is down fails all its images."""
    images_by_reason = defaultdict(list)
    for image, reason in failures.items():
        images_by_reason[reason].append(image)
    for reason, images in images_by_reason.items():
        if len(images) == 1:
            report_error(f"image `{images[0]}` keeps its pin, because its look-up failed: {reason}")
        else:
            report_error(f"images {''.join(listed(images))} keep their pins, because their look-ups failed: {reason}")


def report(error: BotError) -> dict[str, object]:
    """Print and annotate an error. Returns the `error` key of `--json`."""
    folder = click.get_current_context().meta.get(_FOLDER, TOP)
    name = error.file
    if name and isinstance(error, PathError):
        name = name_from(folder, RepoPath(name))
    say(f"error: {error}", err=True)
    actions.annotate("error", str(error), name and joined(folder, name), error.line)
    return {"message": error.cause, "file": name, "line": error.line, "hint": error.hint}


def fail(error: BotError) -> None:
    finish({"status": "error", "error": report(error)}, error.exit_status)


def finish(result: Mapping[str, object], exit_status: int = 0) -> None:
    """End a command. `result` is the object of `--json`, and the source of the Action's outputs."""
    if wants_json():
        click.echo(redact(json.dumps(result)).replace("##[", "##\\u005b"))
    outputs = {"status": result.get("status", ""), "json": result}
    pull_request = result.get("pull_request")
    if isinstance(pull_request, dict):
        outputs |= {f"pull-request-{key}": value for key, value in pull_request.items()}
    actions.set_outputs(outputs)
    click.get_current_context().exit(exit_status)
