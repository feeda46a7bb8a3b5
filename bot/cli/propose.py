from pathlib import Path

import click

from bot.cli.console import finish, json_option
from bot.cli.outcomes import report_run
from bot.cli.project import config_option, environment_option, open_checkout
from bot.proposal.options import Options
from bot.proposal.propose import propose, propose_locally


@click.command("propose")
@click.option("--base", metavar="BRANCH", help="The branch to propose to. Default: the remote's default branch.")
@click.option("--local", is_flag=True, help="With no forge: build on HEAD, make branches here, and print the bodies.")
@click.option(
    "--dry-run", is_flag=True, help="Show the status, the body and the actions. Write nothing, and run no gate."
)
@click.option("--retry", is_flag=True, help="Propose a declined change again, and run parked gates again.")
@click.option("--fresh", is_flag=True, help="This run refreshed every carried file: drop those of earlier runs.")
@environment_option
@config_option
@json_option
def command(
    base: str | None,
    local: bool,
    dry_run: bool,
    retry: bool,
    fresh: bool,
    environment: str | None,
    config_path: Path | None,
) -> None:
    """Update, render, commit, push, open or refresh the pull requests, and run the gates."""
    checkout, config = open_checkout(config_path)
    options = Options(base, environment, dry_run, retry, fresh)
    outcome = (propose_locally if local else propose)(checkout.root, config, options)
    finish(*report_run(outcome, print_bodies=local or dry_run, dry_run=dry_run))
