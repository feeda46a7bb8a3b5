"""Checking a whole plane as its consumer does."""

from collections.abc import Container, Mapping
from graphlib import CycleError, TopologicalSorter

from bot.errors import BotError
from bot.plane.kinds import Manifest, Run, Task
from bot.plane.names import check_distinct


def _check_run(run: Run, known: Container[tuple[str, str]], file: str) -> None:
    name, needs = run.metadata.name, dict[str, list[str]]()
    for entry in run.spec.tasks:
        if entry.name in needs:
            raise BotError(f"Run {name}: two entries are named {entry.name}", file)
        if ("Task", entry.task) not in known:
            raise BotError(f"Run {name}: entry {entry.name}: task: no Task is named {entry.task}", file)
        needs[entry.name] = entry.needs
    for entry_name, others in needs.items():
        for other in others:
            if other not in needs:
                raise BotError(f"Run {name}: entry {entry_name}: inputs or dependsOn: no entry is named {other}", file)
    check_distinct("entries", ((name, entry) for entry in needs), file)
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as cycle:
        raise BotError(f"Run {name}: the entries form a cycle: {' -> '.join(cycle.args[1])}", file) from None


def validate(files: Mapping[str, list[Manifest]]) -> None:
    known: dict[tuple[str, str], str] = {}
    for file, manifests in files.items():
        for manifest in manifests:
            if (key := (type(manifest).__name__, manifest.metadata.name)) in known:
                raise BotError(f"{key[0]} {key[1]}: metadata.name: {known[key]} has this name too", file)
            known[key] = file
    for file, manifests in files.items():
        for manifest in manifests:
            if isinstance(manifest, Run):
                _check_run(manifest, known, file)
            for binding in manifest.spec.workspaces if isinstance(manifest, Task) else ():
                if ("Workspace", binding.name) not in known:
                    cause = f"Task {manifest.metadata.name}: spec.workspaces: no Workspace is named {binding.name}"
                    raise BotError(cause, file)
