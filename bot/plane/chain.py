"""The chain of steps: the built-in table, with what a target's `steps` add to it."""

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from bot.config.plane import Step, StepBudget
from bot.data.shapes import ShapeError, nearest

MEMORY_KEY = "openultrasast.io/memory-key"
MOUNTS = {
    "vulnerable": "/workspace/case",
    "fixed": "/workspace/fixed",
    "inputs": "/workspace/inputs",
    "project": "/workspace/project",
}
_STEP_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_NO_SPENDING = StepBudget(usd=0, calls=0)


class Stage(IntEnum):
    """A Run lists one stage for every case before it lists the next stage."""

    MEASURE = 1
    TIE_BREAK = 2
    RECORD = 3
    # Once for the Run, not for each case.
    LOOP = 4


class Computed(Struct, frozen=True):
    """Stands for one of the values that are computed for a case, or for the loop."""

    key: str


class ChainStep(Struct, frozen=True, kw_only=True):
    """One row of the table. It gives each case the Task `<task>-<case>` and the entry `<case>-<name>`."""

    name: str
    stage: Stage
    template: str
    task: str
    arguments: tuple[str, ...] = ()
    workspaces: tuple[str, ...] = ()
    env: Mapping[str, str | Computed] = {}
    annotations: Mapping[str, Computed] = {}
    depends_on: tuple[str, ...] = ()
    inputs: Mapping[str, str] = {}
    outputs: tuple[str, ...] = ()
    # None where it follows from what the case cost when it was recorded.
    budget: StepBudget | None = _NO_SPENDING
    serialize: str | None = None

    @property
    def needs(self) -> list[str]:
        return [*self.depends_on, *map(producer_of, self.inputs.values())]


def producer_of(artifact: str) -> str:
    return artifact.partition("/")[0]


_CHECKOUT = {"OUSAST_WORKSPACE_DIR": "/workspace/case/repo"}
_CANDIDATES = {"OUSAST_INPUT_CANDIDATES": "/workspace/inputs/candidates.json"}
_TWO_PASSES = {"pass_a": "va/units.jsonl", "pass_b": "vb/units.jsonl"}
_PROJECT: dict[str, str | Computed] = {
    "OUSAST_PROJECT_DIR": "/workspace/project/repo",
    "OUSAST_LOOP_MANIFEST": Computed("manifest"),
    "OUSAST_LOOP_CATALOG": Computed("catalog"),
    "OUSAST_QUALIFY_POPULATIONS": Computed("populations"),
}


def _verify_pass(letter: str) -> ChainStep:
    return ChainStep(
        name=f"v{letter}",
        stage=Stage.MEASURE,
        template="verify",
        task=f"verify-{letter}",
        workspaces=("vulnerable", "inputs"),
        env={**_CHECKOUT, **_CANDIDATES, "OUSAST_PASS": letter},
        inputs={"facts": "facts/facts.json"},
        outputs=("units.jsonl", "summary.json"),
        budget=None,
    )


def _loop_step(name: str, argument: str) -> ChainStep:
    return ChainStep(name=name, stage=Stage.LOOP, template="loop", task=name, arguments=(argument,))


