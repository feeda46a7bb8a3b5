from pathlib import Path
from typing import Any

import click

from bot.cli.console import finish, json_option
from bot.cli.render import say_count
from bot.paths import TOP
from bot.plan.model import file_lists
from bot.plane.standalone import loop_settings, write_plane


@click.group("plane")
def command() -> None:
    """The plane pack in one shot, with no config and no lock."""


@command.command("workspaces")
@click.argument("population")
@click.option("--validation-set", metavar="FILE", required=True, help="Case ids to the candidates to measure.")
@click.option("--candidates", metavar="DIR", required=True, help="The recorded candidates, a file for each case.")
@click.option("--triage", metavar="DIR", required=True, help="The recorded triage, a file for each case.")
@click.option("--run", metavar="NAME", help="The Run's name. Default: the stem of the set's file.")
@click.option("--plane", "output", metavar="DIR", default="plane", show_default=True, help="Holds the task templates.")
@click.option("--atespace", metavar="NAME", default="default", show_default=True, help="That of the Workspaces.")
@click.option("--repos", metavar="DIR", help="Clones of the cases, for fix ranges.")
@click.option("--runner-image", metavar="FILE", help="Re-pin the task templates to the image in this file.")
@click.option("--loop", is_flag=True, help="Add the steps that propose rule changes. Needs --repos.")
@click.option("--loop-repo", metavar="URL", help="Default: origin.")
@click.option("--loop-commit", metavar="SHA", help="Default: HEAD.")
@click.option("--loop-population", metavar="NAME", multiple=True, help="A population to qualify on. May be repeated.")
@json_option
def workspaces(
    run: str | None,
    runner_image: str | None,
    loop: bool,
    loop_repo: str | None,
    loop_commit: str | None,
    loop_population: tuple[str, ...],
    **target: Any,
) -> None:
    """Write the Workspaces, Tasks and Run of a measurement. Prunes nothing."""
    if not loop and (loop_repo or loop_commit or loop_population):
        raise click.UsageError("--loop-repo, --loop-commit and --loop-population go with --loop.")
    target["loop"] = loop_settings(loop_repo, loop_commit, loop_population) if loop else None
    changes = write_plane(run or Path(target["validation_set"]).stem, target, runner_image)
    say_count(changes)
    finish({"status": "rendered" if changes else "clean", "files": file_lists(changes, TOP)})
