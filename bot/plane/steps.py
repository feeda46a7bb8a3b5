"""The hand-written Task templates, one for each kind of step."""

from typing import Any

from msgspec import to_builtins

from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.images.reference import Reference, parse_reference
from bot.images.repin import repin_file
from bot.plane.kinds import Task, read_manifests

CASE_STEPS = ("repo-facts", "verify", "agree", "remember")
STEPS = (*CASE_STEPS, "alerts", "loop")


def read_steps(output: str, inputs: Inputs, image: Reference | None, with_loop: bool) -> dict[str, dict[str, Any]]:
    """By name, each as the values that its generated Tasks take over. With `image`, each is re-pinned first."""
    tasks: dict[str, tuple[Task, str]] = {}
    needed = STEPS if with_loop else CASE_STEPS
    for step in STEPS:
        file = f"{output}/tasks/{step}.yaml"
        if not (image or step in needed or inputs.is_listed(file)):
            continue
        if image and (count := repin_file(file, inputs, lambda _: image)) != 1:
            raise BotError(f"a task template must hold exactly one `image:`, not {count}", file)
        for task in read_manifests(inputs.text(file), file):
            if isinstance(task, Task) and tasks.setdefault(task.metadata.name, (task, file))[0] is not task:
                raise BotError(f"Task {task.metadata.name}: {tasks[task.metadata.name][1]} has this name too", file)
    for step in needed:
        if step not in tasks:
            raise BotError(f"no task template is a Task named {step}", f"{output}/tasks/{step}.yaml")
    return {step: _values(*tasks[step]) for step in needed}


def _values(task: Task, file: str) -> dict[str, Any]:
    reference, spec = parse_reference(task.spec.image), task.spec
    if not (reference and reference.is_pinned):
        cause = f"Task {task.metadata.name}: spec.image is not pinned by a sha256 digest"
        raise BotError(cause, file, hint="Pin it, or give the target an `image`.")
    return {
        "atespace": task.metadata.atespace,
        "annotations": task.metadata.annotations,
        "image": spec.image,
        "digest": reference.digest,
        "command": spec.command,
        "env": [(variable.name, variable.value) for variable in spec.env],
        "resources": to_builtins(spec.resources),
        "debug": spec.debug,
    }
