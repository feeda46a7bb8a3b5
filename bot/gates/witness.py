"""Showing whether the gates can fail."""

from typing import Literal, NamedTuple

from bot.errors import BotError
from bot.gates.defects import Defect, choose_defects
from bot.gates.rendered import rendered_commit
from bot.gates.run import run_once
from bot.plan.commit import scratch_commit
from bot.plan.compare import make_plan
from bot.plan.guard import guard
from bot.plan.rendering import Rendering
from bot.progress import progress
from bot.trees.overlay import Overlay
from bot.trees.tree import File

Outcome = Literal["caught", "missed", "flaky"]


class Trial(NamedTuple):
    defect: Defect
    outcomes: dict[str, Outcome]


class GateFails(BotError):
    exit_status = 1


def witness(rendering: Rendering) -> list[Trial]:
    project, gates = rendering.project, rendering.project.config.gates
    outputs = {path: file for files in rendering.outputs.values() for path, file in files.items()}
    defects = choose_defects({project.name_of(path): file.content for path, file in outputs.items()})
    if not (gates and defects):
        raise BotError("there are no gates, or no outputs to try them on", project.config_name)
    trials = []
    sound = rendered_commit(rendering)
    for name, gate in gates.items():
        if not all(run_once(gate, project, sound, outputs).passed for _ in range(2)):
            hint = "`manifest-bot check --gates` shows its log."
            raise GateFails(f"gate `{name}` does not pass twice on the true output, so it proves nothing", hint=hint)
    for defect in progress(defects, "Planting defects"):
        path = project.path_of(defect.path)
        file = None if defect.content is None else File(defect.content, outputs[path].executable)
        commit = scratch_commit(guard(make_plan(sound, Overlay(sound, {path: file}))), sound)
        outcomes: dict[str, Outcome] = {}
        for name, gate in gates.items():
            runs = (run_once(gate, project, commit, outputs) for _ in range(2))
            outcomes[name] = "missed" if next(runs).passed else "flaky" if next(runs).passed else "caught"
        trials.append(Trial(defect, outcomes))
    return trials
