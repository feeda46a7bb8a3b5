"""Skipping a render whose every input and output is byte for byte what the last one left.

The note lives in the user's cache, never in the repository. Anything amiss with it only means a full render.
"""

import hashlib
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

import bot
from bot import log
from bot.config.project import Project, staging_folder
from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.paths import TOP, RepoPath, leaf, parent
from bot.trees.tree import File, LeavesTheTree, Tree

if TYPE_CHECKING:
    from bot.plan.rendering import Rendering


class _Note(msgspec.Struct):
    """Every question that a render asked of the tree, and one hash of all the answers."""

    files: list[RepoPath]
    names: list[str]
    globs: list[tuple[str, bool]]
    walks: list[tuple[str, str | None]]
    listings: list[str]
    ignore_checks: list[str]
    fingerprint: str = ""


def _note_path(project: Project) -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    config = os.fsencode(project.root / project.config_path)
    return Path(caches, "manifest-bot", hashlib.sha256(config).hexdigest())


def _installation() -> list[tuple[str, int]]:
    """The time of each of the bot's own files, and of the folder that installing a library touches."""
    paths = [os.path.dirname(msgspec.__path__[0])]
    for folder, inner_folders, names in os.walk(bot.__path__[0], followlinks=True):
        inner_folders[:] = [name for name in inner_folders if name != "__pycache__"]
        paths += [f"{folder}/{name}" for name in names]
    return [(path, os.stat(path).st_mtime_ns) for path in paths]


def _listing(folder: str, note: _Note, inputs: Inputs) -> list[str] | None:
    """A folder's names, alike before and after the render has written or removed its own files there."""
    path = inputs.path_of(folder)
    noted = {leaf(file) for file in note.files if parent(file) == path}
    names = inputs.listings[folder]
    return sorted(noted.union(names or ())) if noted else names


def _real_folders(files: Iterable[RepoPath], tree: Tree) -> list[RepoPath]:
    """A symlink may have taken the place of a file's folder."""

    @cache
    def real(folder: RepoPath) -> RepoPath:
        return folder if folder == TOP else tree.resolve(leaf(folder), real(parent(folder)))

    return list(map(real, dict.fromkeys(map(parent, files))))


def _fingerprint(note: _Note, files: Iterable[File | None], inputs: Inputs) -> str:
    answers = (
        _real_folders(note.files, inputs.tree),
        [inputs.path_of(name) for name in note.names],
        [inputs.globs[question] for question in note.globs],
        [inputs.walks[question] for question in note.walks],
        [_listing(folder, note, inputs) for folder in note.listings],
        [inputs.ignore_checks[name] for name in note.ignore_checks],
    )
    total = hashlib.sha256(ascii((sys.version, _installation(), answers)).encode())
    for file in files:
        total.update(b"-" if file is None else b"%d %d:%s" % (file.executable, len(file.content), file.content))
    return total.hexdigest()


def _ask_again(note: _Note, project: Project) -> Inputs:
    inputs = project.inputs()
    for pattern, in_submodules in note.globs:
        inputs.glob(pattern, in_submodules=in_submodules)
    for folder, skip in note.walks:
        inputs.walk(folder, skip)
    for folder in note.listings:
        inputs.names_in(folder)
    inputs.ignored(note.ignore_checks)
    return inputs


def is_up_to_date(project: Project) -> bool:
    if project.tree.kind(staging_folder(project.lock_path)):
        return False
    try:
        note = msgspec.json.decode(_note_path(project).read_bytes(), type=_Note)
        fingerprint = _fingerprint(note, map(project.tree.file, note.files), _ask_again(note, project))
    except (OSError, BotError, LeavesTheTree, msgspec.DecodeError):
        return False
    is_same = fingerprint == note.fingerprint
    log.debug(f"since the last render, {'nothing' if is_same else 'something'} has changed")
    return is_same


def remember(rendering: "Rendering") -> None:
    """Notes the bytes that the render had, since a file may have been saved again while it ran."""
    inputs = rendering.inputs
    if not inputs.complete:
        return
    files = {**inputs.files, **rendering.files}
    note = _Note(
        files=list(files),
        names=list(inputs.paths),
        globs=list(inputs.globs),
        walks=list(inputs.walks),
        listings=list(inputs.listings),
        ignore_checks=list(inputs.ignore_checks),
    )
    with suppress(OSError, UnicodeError):
        note.fingerprint = _fingerprint(note, files.values(), inputs)
        _note_path(rendering.project).parent.mkdir(parents=True, exist_ok=True)
        _note_path(rendering.project).write_bytes(msgspec.json.encode(note))
