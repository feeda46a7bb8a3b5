"""Skipping a render whose every input and output is byte for byte what the last one left.

The note lives in the user's cache, never in the repository. Anything amiss with it only means a full render.
"""

import hashlib
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

import bot
from bot.config.project import Project, staging_folder
from bot.data.inputs import Inputs, existing
from bot.encoding import with_lf
from bot.errors import BotError
from bot.plan.model import Plan


class _Note(msgspec.Struct):
    files: list[str]
    inputs: list[str]
    globs: list[str]
    walks: list[tuple[str, str | None]]
    fingerprint: str = ""


def _note_path(project: Project) -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(cache, "manifest-bot", hashlib.sha256(os.fsencode(project.config_path)).hexdigest())


def _fingerprint(note: _Note, files: Iterable[tuple[bytes | None, bool]], inputs: Inputs) -> str:
    code = [f"{folder}/{name}" for folder, _, names in os.walk(bot.__path__[0], followlinks=True) for name in names]
    # Installing or upgrading a library touches the folder that holds it.
    code = [path for path in (*code, os.path.dirname(msgspec.__path__[0])) if not path.endswith(".pyc")]
    facts = sys.version, [(path, os.stat(path).st_mtime_ns) for path in code], inputs.globs, inputs.walks
    # A symlink may have taken the place of a file's folder.
    folders = [inputs.real_path(folder) for folder in dict.fromkeys(map(os.path.dirname, note.files))]
    total = hashlib.sha256(ascii((facts, folders, list(map(inputs.real_path, note.inputs)))).encode())
    for content, executable in files:
        text = b"" if content is None else with_lf(content)
        total.update(f"{content is None} {executable} {len(text)}:".encode() + text)
    return total.hexdigest()


def is_up_to_date(project: Project) -> bool:
    with suppress(OSError, BotError, msgspec.DecodeError):
        note, inputs = msgspec.json.decode(_note_path(project).read_bytes(), type=_Note), project.inputs()
        for pattern in note.globs:
            inputs.glob(pattern)
        for folder, skip in note.walks:
            inputs.walk(folder, skip)
        is_same = note.fingerprint == _fingerprint(
            note, (existing(f"{project.folder}/{name}") for name in note.files), inputs
        )
        return is_same and not staging_folder(project.lock_path).exists()
    return False


def remember(plan: Plan) -> None:
    """From the bytes that the plan had, since a file may have been saved again while it was made."""
    project, inputs = plan.project, plan.inputs
    if not inputs.complete:
        return
    with suppress(OSError, UnicodeError):
        files = {name: (inputs.read(name), inputs.is_executable(name)) for name in inputs.contents}
        files |= {path: (file.content, file.executable) for path, (_, file) in plan.files().items()}
        files[project.lock_name] = plan.lock_content, False
        note = _Note(list(files), list(inputs.contents), list(inputs.globs), list(inputs.walks))
        note.fingerprint = _fingerprint(note, files.values(), inputs)
        _note_path(project).parent.mkdir(parents=True, exist_ok=True)
        _note_path(project).write_bytes(msgspec.json.encode(note))
