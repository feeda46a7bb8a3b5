"""Rendering one target, and knowing when other pins would not change it."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from bot.config.scopes import Instance
from bot.config.templates import TemplateTarget
from bot.data.watched import Watched
from bot.packs import Built, Job, load_pack
from bot.paths import RepoPath
from bot.plan.pins import PinFinder
from bot.reference import Reference
from bot.render.tree import PLAIN_ENGINE, Engine, render_target


class Access(Struct, frozen=True):
    """What a run may do about things that only the network can give."""

    may_fetch: bool = False
    # Whether to go on without them. Such a rendering is only shown, and never written.
    allow_unresolved: bool = False


class TargetRendering(Struct, frozen=True):
    """What a target gave, and what it read that a pin can change."""

    built: Built
    # The images that it read.
    images: Mapping[str, Reference]
    # The files that it read, each with the bytes that re-pinning gave it, if any.
    edits: Mapping[RepoPath, bytes | None]
    # False for a plugin or a pack, which may read anything, and with one lane, where images are not watched.
    can_be_kept: bool

    def holds_with(self, finder: PinFinder) -> bool:
        """Whether the target would give the same with these pins, on the same tree."""
        if not self.can_be_kept:
            return False
        if any(finder.inputs.edits.get(path) != content for path, content in self.edits.items()):
            return False
        # In the order of reading: after one that differs, the templates may not need a pin for the rest.
        return all(finder.reference(name) == reference for name, reference in self.images.items())


def job_for(name: str, finder: PinFinder, images: Mapping[str, Reference], access: Access) -> Job:
    project = finder.project
    return Job(
        name=name,
        inputs=finder.inputs,
        pins=images,
        records=finder.lock.records,
        generated={project.name_of(path) for path in finder.lock.outputs},
        config_name=project.config_name,
        cache_folder=project.root / project.folder,
        fetch=access.may_fetch,
        allow_unresolved=access.allow_unresolved,
    )


def render_instance(
    instance: Instance, finder: PinFinder, access: Access, engine: Engine = PLAIN_ENGINE
) -> TargetRendering:
    project = finder.project
    inputs = finder.inputs
    target = instance.target
    watched = Watched(project.config.images, finder.reference)
    can_be_kept = project.config.has_lanes and isinstance(target, TemplateTarget) and not target.plugins
    # An environment pins only the images that it reads.
    must_watch = can_be_kept or bool(project.config.environments)
    images = watched if must_watch else finder.all_references
    inputs.recently_read.clear()
    if isinstance(target, TemplateTarget):
        own_files = (project.config_name, project.lock_name)
        built = Built(render_target(target, inputs, images, own_files, instance.variables, instance.name, engine))
    else:
        job = replace(job_for(instance.name, finder, images, access), engine=engine)
        built = load_pack(target.pack).build(target, job)
    edits = {path: inputs.edits.get(path) for path in inputs.recently_read}
    return TargetRendering(built, watched.read, edits, can_be_kept)
