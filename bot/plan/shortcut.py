"""Skipping a render whose every input and output is byte for byte what the last one left.

The note lives in the user's cache, never in the repository. Anything amiss with it only means a full render.
"""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

import bot
from bot.config.project import Project
from bot.data.inputs import Inputs
from bot.errors import BotError


class _Note(msgspec.Struct):
    inputs: list[str]
    outputs: list[str]
    globs: list[str]
    walks: list[tuple[str, str | None]]
    fingerprint: str = ""


def _note_path(project: Project) -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache, "manifest-bot", hashlib.sha256(os.fsencode(project.config_path)).hexdigest())


def _fingerprint(project: Project, note: _Note, inputs: Inputs) -> str:
    # Installing or upgrading a library touches the folder that holds it.
    code = [f"{folder}/{name}" for folder, _, names in os.walk(bot.__path__[0], followlinks=True) for name in names]
    code = [path for path in (*code, os.path.dirname(msgspec.__path__[0])) if not path.endswith(".pyc")]
    facts = [sys.version, [(path, os.stat(path).st_mtime_ns) for path in code]]
    facts += [[inputs.globs[pattern] for pattern in note.globs], [inputs.walks[walk] for walk in note.walks]]
    total = hashlib.sha256(repr(facts).encode())
    for name in (*note.inputs, *note.outputs):
        with open(real := inputs.real_path(name), "rb", buffering=0) as file:
            content = file.readall()
            total.update(f"{real!a} {os.fstat(file.fileno()).st_mode} {len(content)}".encode() + content)
    return total.hexdigest()


def is_up_to_date(project: Project) -> bool:
    with suppress(OSError, BotError, msgspec.DecodeError):
        note, inputs = msgspec.json.decode(_note_path(project).read_bytes(), type=_Note), project.inputs()
        for pattern in note.globs:
            inputs.glob(pattern)
        for folder, skip in note.walks:
            inputs.walk(folder, skip)
        return note.fingerprint == _fingerprint(project, note, inputs)
    return False


def remember(project: Project, inputs: Inputs, outputs: list[str]) -> None:
    note = _Note(list(inputs.contents), [*outputs, project.lock_name], list(inputs.globs), list(inputs.walks))
    with suppress(OSError, UnicodeError):
        note.fingerprint = _fingerprint(project, note, inputs)
        # An input that was saved during the render is not what the outputs came from.
        unchanged = all(Path(inputs.real_path(name)).read_bytes() == inputs.read(name) for name in note.inputs)
        if inputs.complete and unchanged:
            _note_path(project).parent.mkdir(parents=True, exist_ok=True)
            _note_path(project).write_bytes(msgspec.json.encode(note))
