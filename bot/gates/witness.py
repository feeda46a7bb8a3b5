"""Showing whether the gates can fail."""

from typing import Literal, NamedTuple

from bot.errors import BotError
from bot.gates.defects import Defect, choose_defects
from bot.gates.rendered import commit_files, rendered_commit
from bot.gates.run import run_once
from bot.plan.model import Plan
from bot.progress import progress

Outcome = Literal["caught", "missed", "flaky"]


class Trial(NamedTuple):
    defect: Defect
    outcomes: dict[str, Outcome]


class GateFails(BotError):
    exit_status = 1


def witness(plan: Plan) -> list[Trial]:
    project, gates = plan.project, plan.project.config.gates
    defects = choose_defects({path: file.content for path, (_, file) in plan.files().items()})
    if not (gates and defects):
        raise BotError("there are no gates, or no outputs to try them on", project.config_name)
    trials = []
    with rendered_commit(plan) as (scratch, sound):
        for name, gate in gates.items():
            if not all(run_once(gate, project, scratch, sound).passed for _ in range(2)):
                hint = "`manifest-bot check --gates` shows its log."
                raise GateFails(
                    f"gate `{name}` does not pass twice on the true output, so it proves nothing", hint=hint
                )
        for defect in progress(defects, "Planting defects"):
            path = project.in_repo(defect.path)
            scratch.run("read-tree", "--reset", "-u", sound)
            if defect.content is None:
                (scratch.path / path).unlink()
            else:
                (scratch.path / path).write_bytes(defect.content)
            commit = commit_files(scratch, [path], sound)
            outcomes: dict[str, Outcome] = {}
            for name, gate in gates.items():
                runs = (run_once(gate, project, scratch, commit) for _ in range(2))
                outcomes[name] = "missed" if next(runs).passed else "flaky" if next(runs).passed else "caught"
            trials.append(Trial(defect, outcomes))
    return trials