_AGREE = ChainStep(
    name="agree",
    stage=Stage.MEASURE,
    template="agree",
    task="agree",
    workspaces=("inputs",),
    env={**_CANDIDATES, "OUSAST_INPUT_SITES": "/workspace/inputs/case.json", "OUSAST_CASE_ID": Computed("id")},
    inputs=_TWO_PASSES,
    outputs=("agreed.json", "disputed.json"),
)
_TABLE = (
    ChainStep(
        name="facts",
        stage=Stage.MEASURE,
        template="repo-facts",
        task="repo-facts",
        workspaces=("vulnerable", "inputs"),
        env={**_CHECKOUT, "OUSAST_INPUT_CANDIDATES": "/workspace/inputs/functions.json"},
        annotations={MEMORY_KEY: Computed("memory_key")},
        outputs=("facts.json",),
        serialize="repo-facts",
    ),
    _verify_pass("a"),
    _verify_pass("b"),
    _AGREE,
    replace(
        _verify_pass("c"),
        stage=Stage.TIE_BREAK,
        depends_on=("agree",),
        inputs={"facts": "facts/facts.json", "only": "agree/disputed.json"},
    ),
    replace(_AGREE, name="final", stage=Stage.TIE_BREAK, inputs={**_TWO_PASSES, "pass_c": "vc/units.jsonl"}),
    ChainStep(
        name="alerts",
        stage=Stage.RECORD,
        template="alerts",
        task="alerts",
        workspaces=("vulnerable", "fixed", "inputs"),
        env={
            **_CHECKOUT,
            "OUSAST_FIXED_DIR": "/workspace/fixed/repo",
            "OUSAST_INPUT_CASE": "/workspace/inputs/case.json",
            "OUSAST_VULNERABLE_PIN": Computed("vulnerable"),
            "OUSAST_FIXED_PIN": Computed("fixed"),
        },
        outputs=("alerts.jsonl", "summary.json"),
        serialize="engine",
    ),
    ChainStep(
        name="remember",
        stage=Stage.RECORD,
        template="remember",
        task="remember",
        workspaces=("vulnerable",),
        env={"OUSAST_POPULATION": Computed("population"), "OUSAST_SPLIT": Computed("split")},
        inputs={
            "facts": "facts/facts.json",
            "facts_summary": "facts/summary.json",
            "pass_a": "va/units.jsonl",
            "summary_a": "va/summary.json",
            "pass_b": "vb/units.jsonl",
            "summary_b": "vb/summary.json",
            "pass_c": "vc/units.jsonl",
            "summary_c": "vc/summary.json",
            "agreed": "final/agreed.json",
            "alerts": "alerts/alerts.jsonl",
            "alerts_summary": "alerts/summary.json",
        },
        outputs=("memory.jsonl",),
    ),
    replace(
        _loop_step("memory-snapshot", "snapshot"),
        annotations={"openultrasast.io/memory-snapshot": Computed("snapshot")},
        outputs=("rows.jsonl", "index.json"),
    ),
    replace(
        _loop_step("loop-measure", "measure"),
        inputs={"remember": "remember/memory.jsonl", "snapshot": "memory-snapshot/rows.jsonl"},
        outputs=("measure.json", "rows.jsonl"),
    ),
    replace(
        _loop_step("loop-propose", "propose"),
        workspaces=("project",),
        env=_PROJECT,
        inputs={
            "measure": "loop-measure/measure.json",
            "rows": "loop-measure/rows.jsonl",
            "index": "memory-snapshot/index.json",
        },
        outputs=("proposals.jsonl", "memory_proposals.jsonl", "signals.json"),
    ),
    replace(
        _loop_step("loop-improve", "improve"),
        workspaces=("project",),
        env=_PROJECT,
        inputs={"proposals": "loop-propose/proposals.jsonl"},
        outputs=("gate.json", "journal.json"),
        serialize="engine",
    ),
)
BUILT_IN_TEMPLATES = tuple(dict.fromkeys(step.template for step in _TABLE))
VERIFY_PASSES = tuple(step.name for step in _TABLE if step.budget is None)
LOOP_STEPS = tuple(step.name for step in _TABLE if step.stage is Stage.LOOP)
_ONLY_WITH_LOOP = ("alerts", *LOOP_STEPS)


def _built_in(with_loop: bool) -> dict[str, ChainStep]:
    left_out = () if with_loop else _ONLY_WITH_LOOP
    steps = {}
    for step in _TABLE:
        if step.name not in left_out:
            inputs = {name: source for name, source in step.inputs.items() if producer_of(source) not in left_out}
            steps[step.name] = replace(step, inputs=inputs)
    return steps


