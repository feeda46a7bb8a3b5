"""Keeping Git LFS pointers from plugins, which read files without the bot.

Which files they want is known only as they open them, and to download all would have no bound.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from bot.errors import BotError
from bot.paths import RepoPath
from bot.trees.pointers import MAX_POINTER_BYTES, holds_pointer, is_pointer, not_downloaded
from bot.trees.tree import Tree

# Python's audit events whose first argument is a file, and those that start a program.
_OPENING = frozenset({"open", "sqlite3.connect"})
_STARTING = frozenset({"subprocess.Popen", "os.system"})
_EVENTS = _OPENING | _STARTING


class PluginReads:
    """A pointer that a plugin is about to read gets its content where the tree has that, and is refused elsewhere."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._seen: set[str] = set()
        # A plugin's other threads wait for a download. Checking a file opens it, and so comes here again.
        self._lock = threading.RLock()
        self._failure: BotError | None = None
        self._has_started_program = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        _install_hook()
        _watchers.append(self)
        try:
            yield
        finally:
            _watchers.remove(self)
            # The plugin may have caught it.
            if self._failure:
                raise self._failure

    def notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _OPENING:
            self._before_reading(arguments[0])
            return
        self._has_started_program = True
        if event == "subprocess.Popen":
            _, command, folder, _ = arguments
        else:
            command = arguments
            folder = None
        for argument in map(os.fsdecode, command):
            # The argument may be a shell's command, or `--option=file`.
            for name in (argument, *argument.replace("=", " ").split()):
                self._before_reading(os.path.join(os.fsdecode(folder or ""), name))

    def _before_reading(self, file: object) -> None:
        if not isinstance(file, str | bytes | os.PathLike):
            return
        place = os.path.abspath(os.fsdecode(file))
        with self._lock:
            if place in self._seen:
                return
            self._seen.add(place)
            if not _is_pointer_file(place):
                return
            try:
                self._fill_in(Path(place).resolve())
            except BotError as error:
                self._failure = error
                raise

    def _fill_in(self, place: Path) -> None:
        top = self._tree.on_disk().resolve()
        if not place.is_relative_to(top):
            return
        path = RepoPath(place.relative_to(top).as_posix())
        if path in self._tree.laid_over or not self._tree.is_under_lfs(path):
            return
        content = self._tree.content(path)
        if content is None:
            return
        if is_pointer(content):
            raise not_downloaded(path)
        # The folder differs from the tree, so it is a scratch checkout and not the user's.
        place.write_bytes(content)

    def refuse_pointer_in(self, content: bytes, source: str, line: int | None) -> None:
        """What another program opens cannot be seen, but a pointer that it passes on can."""
        if self._has_started_program and holds_pointer(content):
            cause = "the output would hold a Git LFS pointer, from a program that a plugin started"
            hint = "Run `git lfs pull`, or have the plugin open the file before it starts the program."
            raise BotError(cause, source, line, hint=hint)


def _is_pointer_file(place: str) -> bool:
    try:
        is_small_file = os.path.isfile(place) and 0 < os.path.getsize(place) <= MAX_POINTER_BYTES
        return is_small_file and is_pointer(Path(place).read_bytes())
    except OSError:
        return False


_watchers: list[PluginReads] = []


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if _watchers and event in _EVENTS:
        _watchers[-1].notice(event, arguments)


@cache
def _install_hook() -> None:
    """Python cannot remove a hook, so one serves all targets."""
    sys.addaudithook(_on_audit_event)
