from pathlib import Path

import click
from msgspec.structs import replace

from bot import actions
from bot.cli.console import finish, json_option, say
from bot.cli.project import config_option, open_project
from bot.cli.reviews import present, result_of, review_of
from bot.gates.verdict import GateResult, any_blocks
from bot.plan.build import make_plan
from bot.plan.model import Plan


def _run_gates(plan: Plan) -> dict[str, GateResult]:
    from bot.forge.settings import pull_request_event
    from bot.gates.rendered import rendered_commit
    from bot.gates.run import run_gates

    with rendered_commit(plan) as (scratch, commit):
        # On a pull request HEAD already holds the change, so only the pull request's base can excuse a failure.
        event = pull_request_event()
        base = scratch.commit_of(event["base"].get("sha", "") if event else "HEAD")
        is_other = base and scratch.read_commit(base).tree != scratch.read_commit(commit).tree
        return run_gates(plan, scratch, commit, base if is_other else None)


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
        review = replace(review, gates=_run_gates(plan))
    present(review, summary=True)
    edited = [change.path for change in plan.changes if change.foreign == "edited"]
    for path in edited[:10]:
        message = "this file is generated, and was edited by hand. Change its template or data instead."
        say(f"error: {path}: {message}", err=True)
        actions.annotate("error", message, project.in_repo(path))
    is_stale = bool(plan.changes) and not allow_stale
    if is_stale:
        say(f"error: {(message := 'the outputs are out of date. Run `manifest-bot render`.')}", err=True)
        actions.annotate("error", message)
    status = "stale" if plan.changes or plan.pending else "clean"
    finish(result_of(status, plan.changes, review), int(is_stale or bool(edited) or any_blocks(review.gates)))
