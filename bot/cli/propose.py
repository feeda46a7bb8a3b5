from pathlib import Path

import click

from bot.cli.console import finish, json_option, report_failures, say
from bot.cli.project import config_option, open_project
from bot.cli.reviews import present, result_of
from bot.config.load import find_config
from bot.errors import BotError
from bot.gates.verdict import any_blocks
from bot.proposal.outcome import Outcome
from bot.review.build import skip_lines

_MEANINGS = {
    "edited": "{branch} holds a person's work, and is left alone",
    "superseded": "the base no longer needs the pull request",
    "clean": "there is nothing to propose",
    "declined": "a person closed this very change; --retry proposes it again",
    "unchanged": "{branch} needs no push",
    "updated": "{branch} holds the new proposal",
    "created": "{branch} holds the proposal",
}


def report(outcome: Outcome, *, print_body: bool, dry_run: bool = False) -> tuple[dict[str, object], int]:
    """Tell what happened. Returns the result and the exit status."""
    plan, review = outcome.draft.plan, outcome.review
    present(review, "markdown" if print_body else "text", summary=True)
    meaning = _MEANINGS[outcome.status].format(branch=plan.project.branch)
    say(f"\n{outcome.status} (a dry run: nothing was written)" if dry_run else f"\n{outcome.status}: {meaning}.")
    result = result_of(outcome.status, plan.changes if outcome.draft.proposal else [], review)
    if outcome.pull_request:
        number, url = outcome.pull_request
        result["pull_request"] = {"number": number, "url": url}
        say(url)
    if outcome.status == "declined":
        for line in skip_lines(plan.old_lock.images, plan.lock.images):
            say("".join(line))
    for warning in outcome.warnings:
        say(f"warning: {warning}", err=True)
    report_failures(outcome.draft.failures)
    return result, int(bool(outcome.draft.failures) or any_blocks(review.gates))


@click.command("propose")
@click.option("--base", metavar="BRANCH", help="The branch to propose to. Default: the remote's default branch.")
@click.option("--local", is_flag=True, help="With no forge: build on HEAD, make the branch here, and print the body.")
@click.option("--dry-run", is_flag=True, help="Show the status and the body. Push and post nothing, and run no gate.")
@click.option("--retry", is_flag=True, help="Propose a declined change again, and run parked gates again.")
@click.option("--fresh", is_flag=True, help="This run refreshed every carried file: drop those of earlier runs.")
@config_option
@json_option
def command(base: str | None, local: bool, dry_run: bool, retry: bool, fresh: bool, config_path: Path | None) -> None:
    """Update, render, commit, push, open or refresh the pull request, and run the gates."""
    if local:
        from bot.proposal.local import propose_locally

        outcome = propose_locally(open_project(config_path), base, dry_run=dry_run, fresh=fresh)
    else:
        from bot.proposal.run import Options, propose, report_broken_config

        options, config = Options(base, dry_run, retry, fresh), find_config(config_path)
        try:
            project = open_project(config)
        except BotError:
            if config.exists():
                report_broken_config(config, options)
            raise
        outcome = propose(project, options)
    finish(*report(outcome, print_body=local or dry_run, dry_run=dry_run))