def _new_step(name: str) -> ChainStep:
    path = ["steps", name]
    if name in _ONLY_WITH_LOOP:
        raise ShapeError("this built-in step runs only with `loop`", path, "Add `loop`, or choose another name.")
    if name in BUILT_IN_TEMPLATES:
        users = ", ".join(step.name for step in _TABLE if step.template == name)
        raise ShapeError("this is a task template's name, not a step's", path, f"The steps that run it are {users}.")
    if not _STEP_NAME.fullmatch(name):
        raise ShapeError("not a step's name", path, "Use lower-case letters and digits, with hyphens between them.")
    return ChainStep(name=name, stage=Stage.RECORD, template=name, task=name)


def _joined(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(first + second))


def _extended(step: ChainStep, more: Step) -> ChainStep:
    if step.stage is Stage.LOOP and more.workspaces:
        raise ShapeError("this step runs once, so it has no case to mount", ["steps", step.name, "workspaces"])
    return replace(
        step,
        workspaces=_joined(step.workspaces, more.workspaces),
        env={**step.env, **more.env},
        depends_on=_joined(step.depends_on, more.depends_on),
        inputs={**step.inputs, **more.inputs},
        outputs=_joined(step.outputs, more.outputs),
        budget=more.budget or step.budget,
        serialize=more.serialize or step.serialize,
    )


def _references(name: str, given: Step) -> Iterator[tuple[str, list[str]]]:
    """Each step that the config makes this one wait for, with the path of the key that says so."""
    for index, other in enumerate(given.depends_on):
        yield other, ["steps", name, "depends_on", str(index)]
    for key, artifact in given.inputs.items():
        yield producer_of(artifact), ["steps", name, "inputs", key]


def _check_references(steps: Mapping[str, ChainStep], given: Mapping[str, Step]) -> None:
    for name, step in given.items():
        for other, path in _references(name, step):
            if other not in steps:
                hint = "It runs only with `loop`." if other in _ONLY_WITH_LOOP else nearest(other, list(steps))
                raise ShapeError(f"unknown step `{other}`", path, hint)
            if steps[other].stage is Stage.LOOP and steps[name].stage is not Stage.LOOP:
                raise ShapeError(f"`{other}` runs once, after the steps of every case", path, "Read a case's step.")


def _cycle_error(cycle: list[str], given: Mapping[str, Step]) -> ShapeError:
    """In `cycle` each step waits for the next. The table has no cycle, so the config gave one of these links."""
    links = dict(pairwise(cycle))
    paths = []
    for name, step in given.items():
        paths += [path for other, path in _references(name, step) if links.get(name) == other]
    cause = f"the steps form a cycle, in which each waits for the next: {' -> '.join(cycle)}"
    return ShapeError(cause, paths[-1], "Take one of these inputs away.")


def _in_order(steps: Mapping[str, ChainStep], given: Mapping[str, Step]) -> list[ChainStep]:
    """Each step after those that it waits for. A step that an earlier stage needs moves into that stage."""
    placed: dict[str, ChainStep] = {}

    def place(name: str, stage: Stage, waiting: list[str]) -> None:
        if name in waiting:
            raise _cycle_error([*waiting[waiting.index(name) :], name], given)
        if name not in placed:
            for other in steps[name].needs:
                place(other, stage, [*waiting, name])
            placed[name] = replace(steps[name], stage=stage)

    # `remember` closes a case, so new steps come before it unless they read it.
    for step in sorted(steps.values(), key=lambda step: (step.stage, step.name == "remember")):
        place(step.name, step.stage, [])
    return list(placed.values())


def build_chain(given: Mapping[str, Step], *, with_loop: bool) -> list[ChainStep]:
    """The steps in the order of the Run. The path of a `ShapeError` starts at the target."""
    steps = _built_in(with_loop)
    for name, more in given.items():
        steps[name] = _extended(steps.get(name) or _new_step(name), more)
    # The two share a Task only while the config gives neither anything that the other lacks.
    agree = steps["agree"]
    final = steps["final"]
    if agree.env != final.env or agree.workspaces != final.workspaces:
        steps["final"] = replace(final, task="final")
    _check_references(steps, given)
    return _in_order(steps, given)
