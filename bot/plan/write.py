"""Writing changes so that a failed run changes no file, and a killed one is finished by the next."""

import os
import posixpath
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bot.config.project import staging_folder
from bot.errors import BotError
from bot.plan.lock import journal_path
from bot.plan.model import Change, Plan
from bot.progress import progress


def _check_room(folder: Path, changes: Sequence[Change]) -> None:
    """Find now whatever would make a rename fail half-way."""
    paths = {posixpath.normpath(f"{folder}/{change.path}"): change for change in changes}
    removed = {path for path, change in paths.items() if change.new is None}
    device = folder.stat().st_dev
    for parent, change in {posixpath.dirname(path): change for path, change in paths.items()}.items():
        while not os.path.lexists(parent) or parent in removed:
            parent = posixpath.dirname(parent)
        if not os.path.isdir(parent):
            raise BotError(f"{os.path.relpath(parent, folder)} is a file, where a folder is needed", change.path)
        if not os.access(parent, os.W_OK) or os.stat(parent).st_dev != device:
            raise BotError("its folder is read-only, or on another file system than the config", change.path)
    for path, change in paths.items():
        if change.old is None and os.path.isdir(path):
            inside = (str(file) for file in Path(path).rglob("*") if file.is_symlink() or not file.is_dir())
            if not removed.issuperset(inside):
                raise BotError("a folder with other files stands where this file belongs", change.path)


def _stage(path: str, content: bytes, executable: bool = False) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if executable else 0o666)
    try:
        while content:
            content = content[os.write(descriptor, content) :]
    finally:
        os.close(descriptor)


def _remove(path: str, top: str) -> None:
    os.unlink(path)
    with suppress(OSError):
        while (path := posixpath.dirname(path)) != top:
            os.rmdir(path)


def write_changes(folder: Path, changes: Sequence[Change], lock: Path, journal: bytes = b"") -> None:
    """Stages every file beside `lock`, and only then renames them into place, the lock last."""
    _check_room(folder, changes)
    staging, files = staging_folder(lock), staging_folder(lock) / "files"
    writes = sorted((change for change in changes if change.new is not None), key=lambda change: change.kind == "lock")
    try:
        shutil.rmtree(files, ignore_errors=True)
        files.mkdir(parents=True)
        (staging / ".gitignore").write_text("*\n")
        for number, change in enumerate(progress(writes, "Writing")):
            _stage(f"{files}/{number}", change.new or b"", change.executable)
            if change.kind == "repin":
                shutil.copymode(folder / change.path, f"{files}/{number}")
        earlier = journal_path(lock).read_bytes() if journal_path(lock).exists() else b""
        _stage(f"{files}/journal", earlier + journal)
    except OSError:
        shutil.rmtree(files if journal_path(lock).exists() else staging, ignore_errors=True)
        raise
    os.replace(files / "journal", journal_path(lock))
    for change in changes:
        if change.new is None:
            _remove(posixpath.normpath(f"{folder}/{change.path}"), str(folder))
    for parent in {posixpath.dirname(change.path) for change in writes}:
        os.makedirs(folder / parent, exist_ok=True)
    for number, change in enumerate(writes):
        try:
            os.replace(f"{files}/{number}", path := f"{folder}/{change.path}")
        except IsADirectoryError:
            shutil.rmtree(path)  # Only empty folders are left in it.
            os.replace(f"{files}/{number}", path)
    shutil.rmtree(staging)


def write_plan(plan: Plan) -> None:
    lock = plan.project.lock_path
    if plan.changes or staging_folder(lock).exists():
        write_changes(plan.project.folder, plan.changes, lock, b"---\n" + plan.lock_content)
