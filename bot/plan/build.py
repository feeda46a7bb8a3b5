"""Rendering a config's folder and comparing the result with the files that are there. Nothing is written."""

import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from bot.config.project import Project
from bot.config.templates import TemplateTarget
from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.images.pins import Pin, current_pins
from bot.images.repin import repin_listed
from bot.limits import MAX_OUTPUT_BYTES, MAX_OUTPUTS, too_many_outputs, too_much_output
from bot.packs import Built, Job, load_pack
from bot.plan.compare import changes_to
from bot.plan.lock import Lock, digest_of, format_lock, read_lock
from bot.plan.model import Plan
from bot.render.output import Output, add_output
from bot.render.tree import render_target


def _build(project: Project, name: str, job: Job) -> Built:
    target = project.config.targets[name]
    if isinstance(target, TemplateTarget):
        return Built(render_target(target, job.inputs, job.pins, (project.config_name, project.lock_name)))
    return load_pack(target.pack).build(target, replace(job, name=name))


def _merge(outputs: Mapping[str, Mapping[str, Output]]) -> dict[str, Output]:
    merged: dict[str, Output] = {}
    for files in outputs.values():
        for path, output in files.items():
            add_output(merged, path, output)
    if len(merged) > MAX_OUTPUTS:
        raise too_many_outputs()
    if sum(len(output.content) for output in merged.values()) > MAX_OUTPUT_BYTES:
        raise too_much_output()
    return merged


def _below(folder: str, files: Mapping[str, Output], inputs: Inputs) -> dict[str, Output]:
    """Outputs by their path from the config."""
    if folder.startswith(".."):
        return {posixpath.relpath(inputs.folder / folder / path, inputs.folder): file for path, file in files.items()}
    return {path if folder == "." else f"{folder}/{path}": file for path, file in files.items()}


def make_plan(
    project: Project,
    *,
    resolved: Mapping[str, Pin] | None = None,
    cache_folder: Path | None = None,
    allow_pending: bool = False,
) -> Plan:
    """`resolved` holds the pins that this run looked up. Passing it also lets packs use the network."""
    inputs, old_lock = project.inputs(), read_lock(project.lock_path)
    inputs.read(project.config_name)
    known = {**old_lock.images, **(resolved or {})}
    pins, unresolved = current_pins(project.config.images, inputs, known, project.config_name)
    if unresolved and not allow_pending:
        cause = f"no pin yet for image {', '.join(f'`{name}`' for name in unresolved)}"
        raise BotError(cause, project.lock_name, hint="Run `manifest-bot render --update`.")
    repin_listed(
        project.config.images, inputs, pins, old_lock.images, old_lock.outputs.__contains__, project.config_name
    )
    job = Job(
        name="",
        inputs=inputs,
        pins={name: pin.reference for name, pin in sorted((pins | unresolved).items())},
        records=old_lock.records,
        cache_folder=cache_folder or project.folder,
        fetch=resolved is not None,
        allow_pending=allow_pending,
    )
    outputs, pending = {}, [f"image {name}" for name in unresolved]
    records: dict[str, Any] = {}
    for name, target in project.config.targets.items():
        built = _build(project, name, job)
        outputs[name] = _below(inputs.real_name(target.output), built.outputs, inputs)
        records |= built.records
        pending += built.pending
    files = _merge(outputs)
    lock = Lock(pins, records, {path: (digest_of(file.content),) for path, file in files.items()})
    plan = Plan(
        project=project,
        changes=[],
        outputs=outputs,
        old_lock=old_lock,
        lock=lock,
        inputs=inputs,
        pending=tuple(pending),
        lock_content=format_lock(lock),
    )
    return replace(plan, changes=changes_to(plan, files))
