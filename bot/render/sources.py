"""The template folders of a target, seen as one."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from jinja2 import BaseLoader, Environment, TemplateNotFound

from bot.data.globs import covers, is_within
from bot.data.inputs import Inputs

TEMPLATE_SUFFIXES = (".j2", ".jinja")
# Litter that git ignores. Copying it would make two checkouts of one commit render differently.
_LITTER = (".DS_Store", "Thumbs.db", "*.pyc", ".*.sw?", "*~", ".#*")


class Sources(BaseLoader):
    """Of two files with one name, the earlier folder's wins. `bundled` is a pack's own folder, and comes last."""

    def __init__(self, inputs: Inputs, folders: str | Sequence[str], output: str, bundled: Path | None = None) -> None:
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

    def entries(self, exclude: Sequence[str]) -> Iterator[str]:
        """The files to render or copy, sorted. A pattern with no slash matches a name in any folder."""
        patterns = [pattern if "/" in pattern.rstrip("/") else f"**/{pattern}" for pattern in exclude]
        for name in sorted(self._files):
            leaf = posixpath.basename(name)
            skipped = leaf.startswith("_") if name.endswith(TEMPLATE_SUFFIXES) else name in self._beside_outputs
            if not (skipped or covers(name, patterns) or any(fnmatchcase(leaf, litter) for litter in _LITTER)):
                yield name
