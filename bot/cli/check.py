from pathlib import Path

import click
from msgspec.structs import replace

from bot import actions
from bot.cli.console import finish, json_option, report_error, say
from bot.cli.project import config_option, open_project
from bot.cli.reviews import present, result_of, review_of
from bot.gates.verdict import any_blocks
from bot.plan.build import make_plan


@click.command("check")
@click.option("--allow-stale", is_flag=True, help="Pass on drift and on pins not yet resolved, but not on a hand edit.")
@click.option("--gates", is_flag=True, help="Also run the gates on the rendered result.")
@config_option
@json_option
def command(allow_stale: bool, gates: bool, config_path: Path | None) -> None:
    """Exit 1 if `render` would change any file, and show what. Writes nothing."""
    project = open_project(config_path)
    plan = make_plan(project, allow_pending=allow_stale)
    review = review_of(plan)
    if gates and project.config.gates:
        from bot.proposal.check import gates_on_render

        review = replace(review, gates=gates_on_render(plan))
    present(review, summary=True)
    edited = [change.path for change in plan.changes if change.foreign == "edited"]
    for path in edited[:10]:
        message = "this file is generated, and was edited by hand. Change its template or data instead."
        say(f"error: {path}: {message}", err=True)
        actions.annotate("error", message, project.in_repo(path))
    is_stale = bool(plan.changes) and not allow_stale
    if is_stale:
        report_error("the outputs are out of date. Run `manifest-bot render`.")
    status = "stale" if plan.changes or plan.pending else "clean"
    finish(result_of(status, plan.changes, review), int(is_stale or bool(edited) or any_blocks(review.gates)))
