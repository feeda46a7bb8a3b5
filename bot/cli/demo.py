import shlex

import click

from bot.cli.console import finish, json_option, say
from bot.cli.outcomes import report_run
from bot.proposal.propose import propose_locally
from bot.proposal.round import Options
from bot.starters.demo import prepare_demo


@click.command("demo")
@json_option
def command() -> None:
    """Run the main job in a scratch repository, with no account or server."""
    project = prepare_demo()
    say(f"In {project.root}: a starter, a data change, a new image and a ledger's verdict.")
    say("`manifest-bot propose --local` makes a branch, and this is the body of its pull request:\n")
    outcome = propose_locally(project.root, project.config_path, Options())
    result, exit_status = report_run(outcome, print_bodies=True)
    say("\nThe ledger awaits adoption. Only a maintainer's own commit changes it:\n")
    say(f"  cd {shlex.quote(str(project.root))} && {outcome.ledgers[0].command}")
    finish(result | {"repository": str(project.root)}, exit_status)
