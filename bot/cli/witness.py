from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import click

from bot.cli.console import finish, json_option, say, say_table
from bot.cli.project import config_option, named_commit, open_project
from bot.gates.witness import Trial, witness, witness_against
from bot.plan.evaluate import Evaluator


def _say_trials(trials: Sequence[Trial], gates: Collection[str]) -> None:
    rows = [["Defect", *gates, "Where"]]
    rows += [[trial.defect.kind, *trial.catches.values(), trial.defect.place] for trial in trials]
    say_table(rows)
    say("")


def _say_losses(losses: Sequence[Trial], ref: str) -> None:
    for trial in losses:
        gates = ", ".join(trial.caught_before)
        say(f"Now passes: {trial.defect.kind} in {trial.defect.place}, which {gates} caught at {ref}.")
    if not losses:
        say(f"No defect that the gates of {ref} catch now passes.")


def _as_json(trial: Trial) -> dict[str, Any]:
    defect = trial.defect
    return {"kind": defect.kind, "file": defect.path, "field": defect.field, "gates": trial.catches}


@click.command("witness")
@click.option("--against", metavar="REF", help="Fail if a defect that REF's gates catch now passes.")
@config_option
@json_option
def command(against: str | None, config_path: Path | None) -> None:
    """Plant small defects in a scratch copy, and show which gate catches which."""
    project = open_project(config_path)
    rendering = Evaluator(project).evaluate()
    if against is None:
        trials, gaps = witness(rendering)
    else:
        trials, gaps = witness_against(rendering, named_commit(project, against))
    _say_trials(trials, project.config.gates)
    caught = {}
    for gate in project.config.gates:
        caught[gate] = sum(trial.catches[gate] == "caught" for trial in trials)
        remark = "." if caught[gate] else ": nothing shows that it can fail."
        say(f"{gate} caught {caught[gate]} of {len(trials)}{remark}")
    result: dict[str, Any] = {"caught": caught, "defects": list(map(_as_json, trials))}
    if against is None:
        status = "blind" if 0 in caught.values() else "witnessed"
    else:
        for gap in gaps:
            say(gap)
        losses = [trial for trial in trials if trial.now_passes]
        _say_losses(losses, against)
        result["now_pass"] = [_as_json(trial) | {"caught_before": trial.caught_before} for trial in losses]
        status = "weakened" if losses else "witnessed"
    finish({"status": status, **result}, 0 if status == "witnessed" else 1)
