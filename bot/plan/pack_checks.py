"""Each pack checks its folders as a whole, since targets of any scope may write into them."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from bot.config.project import Project
from bot.config.scopes import Scope
from bot.config.templates import TemplateTarget
from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.packs import Job, load_pack
from bot.paths import RepoPath, is_within
from bot.plan.rendering import Rendering
from bot.plan.scope import ScopeRendering
from bot.trees.overlay import Overlay
from bot.trees.tree import File


def _targets_by_pack(project: Project) -> dict[str, list[str]]:
    by_pack: dict[str, list[str]] = {}
    for name, target in project.config.targets.items():
        if not isinstance(target, TemplateTarget):
            by_pack.setdefault(target.pack, []).append(name)
    return by_pack


def _overlap(one: RepoPath, other: RepoPath) -> bool:
    return one == other or is_within(one, other) or is_within(other, one)


def _writers(project: Project, targets: list[str]) -> list[Scope]:
    """The scopes that may write into the folders of these targets."""
    path_of = project.inputs().path_of
    folders = [path_of(project.config.targets[name].output) for name in targets]
    writers = []
    for instance in project.instances:
        output = path_of(instance.target.output)
        if any(_overlap(output, folder) for folder in folders):
            writers.append(instance.scope)
    return list(dict.fromkeys(writers))


def check_packs(
    project: Project,
    parts: list[ScopeRendering],
    job: Job,
    probe: Callable[[Scope], ScopeRendering | None],
    owner: Callable[[RepoPath], Scope],
) -> None:
    """A scope that is not among `parts` counts as `probe` renders it, or else with its outputs as they stand."""
    evaluated = {part.scope: part for part in parts}
    for pack, targets in _targets_by_pack(project).items():
        writers = _writers(project, targets)
        if evaluated.keys().isdisjoint(writers):
            continue
        attempts = {scope: evaluated.get(scope) or probe(scope) for scope in writers}
        rendered = {scope: part for scope, part in attempts.items() if part}
        # A pack's own targets are in no environment.
        if None not in rendered:
            continue
        broken = set(writers) - rendered.keys()
        standing = {name for name in job.generated if broken and owner(project.path_of(name)) in broken}
        files = {path: file for part in rendered.values() for path, file in part.files.items()}
        builds = [rendered[None].renderings[name].built for name in targets]
        load_pack(pack).check(builds, files, replace(job, generated=set(job.generated) - standing))


def _changes_outputs(rendering: Rendering) -> bool:
    """Whether any output changes: now, or once the scopes that it awaits are merged."""
    return rendering.lock.outputs != rendering.old_lock.outputs or bool(rendering.awaited)


def _job_for_one_merge(job_with: Callable[[Inputs], Job], rendering: Rendering, pending: Iterable[Rendering]) -> Job:
    """All outputs stand as they are, but for those that `rendering` removes.

    The files that `pending` adds do not count yet. Their folders do, since a pack may demand more once a folder exists.
    """
    project = rendering.project
    coming = {path: File(b"") for other in pending for path in other.targets if project.tree.kind(path) is None}
    job = job_with(replace(project, tree=Overlay(project.tree, coming)).inputs())
    return replace(job, generated={project.name_of(path) for path in [*rendering.removed, *coming]})


def writers_to_follow(
    rendering: Rendering, rendering_of: Callable[[Scope], Rendering | None], job_with: Callable[[Inputs], Job]
) -> set[Scope]:
    """For a rendering of one scope, the others with changes pending, if a pack refuses its folders without those."""
    if not _changes_outputs(rendering):
        return set()
    project = rendering.project
    (part,) = rendering.parts
    first: set[Scope] = set()
    for pack, targets in _targets_by_pack(project).items():
        writers = _writers(project, targets)
        if part.scope not in writers:
            continue
        others = {scope: rendering_of(scope) for scope in writers if scope != part.scope}
        pending = {scope: other for scope, other in others.items() if other and _changes_outputs(other)}
        outside = others.get(None, rendering)
        if not pending or outside is None:
            continue
        builds = [outside.parts[0].renderings[name].built for name in targets]
        try:
            load_pack(pack).check(builds, part.files, _job_for_one_merge(job_with, rendering, pending.values()))
        except BotError:
            first.update(pending)
    return first
