"""The plane pack, as the engine sees it."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from bot import TEMPLATES
from bot.config.plane import PlaneTarget
from bot.config.templates import TemplateTarget
from bot.data.formats import YAML_SUFFIXES
from bot.encoding import decode
from bot.errors import BotError
from bot.packs import Built, Job, PackReview
from bot.plane.kinds import read_manifests
from bot.plane.measurement import Case, read_measurement
from bot.plane.names import check_distinct, may_be_cut
from bot.plane.ranges import Fix, as_records, find_fixes, record_key
from bot.plane.steps import STEPS, read_steps
from bot.plane.validate import validate
from bot.plane.values import case_values, loop_values, note, workspace_sides
from bot.render.tree import render_templates


def _fixes(cases: list[Case], target: PlaneTarget, job: Job) -> dict[str, Fix]:
    fixes = find_fixes(cases, target.repos, job) if target.repos else {}
    for case in cases:
        if (fix := fixes.get(record_key(case))) and not (fix.old and (fix.new or not target.loop)):
            cause = f"case {case.id}: its fix has no range on the {'fixed' if fix.old else 'vulnerable'} side"
            raise BotError(cause, target.population, hint="Check its `vulnerable` and `fixed` commits.")
    return fixes


def build(target: PlaneTarget, job: Job) -> Built:
    if job.name.lower() in STEPS or "/" in job.name:
        raise BotError(f"a Run cannot be named `{job.name}`", hint=f"Its name is a file's, beside {', '.join(STEPS)}.")
    if target.loop and not target.repos:
        raise BotError(
            f"Run {job.name}: `loop` needs `repos`", hint="The loop scores alerts against the ranges of each fix."
        )
    steps = read_steps(target.output, job.inputs, job.pins[target.image] if target.image else None, bool(target.loop))
    measurement = list(read_measurement(target, job.inputs))
    cases = [measured.case for measured in measurement]
    check_distinct(
        "Workspaces", ((case.id, side) for case in cases for side in workspace_sides(target)), target.population
    )
    fixes, digest = _fixes(cases, target, job), steps["repo-facts"]["digest"]
    values = [case_values(measured, target, digest, fixes.get(record_key(measured.case))) for measured in measurement]
    variables = {
        "run": job.name,
        "note": note(values),
        "population": PurePosixPath(target.population).stem,
        "split": PurePosixPath(target.validation_set).stem,
        "steps": steps,
        "cases": values,
        "improve": target.loop and loop_values(target.loop),
    }
    templates = TemplateTarget(templates=target.templates, output=target.output)
    outputs = render_templates(templates, job.inputs, variables, bundled=TEMPLATES / "plane")
    # From inputs that passed, the bundled templates can go wrong only by a name that is cut. Reading back is slow.
    if target.templates or any(may_be_cut(job.name, case.id) for case in cases):
        texts = {
            f"{target.output}/{path}": file.content for path, file in outputs.items() if path.endswith(YAML_SUFFIXES)
        }
        validate({path: read_manifests(decode(text, path), path) for path, text in texts.items()})
    pending = [f"the fix of {case.id}" for case in cases if target.repos and record_key(case) not in fixes]
    return Built(outputs, as_records(fixes), tuple(pending))


def review(name: str, before: Mapping[str, bytes], after: Mapping[str, bytes]) -> PackReview:
    from bot.plane.review import review_run

    return review_run(name, before, after)
