"""The chain, spread over the cases: the Tasks and the entries of a Run."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from msgspec import Struct

from bot.data.shapes import ShapeError
from bot.plane.chain import LOOP_STEPS, MOUNTS, ChainStep, Computed, Stage, producer_of
from bot.plane.kinds import Budget, Entry
from bot.yaml.scalars import flow_string, inline_yaml, string_key, yaml_string

# What `values.py` computes for a case, or for the loop.
Values = Mapping[str, Any]


class Schedule(Struct):
    # By name, each as the arguments of the macro in `_task.j2`.
    tasks: dict[str, dict[str, Any]] = {}
    entries: list[Entry] = []

    def add(self, entry: Entry, task: dict[str, Any]) -> None:
        if self.tasks.setdefault(entry.task, task) != task:
            raise ShapeError(f"two steps would give a Task the name {entry.task}", ["steps"], "Rename your step.")
        self.entries.append(entry)


def _filled(settings: Mapping[str, str | Computed], values: Values) -> dict[str, str]:
    return {name: values[value.key] if isinstance(value, Computed) else value for name, value in settings.items()}


def _task(step: ChainStep, name: str, values: Values) -> dict[str, Any]:
    return {
        "step": step.template,
        "name": name,
        "env": _filled(step.env, values),
        "workspaces": {values["workspaces"][side]: MOUNTS[side] for side in step.workspaces},
        "annotations": _filled(step.annotations, values),
        "arguments": list(step.arguments),
    }


def _budget(step: ChainStep, values: Values) -> Budget:
    if step.budget is None:
        return Budget(values["usd"], values["calls"])
    return Budget(step.budget.usd, step.budget.calls)


def _case_entry(step: ChainStep, case: Values) -> Entry:
    case_id = case["id"]
    return Entry(
        name=f"{case_id}-{step.name}",
        task=f"{step.task}-{case_id}",
        depends_on=[f"{case_id}-{other}" for other in step.depends_on],
        inputs={name: f"{case_id}-{artifact}" for name, artifact in step.inputs.items()},
        outputs=list(step.outputs),
        budget=_budget(step, case),
        serialize=step.serialize,
    )


def _loop_entry(step: ChainStep, loop: Values, cases: Sequence[Values]) -> Entry:
    """Where a step of the loop names a case's step, it means that of every case."""
    budget = _budget(step, loop)
    entry = Entry(step.name, step.task, outputs=list(step.outputs), budget=budget, serialize=step.serialize)
    for other in step.depends_on:
        if other in LOOP_STEPS:
            entry.depends_on.append(other)
        else:
            entry.depends_on += [f"{case['id']}-{other}" for case in cases]
    for name, artifact in step.inputs.items():
        if producer_of(artifact) in LOOP_STEPS:
            entry.inputs[name] = artifact
        else:
            entry.inputs |= {f"{name}_{case['id']}": f"{case['id']}-{artifact}" for case in cases}
    return entry


def make_schedule(chain: Sequence[ChainStep], cases: Sequence[Values], loop: Values) -> Schedule:
    schedule = Schedule()
    for stage, group in groupby(chain, attrgetter("stage")):
        steps = list(group)
        for values in [loop] if stage is Stage.LOOP else cases:
            for step in steps:
                entry = _loop_entry(step, loop, cases) if stage is Stage.LOOP else _case_entry(step, values)
                schedule.add(entry, _task(step, entry.task, values))
    return schedule


def entries_yaml(entries: Sequence[Entry]) -> str:
    """The list under a Run's `tasks`. As template text, these thousands of lines would take a quarter of a render."""
    lines = []
    for entry in entries:
        lines.append(f"- name: {yaml_string(entry.name)}")
        lines.append(f"  task: {yaml_string(entry.task)}")
        if entry.depends_on:
            lines.append("  dependsOn:")
            lines += [f"    - {yaml_string(other)}" for other in entry.depends_on]
        if entry.inputs:
            lines.append("  inputs:")
            lines += [f"    {string_key(name)}: {yaml_string(artifact)}" for name, artifact in entry.inputs.items()]
        if entry.outputs:
            lines.append(f"  outputs: [{', '.join(map(flow_string, entry.outputs))}]")
        if entry.budget:
            lines.append(f"  budget: {{usd: {inline_yaml(entry.budget.usd)}, calls: {entry.budget.calls}}}")
        if entry.serialize:
            lines.append(f"  serialize: {yaml_string(entry.serialize)}")
    return "\n".join(lines)
