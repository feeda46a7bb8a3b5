"""Keeping plugins, which read files without the bot, from Git LFS pointers and from submodules that are absent.

The files that a plugin wants are known as it opens them, so only those are downloaded. What a program that it starts
opens cannot be seen, so that gets them all.
"""

import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from bot.errors import BotError, PathError
from bot.paths import RepoPath
from bot.trees.overlay import Overlay
from bot.trees.pointers import MAX_POINTER_BYTES, ONLY_A_POINTER, PULL_HINT, holds_pointer, is_pointer, not_downloaded
from bot.trees.tree import Tree

# Python's audit events whose first argument is a file or a folder, and those that start a program.
_OPENING = frozenset({"open", "sqlite3.connect"})
_LISTING = frozenset({"os.listdir", "os.scandir"})
_STARTING = frozenset({"subprocess.Popen", "os.system", "os.posix_spawn", "os.exec"})
_EVENTS = _OPENING | _LISTING | _STARTING
_EXCLUDING_HINT = "If the program does not need the file, list it under `lfs.fetchexclude` in `.lfsconfig`."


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
        if event not in _OPENING and _is_the_bots_own_doing():
            return
        with self._lock:
            try:
                self._prepare_for(event, arguments)
            except BotError as error:
                self._failure = error
                raise

    def _prepare_for(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTING:
            self._before_starting(_names_in_command(event, arguments))
            return
        if not isinstance(arguments[0], str | bytes | os.PathLike):
            return
        name = os.fsdecode(arguments[0])
        if event in _LISTING:
            self._before_listing(name)
        else:
            self._before_reading(name)

    def _before_starting(self, names: Iterator[str]) -> None:
        if not self._has_started_program:
            self._has_started_program = True
            self._fill_in_all()
        # One of these may be a file that `.lfsconfig` excludes.
        for name in names:
            self._before_reading(name)

    def _before_listing(self, name: str) -> None:
        path = self._path_of(name)
        if path and self._tree.kind(path) == "submodule":
            # This refuses a submodule that is absent, which on disk is an empty folder.
            self._tree.entries(path)

    def _before_reading(self, name: str) -> None:
        path = self._path_of(name) if self._is_new_pointer(name) else None
        if path:
            self._fill_in(path)

    def _is_new_pointer(self, name: str | Path) -> bool:
        place = os.path.abspath(name)
        if place in self._seen:
            return False
        self._seen.add(place)
        return _is_pointer_file(place)

    def _path_of(self, name: str) -> RepoPath | None:
        """None for a name that leads outside the repository."""
        top = self._tree.on_disk().resolve()
        place = Path(os.path.realpath(name))
        return RepoPath(place.relative_to(top).as_posix()) if place.is_relative_to(top) else None

    def _fill_in_all(self) -> None:
        # Imported late: git takes 40 ms to import, and few plugins start a program.
        from bot.git.lfs import downloaded_by_a_clone
        from bot.trees.commit import CommitTree

        source = self._tree.below if isinstance(self._tree, Overlay) else self._tree
        top = self._tree.on_disk()
        candidates = [path for path in downloaded_by_a_clone(source.on_disk()) if path not in self._tree.laid_over]
        pointers = [path for path in candidates if self._is_new_pointer(top / path)]
        if isinstance(source, CommitTree):
            source.download_into(top, pointers)
        elif pointers:
            cause = f"{ONLY_A_POINTER}, and a program that a plugin starts could read it"
            raise PathError(cause, pointers[0], hint=f"{PULL_HINT} {_EXCLUDING_HINT}")

    def _fill_in(self, path: RepoPath) -> None:
        if path in self._tree.laid_over or not self._tree.is_under_lfs(path):
            return
        content = self._tree.content(path)
        if content is None:
            return
        if is_pointer(content):
            raise not_downloaded(path)
        # The folder differs from the tree, so it is a scratch checkout and not the user's.
        (self._tree.on_disk() / path).write_bytes(content)

    def refuse_pointer_in(self, content: bytes, source: str, line: int | None) -> None:
        """A program may have read a file that `.lfsconfig` excludes. That shows only if it passes the pointer on."""
        if self._has_started_program and holds_pointer(content):
            cause = "the output would hold a Git LFS pointer, from a program that a plugin started"
            hint = "Have the plugin open the file before it starts the program."
            raise BotError(cause, source, line, hint=hint)


def _is_the_bots_own_doing() -> bool:
    """The bot lists folders and starts git while a target's plugins are loaded."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(module.startswith(("bot.git.", "bot.trees.")) for module in modules)


def _names_in_command(event: str, arguments: tuple[Any, ...]) -> Iterator[str]:
    """Each word of a command, as the name of a file."""
    command = arguments if event == "os.system" else arguments[1]
    folder = os.fsdecode(arguments[2] or "") if event == "subprocess.Popen" else ""
    for argument in map(os.fsdecode, command):
        # The argument may be a shell's command, or `--option=file`.
        for name in (argument, *argument.replace("=", " ").split()):
            yield os.path.join(folder, name)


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
