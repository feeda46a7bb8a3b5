"""Which of the inputs that changed can have a bearing on each target."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from bot.config.scopes import Instance, data_patterns, instances, template_folders
from bot.config.templates import TEMPLATE_SUFFIXES, TemplateTarget
from bot.globs import matches
from bot.paths import RepoPath, is_within, name_from
from bot.plan.rendering import Rendering
from bot.review.images import PinMove


class Input(NamedTuple):
    """Something that changed. A file's name is its path."""

    kind: Literal["file", "image", "hand edit"]
    name: str = ""


class Attribution(NamedTuple):
    """The cause of one finding."""

    inputs: list[Input]
    # False where the cause is only known to be among them.
    is_certain: bool = True


class Suspects:
    def __init__(self, rendering: Rendering, changed: Collection[RepoPath], moves: Sequence[PinMove]) -> None:
        self._rendering = rendering
        self._changed = changed
        self._moves = moves
        self._of_target: dict[str, list[Input]] = {}
        self.instances = {instance.name: instance for instance in instances(rendering.project.config)}

    def _folders(self, instance: Instance) -> list[RepoPath]:
        return [self._rendering.inputs.path_of(folder) for folder in template_folders(instance.target)]

    @cached_property
    def _names(self) -> dict[RepoPath, list[str]]:
        """How the config reaches each changed file. Symlinks can give it several names."""
        names = {path: [self._rendering.project.name_of(path)] for path in self._changed}
        for name, path in self._rendering.inputs.paths.items():
            if path in names:
                names[path].append(name)
        return names

    def _lists(self, instance: Instance, path: RepoPath) -> bool:
        """Whether a target's settings name the file, or a folder that holds it."""
        target = instance.target
        patterns = [*data_patterns(target), *target.plugins] if isinstance(target, TemplateTarget) else []
        if any(name in patterns or matches(name, patterns) for name in self._names[path]):
            return True
        places = [self._rendering.project.path_of(name) for name in self._names[path]]
        folders = [*self._folders(instance), *map(self._rendering.project.path_of, template_folders(target))]
        return any(is_within(place, folder) for place in places for folder in folders)

    @cached_property
    def _unlisted(self) -> set[RepoPath]:
        """What any target may read, such as the config or a plugin's module. Images and schemas are no data."""
        rendering = self._rendering
        config = rendering.project.config
        names = [image.file for image in config.images.values()]
        names += [one.target.schema for one in self.instances.values() if isinstance(one.target, TemplateTarget)]
        no_data = {rendering.inputs.path_of(name) for name in names if name} | rendering.inputs.edits.keys()
        listed = {path for path in self._changed if any(self._lists(one, path) for one in self.instances.values())}
        return set(self._changed) - listed - no_data

    def of_target(self, name: str) -> list[Input]:
        if name not in self._of_target:
            self._of_target[name] = self._find(self.instances.get(name))
        return self._of_target[name]

    def _find(self, instance: Instance | None) -> list[Input]:
        if instance is None:
            return [Input("file", path) for path in self._changed if path == self._rendering.project.config_path]
        is_pack = not isinstance(instance.target, TemplateTarget)
        pin_files = {
            self._rendering.project.path_of(image.file or "")
            for image in self._rendering.project.config.images.values()
        }
        files = []
        for path in self._changed:
            if path in self._unlisted or self._lists(instance, path) or (is_pack and path not in pin_files):
                files.append(Input("file", path))
        return files + [Input("image", move.name) for move in self._moves if move.environment == instance.scope]

    def original_of(self, path: RepoPath, target: str) -> RepoPath | None:
        """The changed file that an output is, or was, a copy of."""
        instance = self.instances.get(target)
        if instance is None or path.endswith(TEMPLATE_SUFFIXES):
            return None
        name = name_from(self._rendering.inputs.path_of(instance.target.output), path)
        originals = (RepoPath(f"{folder}/{name}") for folder in self._folders(instance))
        return next((original for original in originals if original in self._names), None)
