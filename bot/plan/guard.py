"""The one place where a path is checked before it is written or removed, in the working tree or for a commit."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cached_property

from bot.config.project import Project, staging_folder
from bot.data.globs import covers, is_within, matches
from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.plan.neighbours import neighbours_files
from bot.render.sources import TEMPLATE_SUFFIXES

# Every spelling that some file system takes for `.git`.
_GIT_FOLDER = re.compile(r"(?:^|/)(?:\.git[. ]*|git~1)(?:/|$|:)")
_IGNORED_BY_HFS = dict.fromkeys([*range(0x200C, 0x2010), *range(0x202A, 0x202F), *range(0x206A, 0x2070), 0xFEFF])
_LOCK = "it is the lock"


def folded(path: str) -> str:
    """Equal for paths that macOS or Windows take for one file."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path).translate(_IGNORED_BY_HFS).casefold()


def refusal(path: str, reason: str) -> BotError:
    return BotError(f"refusing to touch this path: {reason}", path, hint="Correct the template, data, config or lock.")


class Guard:
    """Paths are relative to the config. No flag overrides a refusal."""

    def __init__(self, project: Project, inputs: Inputs) -> None:
        self.project, self.inputs = project, inputs
        self._folder, self._root = str(project.folder), os.path.join(project.root, "")
        self._sound_folders: set[str] = set()
        config = project.config
        self._protected = list(self._spellings([pattern.lstrip("/") for pattern in config.protected], ""))
        self._reserved = self._spellings([project.config_name], "it is the config")
        self._reserved |= self._spellings([project.lock_name, staging_folder(project.lock_path).name], _LOCK)
        self._reserved |= self._spellings([ledger.path for ledger in config.ledgers.values()], "it is a ledger")

    def absolute(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._folder, path))

    def _key(self, path: str) -> str:
        return folded(self.absolute(path).removeprefix(self._root))

    def _spellings(self, paths: Iterable[str], reason: str) -> dict[str, str]:
        """Each path as it is named, and as symlinks lead to it."""
        return {self._key(form): reason for path in paths for form in (path, self.inputs.real_path(path))}

    @cached_property
    def _neighbours(self) -> dict[str, str]:
        return {self._key(path): f"it is {owner}" for path, owner in neighbours_files(self.project)}

    @cached_property
    def _read(self) -> dict[str, str]:
        evidence = [
            name for ledger in self.project.config.ledgers.values() for name in (ledger.candidate, ledger.verdict)
        ]
        return self._spellings([*self.inputs.contents, *evidence], "it is one of this config's inputs")

    def check_place(self, path: str) -> None:
        """Inside the repository, by real folders only, and not under `.git` or in another repository."""
        absolute = self.absolute(path)
        if not absolute.startswith(self._root) or posixpath.isabs(path) or "\0" in path:
            raise refusal(path, "it is outside the repository")
        if _GIT_FOLDER.search(folded(absolute[len(self._root) :])):
            raise refusal(path, "it is under .git")
        if os.path.islink(absolute):
            raise refusal(path, "it is a symlink")
        folder = posixpath.dirname(absolute)
        while folder not in self._sound_folders and len(folder) > len(self._root):
            if os.path.islink(folder):
                raise refusal(path, f"{os.path.relpath(folder, self._folder)} is a symlink")
            if os.path.lexists(f"{folder}/.git"):
                raise refusal(path, f"{os.path.relpath(folder, self._folder)} is another git repository")
            self._sound_folders.add(folder)
            folder = posixpath.dirname(folder)

    def check_owner(self, path: str) -> None:
        """Neither a ledger, nor protected, nor another config's."""
        key = self._key(path)
        if self._protected and covers(key, self._protected):
            raise refusal(path, "it is `protected`")
        # Nor may a folder take the place of such a file.
        while key:
            if reason := self._reserved.get(key) or self._neighbours.get(key):
                raise refusal(path, reason)
            key = key.rpartition("/")[0]

    def check_lock(self) -> None:
        """The lock is written whatever `protected` says, but a config may not call it a ledger."""
        if self._reserved[self._key(self.project.lock_name)] != _LOCK:
            raise refusal(self.project.lock_name, "it is a ledger")

    def check_output(self, path: str) -> None:
        """Not an input of this run, nor of the next."""
        self.check_owner(path)
        if reason := self._read.get(self._key(path)):
            raise refusal(path, reason)
        if matches(path, self._data_globs):
            raise refusal(path, "a `data` glob would read it as an input")
        # An output may lie in a template folder that is, or holds, its own `output`.
        for folder, own_output in self._template_folders:
            is_beside = own_output == folder and not path.endswith(TEMPLATE_SUFFIXES)
            is_apart = own_output not in (None, folder) and is_within(path, own_output or "")
            if is_within(path, folder) and not (is_beside or is_apart):
                raise refusal(path, f"it would become a template in {folder}")

    @cached_property
    def _template_folders(self) -> list[tuple[str, str | None]]:
        real_name = self.inputs.real_name
        return [(real_name(folder), skip and real_name(f"{folder}/{skip}")) for folder, skip in self.inputs.walks]

    @cached_property
    def _data_globs(self) -> Collection[str]:
        repin = {pattern for image in self.project.config.images.values() for pattern in image.repin}
        return self.inputs.globs.keys() - repin
