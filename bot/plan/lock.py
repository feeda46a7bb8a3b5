"""The lock: image pins, the packs' records, and one digest for each output."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from bot.config.project import staging_folder
from bot.data.shapes import ShapeError, convert
from bot.encoding import decode, with_lf
from bot.errors import BotError
from bot.images.pins import Pin
from bot.paths import RepoPath, child, joined, leaf, name_from, parent
from bot.render.output import HEADER
from bot.trees.tree import Tree
from bot.yaml.dump import to_json
from bot.yaml.reader import read_yaml
from bot.yaml.scalars import double_quoted

# Format 2 adds `environments`, `taken_back` and more fields to a pin. A lock that needs neither is written as format 1.
NEWEST_VERSION = 2
_CONFLICT = re.compile(r"^<{7}.*\n((?:.*\n)*?)(?:\|{7}.*\n(?:.*\n)*?)?={7}\n((?:.*\n)*?)>{7}.*\n?", re.MULTILINE)
_OUTPUT_LINE = re.compile(rb'^ +(".*"): sha256:[0-9a-f]{64}\r?$', re.MULTILINE)
_REPAIR_HINT = "Restore it from git, or delete it and run `manifest-bot render --update`."


class Slot(NamedTuple):
    """The place of one pin: an image in an environment, or outside every environment."""

    image: str
    environment: str | None = None


class Lock(Struct, frozen=True):
    pins: dict[Slot, Pin] = {}
    records: dict[str, Any] = {}
    # Each output's digest. A lock that was read from a conflict, or after a killed run, has several.
    outputs: dict[RepoPath, tuple[str, ...]] = {}
    # The environment of each output that is in one.
    environments: dict[RepoPath, str] = {}
    # The digests that `rollback` took back.
    taken_back: dict[Slot, tuple[str, ...]] = {}

    def pins_in(self, environment: str | None) -> dict[str, Pin]:
        return {slot.image: pin for slot, pin in self.pins.items() if slot.environment == environment}

    @property
    def started_scopes(self) -> set[str | None]:
        """Those that have a pin here, and the environments that have an output."""
        return {slot.environment for slot in self.pins} | set(self.environments.values())


class _StoredEnvironment(Struct, forbid_unknown_fields=True):
    images: dict[str, Pin] | None = None
    taken_back: dict[str, tuple[str, ...]] | None = None
    outputs: dict[str, str] | None = None


class _Stored(_StoredEnvironment, kw_only=True):
    version: int
    records: dict[str, Any] | None = None
    environments: dict[str, _StoredEnvironment] | None = None

    def parts(self) -> Iterator[tuple[str | None, _StoredEnvironment]]:
        yield None, self
        yield from (self.environments or {}).items()


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(with_lf(content)).hexdigest()}"


def _section(title: str, entries: Mapping[str, str], indent: str = "") -> list[str]:
    return [f"{indent}{title}:", *(f"{indent}  {double_quoted(key)}: {entries[key]}" for key in sorted(entries))]


@cache
def _pin_text(pin: Pin) -> str:
    """Each lane's lock has all but a few of the same pins."""
    return to_json(msgspec.to_builtins(pin))


def format_lock(lock: Lock, folder: RepoPath) -> bytes:
    """One line for each entry and a blank one between, so that git merges edits of different entries."""

    def pin_sections(environment: str | None, indent: str = "") -> list[str]:
        pins = {image: _pin_text(pin) for image, pin in lock.pins_in(environment).items()}
        taken_back = {
            slot.image: to_json(list(digests))
            for slot, digests in lock.taken_back.items()
            if slot.environment == environment
        }
        lines = _section("images", pins, indent)
        if taken_back:
            lines += _section("taken_back", taken_back, indent)
        return lines

    outputs_in: dict[str | None, dict[str, str]] = {None: {}}
    for path, digests in lock.outputs.items():
        outputs_in.setdefault(lock.environments.get(path), {})[name_from(folder, path)] = digests[0]
    environments = sorted(filter(None, {*outputs_in, *(slot.environment for slot in lock.pins)}))
    needs_format_2 = environments or lock.taken_back or any(pin.needs_format_2 for pin in lock.pins.values())
    lines = [
        f"{HEADER}version: {2 if needs_format_2 else 1}",
        *pin_sections(None),
        *_section("records", {key: to_json(value, sort_keys=True) for key, value in lock.records.items()}),
        *_section("outputs", outputs_in[None]),
    ]
    if environments:
        lines.append("environments:")
    for environment in environments:
        lines.append(f"  {double_quoted(environment)}:")
        lines += pin_sections(environment, indent="    ")
        lines += _section("outputs", outputs_in.get(environment, {}), indent="    ")
    return ("\n\n".join(lines) + "\n").encode()


