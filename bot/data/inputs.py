"""The files that one render reads. Every read goes through here, so the plan knows its inputs."""

import os
import posixpath
from collections.abc import Iterator
from glob import glob
from pathlib import Path

from bot.encoding import decode
from bot.errors import BotError
from bot.limits import MAX_INPUT_BYTES


def existing(path: str) -> tuple[bytes | None, bool]:
    """A file's bytes, or None, and whether it is executable."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall(), bool(os.fstat(file.fileno()).st_mode & 0o100)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None, False


def is_tooling(folder: str) -> bool:
    """Whether a folder holds installed packages, which are no part of the repository."""
    return folder.endswith("/node_modules") or os.path.exists(f"{folder}/pyvenv.cfg")


class Inputs:
    """Names are POSIX paths relative to `folder`. Nothing outside `root` is read, symlinks resolved."""

    def __init__(self, folder: Path, root: Path) -> None:
        self.folder, self.root = folder, root
        self.contents: dict[str, bytes] = {}
        # By real path.
        self.edits: dict[str, bytes] = {}
        self.editable: set[str] = set()
        self.globs: dict[str, list[str]] = {}
        self.walks: dict[tuple[str, str | None], list[str]] = {}
        # False once something that is not recorded here (a plugin, git's ignore rules) has had a say in the result.
        self.complete = True
        self._real_paths: dict[str, str] = {}
        self._real_folders: dict[str, str] = {}
        self._root_prefix = os.path.join(root, "")

    @classmethod
    def of_folder(cls, folder: Path) -> "Inputs":
        return cls(folder, folder)

    def exists(self, name: str) -> bool:
        return os.path.exists(self.real_path(name))

    def real_path(self, name: str) -> str:
        """The absolute path of a name, symlinks resolved."""
        return self._real_paths.get(name) or self._real_paths.setdefault(name, self._resolve(name))

    def _resolve(self, name: str) -> str:
        parent, leaf = posixpath.split(posixpath.normpath(name))
        if parent not in self._real_folders:
            self._real_folders[parent] = os.path.realpath(self.folder / parent)
        real = os.path.join(self._real_folders[parent], leaf)
        if leaf in (".", "..") or os.path.islink(real):
            real = os.path.realpath(real)
        if not f"{real}/".startswith(self._root_prefix):
            raise BotError("this path leaves the repository", name, hint="Use a path inside the repository.")
        if "/.git/" in f"/{real[len(self._root_prefix) :].lower()}/":
            raise BotError("this path is under .git", name, hint="Use a path in the working tree.")
        return real

    def read(self, name: str) -> bytes:
        """The file's bytes, with this run's edit if it has one."""
        name = posixpath.normpath(name)
        real = self.real_path(name)
        if name not in self.contents:
            try:
                with open(real, "rb") as file:
                    if os.fstat(file.fileno()).st_size > MAX_INPUT_BYTES:
                        raise BotError(f"larger than the limit of {MAX_INPUT_BYTES // 1000**2} MB per input file", name)
                    self.contents[name] = file.read()
            except OSError as error:
                cause = f"cannot be read: {str(error.strerror).lower()}"
                raise BotError(cause, name, hint="Add the file, or correct the path that names it.") from None
        return self.edits.get(real, self.contents[name])

    def text(self, name: str) -> str:
        return decode(self.read(name), name)

    def is_executable(self, name: str) -> bool:
        return bool(os.stat(self.real_path(name)).st_mode & 0o100)

    def edit(self, name: str, content: bytes) -> None:
        """Plan new bytes for a hand-written file. Later reads see them."""
        self.editable.add(name)
        if content != self.read(name):
            self.edits[self.real_path(name)] = content

    def real_name(self, name: str) -> str:
        """The one name of a file that symlinks give several."""
        return os.path.relpath(self.real_path(name), self.folder)

    def glob(self, pattern: str) -> list[str]:
        """The files that match, sorted. `**` crosses folders."""
        matches = glob(pattern, root_dir=self.folder, recursive=True)
        found = self.globs[pattern] = sorted(posixpath.normpath(m) for m in matches if (self.folder / m).is_file())
        return found

    def walk(self, folder: str, skip: str | None = None) -> list[str]:
        """Every file below a folder, but for those below `skip`, relative to it and sorted."""
        if not os.path.isdir(self.real_path(folder)):
            raise BotError("no such folder", folder, hint="Add the folder, or correct the path that names it.")
        found = self.walks[folder, skip] = sorted(self._below(folder, "", skip, ()))
        return found

    def _below(self, top: str, prefix: str, skip: str | None, ancestors: tuple[str, ...]) -> Iterator[str]:
        real = self.real_path(f"{top}/{prefix}")
        if real in ancestors:
            raise BotError("this symlink leads to a folder that holds it", f"{top}/{prefix}")
        with os.scandir(real) as entries:
            for entry in entries:
                if entry.name == ".git" or prefix + entry.name == skip:
                    continue
                if not entry.is_dir():
                    yield prefix + entry.name
                elif not is_tooling(entry.path):
                    yield from self._below(top, f"{prefix}{entry.name}/", skip, (*ancestors, real))
