"""The template folders of a target, seen as one."""

import posixpath
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from jinja2 import BaseLoader, Environment, TemplateNotFound

from bot.data.globs import covers, is_within
from bot.data.inputs import Inputs

TEMPLATE_SUFFIXES = (".j2", ".jinja")


class Sources(BaseLoader):
    """Of two files with one name, the earlier folder's wins. `bundled` is a pack's own folder, and comes last."""

    def __init__(self, inputs: Inputs, folders: str | Sequence[str], output: str, bundled: Path | None = None) -> None:
        self._inputs = inputs
        self._files: dict[str, tuple[Inputs, str]] = {}
        self._beside_outputs: set[str] = set()
        # The paths of the templates that were read, which errors may name.
        self.loaded: set[str] = set()
        output = inputs.real_name(output)
        for folder in [folders] if isinstance(folders, str) else folders:
            real_folder = inputs.real_name(folder)
            holds_output = output == real_folder or is_within(output, real_folder)
            inner_output = posixpath.relpath(output, real_folder) if holds_output else None
            for name in inputs.walk(folder, skip=inner_output):
                if name not in self._files:
                    self._files[name] = inputs, posixpath.normpath(f"{folder}/{name}")
                    if real_folder == output:
                        self._beside_outputs.add(name)
        if bundled:
            own = Inputs(bundled.resolve().parent, bundled.resolve())
            for name in own.walk(bundled.name):
                self._files.setdefault(name, (own, f"{bundled.name}/{name}"))

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, Callable[[], bool] | None]:
        if (found := self._files.get(posixpath.normpath(template))) is None:
            raise TemplateNotFound(template)
        inputs, path = found
        self.loaded.add(path)
        return inputs.text(path), path, None

    def path(self, name: str) -> str:
        return self._files[name][1]

    def read(self, name: str) -> bytes:
        inputs, path = self._files[name]
        return inputs.read(path)

    def is_executable(self, name: str) -> bool:
        inputs, path = self._files[name]
        return inputs.is_executable(path)

    def entries(self, exclude: Sequence[str]) -> list[str]:
        """The files to render or copy, sorted. A pattern with no slash matches a name in any folder."""
        patterns = [pattern if "/" in pattern.rstrip("/") else f"**/{pattern}" for pattern in exclude]
        names = [name for name in sorted(self._files) if not covers(name, patterns)]
        templates = [name for name in names if name.endswith(TEMPLATE_SUFFIXES)]
        copies = {*names} - {*templates} - self._beside_outputs
        return sorted(
            [*(n for n in templates if not posixpath.basename(n).startswith("_")), *self._not_ignored(copies)]
        )

    def _not_ignored(self, names: set[str]) -> set[str]:
        """A copy of what git ignores, such as .env, could be a leak, and no other checkout would make it."""
        inputs = self._inputs
        own = [name for name in names if self._files[name][0] is inputs]
        if not (own and (inputs.root / ".git").exists()):
            return names
        from bot.git.repository import Repository
        from bot.git.worktree import untracked_below

        paths = {inputs.real_name(self.path(name)): name for name in own}
        untracked = partial(
            untracked_below, Repository(inputs.folder), [inputs.real_name(top) for top, _ in inputs.walks]
        )
        if untracked().isdisjoint(paths):
            return names
        inputs.complete = False
        return names - {paths[path] for path in untracked("--ignored", "--exclude-standard") & paths.keys()}
