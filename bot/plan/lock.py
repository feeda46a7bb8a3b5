"""The lock: image pins, the packs' records, and one digest per output."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from bot.config.project import staging_folder
from bot.data.shapes import ShapeError, convert
from bot.encoding import decode, with_lf
from bot.errors import BotError
from bot.images.pins import Pin
from bot.render.output import HEADER
from bot.yaml.dump import to_json
from bot.yaml.reader import read_yaml
from bot.yaml.scalars import double_quoted

VERSION = 1
_CONFLICT = re.compile(r"^<{7}.*\n((?:.*\n)*?)(?:\|{7}.*\n(?:.*\n)*?)?={7}\n((?:.*\n)*?)>{7}.*\n?", re.MULTILINE)
_REPAIR_HINT = "Restore it from git, or delete it and run `manifest-bot render --update`."


class _Stored(Struct, forbid_unknown_fields=True):
    version: int
    images: dict[str, Pin] | None = None
    records: dict[str, Any] | None = None
    outputs: dict[str, str] | None = None


class Lock(Struct, frozen=True):
    images: dict[str, Pin] = {}
    records: dict[str, Any] = {}
    # Path to digest. A lock that was read from a conflict, or after a killed run, has several.
    outputs: dict[str, tuple[str, ...]] = {}


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(with_lf(content)).hexdigest()}"


def format_lock(lock: Lock) -> bytes:
    """One line for each entry and a blank one between, so that git merges edits of different entries."""
    sections = {
        "images": {name: to_json(msgspec.to_builtins(pin)) for name, pin in lock.images.items()},
        "records": {key: to_json(value, sort_keys=True) for key, value in lock.records.items()},
        "outputs": {path: digests[0] for path, digests in lock.outputs.items()},
    }
    lines = [f"{HEADER}version: {VERSION}"]
    for section, entries in sections.items():
        lines += [f"{section}:", *(f"  {double_quoted(key)}: {entries[key]}" for key in sorted(entries))]
    return ("\n\n".join(lines) + "\n").encode()


def _stored(document: Any, name: str) -> _Stored:
    if isinstance(document, dict) and type(version := document.get("version")) is int and version > VERSION:
        raise BotError(f"a newer manifest-bot wrote this lock (format {version})", name, hint="Upgrade manifest-bot.")
    try:
        return convert(document, _Stored)
    except ShapeError as error:
        raise BotError(f"not a lock: {error}", name, hint=_REPAIR_HINT) from None


def _outputs(sides: Iterable[_Stored]) -> dict[str, tuple[str, ...]]:
    outputs: dict[str, tuple[str, ...]] = {}
    for side in sides:
        for path, digest in (side.outputs or {}).items():
            outputs[path] = (*outputs.get(path, ()), digest)
    return outputs


def parse_lock(content: bytes, name: str, journal: bytes = b"") -> Lock:
    """Both sides of a conflict count, and so do the outputs of the locks in `journal`."""
    text = decode(content, name)
    texts = [_CONFLICT.sub(r"\1", text), _CONFLICT.sub(r"\2", text)] if "<<<<<<<" in text else [text]
    sides = [_stored(document, name) for side in texts for document in read_yaml(side, name)]
    images: dict[str, Pin] = {}
    for side in sides:
        for image, pin in (side.images or {}).items():
            # The pin of a `file` image is only a note of what the file said.
            if images.setdefault(image, pin) != pin and (pin.track or images[image].track):
                hint = "Keep one of its lines in the lock and delete the other, then run `manifest-bot render`."
                raise BotError(f"the two sides of a conflict pin image `{image}` differently", name, hint=hint)
    records = {key: value for side in sides for key, value in (side.records or {}).items()}
    unfinished = [_stored(document, name) for document in read_yaml(decode(journal, name), name)]
    return Lock(images, records, _outputs(sides + unfinished))


def journal_path(lock: Path) -> Path:
    """The locks that unfinished runs were about to write."""
    return staging_folder(lock) / "journal"


def read_lock(lock: Path) -> Lock:
    if lock.is_symlink() or staging_folder(lock).is_symlink():
        raise BotError("the lock must not be a symlink", lock.name, hint=_REPAIR_HINT)
    content, journal = (path.read_bytes() if path.exists() else b"" for path in (lock, journal_path(lock)))
    return parse_lock(content, lock.name, journal)
