"""The entry point: finds a command's module, and turns every failure into a message and an exit status."""

import atexit
import gc
import os
from importlib import import_module
from typing import Any, cast

import click

from bot import __version__, actions
from bot.cli.console import FOLDER, finish, say
from bot.errors import BotError

COMMANDS = ("render", "check", "diff", "propose", "preview", "adopt", "witness", "init", "demo", "plane", "schema")


class Commands(click.Group):
    """Imports a command's module only when it runs, which keeps start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return cast(click.Command, import_module(f"bot.cli.{cmd_name}").command) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BotError as error:
            _fail(error)
        except BrokenPipeError:
            raise
        except OSError as error:
            _fail(BotError(str(error.strerror or error).lower(), error.filename and str(error.filename)))


def _fail(error: BotError) -> None:
    say(f"error: {error}", err=True)
    folder = click.get_current_context().meta.get(FOLDER, "")
    actions.annotate("error", str(error), error.file and os.path.normpath(os.path.join(folder, error.file)), error.line)
    details = {"message": error.cause, "file": error.file, "line": error.line, "hint": error.hint}
    finish({"status": "error", "error": details}, error.exit_status)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="manifest-bot")
def main() -> None:
    """Regenerate Jinja-templated manifests, and propose them as one pull request."""
    # A run is short and builds large trees with no cycles: collecting would cost a quarter of its time.
    gc.disable()
    atexit.register(gc.freeze)
    if os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target":
        raise BotError(
            "refusing to run under pull_request_target: plugins and gates are the checkout's own code",
            hint="Trigger this workflow on pull_request instead.",
        )