def _stored(document: Any, name: str) -> _Stored:
    version = document.get("version") if isinstance(document, dict) else None
    if type(version) is int and version > NEWEST_VERSION:
        raise BotError(f"a newer manifest-bot wrote this lock (format {version})", name, hint="Upgrade manifest-bot.")
    try:
        return convert(document, _Stored)
    except ShapeError as error:
        raise BotError(f"not a lock: {error}", name, hint=_REPAIR_HINT) from error


def _read_sides(content: bytes, name: str) -> list[_Stored]:
    """The lock, or both sides of its merge conflict."""
    text = decode(content, name)
    texts = [_CONFLICT.sub(r"\1", text), _CONFLICT.sub(r"\2", text)] if "<<<<<<<" in text else [text]
    return [_stored(document, name) for side in texts for document in read_yaml(side, name)]


def _add_pins(lock: Lock, side: _Stored, name: str) -> None:
    for environment, part in side.parts():
        for image, digests in (part.taken_back or {}).items():
            lock.taken_back[Slot(image, environment)] = digests
        for image, pin in (part.images or {}).items():
            other = lock.pins.setdefault(Slot(image, environment), pin)
            # Outside environments, the pin of a `file` image is only a note of what the file said.
            if other != pin and (pin.track or other.track or environment):
                hint = "Keep one of its lines in the lock and delete the other, then run `manifest-bot render`."
                raise BotError(f"the two sides of a conflict pin image `{image}` differently", name, hint=hint)


def _add_outputs(lock: Lock, side: _Stored, lock_path: RepoPath) -> None:
    folder = parent(lock_path)
    for environment, part in side.parts():
        for name, digest in (part.outputs or {}).items():
            path = joined(folder, name)
            if name_from(folder, path) != name:
                cause = f"the lock does not spell `{name}` as manifest-bot does"
                raise BotError(cause, leaf(lock_path), hint="Delete that line from the lock.")
            lock.outputs[path] = (*lock.outputs.get(path, ()), digest)
            if environment:
                lock.environments[path] = environment


def parse_lock(content: bytes, path: RepoPath, journal: bytes = b"") -> Lock:
    """Both sides of a conflict count, and so do the outputs of the locks in `journal`."""
    name = leaf(path)
    lock = Lock()
    for side in _read_sides(content, name):
        _add_pins(lock, side, name)
        lock.records.update(side.records or {})
        _add_outputs(lock, side, path)
    for unfinished in _read_sides(journal, name):
        _add_outputs(lock, unfinished, path)
    return lock


def journal_path(lock_path: RepoPath) -> RepoPath:
    """The file with the locks that unfinished runs were about to write."""
    return child(staging_folder(lock_path), "journal")


def read_lock(tree: Tree, path: RepoPath) -> Lock:
    if "link" in (tree.kind(path), tree.kind(staging_folder(path))):
        raise BotError("the lock must not be a symlink", leaf(path), hint=_REPAIR_HINT)
    return parse_lock(tree.content(path) or b"", path, tree.content(journal_path(path)) or b"")


def listed_outputs(tree: Tree, path: RepoPath) -> set[RepoPath]:
    """The outputs in another config's lock. Only their lines are read, so the lock may be damaged or newer."""
    outputs = set()
    for quoted_name in _OUTPUT_LINE.findall(tree.content(path) or b""):
        with suppress(ValueError):
            outputs.add(joined(parent(path), json.loads(quoted_name)))
    return outputs
