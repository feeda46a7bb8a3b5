from pathlib import Path

import click

from bot.cli.console import finish, json_option, say
from bot.cli.project import config_option, open_project
from bot.gates.witness import witness
from bot.plan.evaluate import Evaluator


@click.command("witness")
@config_option
@json_option
def command(config_path: Path | None) -> None:
    """Plant small defects in a scratch copy, and show which gate catches which."""
    project = open_project(config_path)
    trials = witness(Evaluator(project).evaluate())
    rows = [["Defect", *project.config.gates, "Where"]]
    rows += [[defect.kind, *outcomes.values(), f"{defect.path} {defect.field}"] for defect, outcomes in trials]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    say("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
    catches = {gate: sum(trial.outcomes[gate] == "caught" for trial in trials) for gate in project.config.gates}
    say("")
    for gate, count in catches.items():
        say(f"{gate} caught {count} of {len(trials)}" + ("." if count else ": nothing shows that it can fail."))
    defects = [
        {"kind": defect.kind, "file": defect.path, "field": defect.field, "gates": outcomes}
        for defect, outcomes in trials
    ]
    is_blind = 0 in catches.values()
    finish({"status": "blind" if is_blind else "witnessed", "caught": catches, "defects": defects}, int(is_blind))
