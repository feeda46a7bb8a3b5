"""The template folders of a target, seen as one."""

import posixpath
from collections.abc import Callable, Sequence
from pathlib import Path

from jinja2 import BaseLoader, Environment, TemplateNotFound

from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.globs import covers
from bot.paths import is_within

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
            names = inputs.walk(folder, skip=inner_output)
            if not names:
                hint = "Add a template, or remove the target. Nothing was removed."
                raise BotError("this folder of templates is empty", folder, hint=hint)
            for name in names:
                if name not in self._files:
                    self._files[name] = inputs, posixpath.normpath(f"{folder}/{name}")
                    if real_folder == output:
                        self._beside_outputs.add(name)
        if bundled:
            own = Inputs.of_folder(bundled.resolve().parent)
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
        own = {name for name in names if self._files[name][0] is inputs}
        ignored = inputs.ignored([self.path(name) for name in own])
        return {name for name in names if not (name in own and self.path(name) in ignored)}
