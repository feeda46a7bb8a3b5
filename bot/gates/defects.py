"""Small defects to plant in outputs, to see whether gates notice."""

import posixpath
import random
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import yaml

from bot.data.documents import file_text
from bot.data.formats import DOCUMENT_SUFFIXES, suffix_of
from bot.yaml.nodes import compose, walk
from bot.yaml.values import read_scalar

_OF_EACH_KIND = 2
_SEED = 1
_NAMING_PATHS = (("kind",), ("metadata", "name"))


class Defect(NamedTuple):
    """One output, made wrong in one way."""

    kind: str
    path: str
    # The field that it is in.
    field: str
    # The document that holds the field, by its kind and name.
    document: str
    # The file with the defect, or None where the file is lost.
    content: bytes | None

    @property
    def place(self) -> str:
        return f"{self.path} {self.field}".rstrip()


class _Field(NamedTuple):
    """A key with a scalar value, as YAML nodes."""

    name: str
    document: str
    key: Any
    value: Any
    next_key: Any


class _Splice(NamedTuple):
    """A stretch of a text, and what replaces it."""

    start: int
    end: int
    replacement: str


class _Planting(NamedTuple):
    """One way to put a defect into a text."""

    field: _Field
    text: str
    splice: _Splice


def _name_of(path: tuple[str | int, ...]) -> str:
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in path]
    return "".join(steps).lstrip(".")


def _is_simple(key: Any, value: Any, text: str) -> bool:
    """Whether the value is a scalar that stands whole beside its key, so that replacing it changes nothing else."""
    if not isinstance(value, yaml.ScalarNode) or not value.value or value.style in ("|", ">"):
        return False
    # An alias has the marks of its anchor, which stands earlier.
    is_alias = value.start_mark.index < key.end_mark.index
    return not is_alias and text[value.start_mark.index] not in "&!"


def _fields(text: str) -> Iterator[_Field]:
    next_keys: dict[Any, Any] = {}
    for document in compose(text):
        visits = list(walk(document))
        names = [visit.node.value for visit in visits if visit.path in _NAMING_PATHS]
        title = " ".join(name for name in names if isinstance(name, str))
        for visit in visits:
            if isinstance(visit.node, yaml.MappingNode):
                next_keys.update(pairwise(key for key, _ in visit.node.value))
            elif visit.key and _is_simple(visit.key, visit.node, text):
                yield _Field(_name_of(visit.path), title, visit.key, visit.node, next_keys.get(visit.key))


def _with_value(field: _Field, replacement: str) -> _Splice:
    return _Splice(field.value.start_mark.index, field.value.end_mark.index, replacement)


def _broken_syntax(field: _Field, text: str) -> _Splice:
    written = text[field.value.start_mark.index : field.value.end_mark.index]
    return _with_value(field, f"[{written}: :")


def _lost_field(field: _Field, text: str) -> _Splice | None:
    if field.next_key is None or field.next_key.start_mark.index <= field.value.end_mark.index:
        return None
    return _Splice(field.key.start_mark.index, field.next_key.start_mark.index, "")


def _wrong_type(field: _Field, text: str) -> _Splice:
    is_text = field.value.style or isinstance(read_scalar(field.value.value), str)
    return _with_value(field, "[0]" if is_text else '"many"')


def _unpinned_image(field: _Field, text: str) -> _Splice | None:
    if field.key.value != "image":
        return None
    without_digest = field.value.value.partition("@")[0]
    folder, slash, last = without_digest.rpartition("/")
    unpinned = f"{folder}{slash}{last.partition(':')[0]}:latest"
    return None if unpinned == field.value.value else _with_value(field, f'"{unpinned}"')


_FIELD_DEFECTS: dict[str, Callable[[_Field, str], _Splice | None]] = {
    "broken syntax": _broken_syntax,
    "lost field": _lost_field,
    "wrong type": _wrong_type,
    "unpinned image": _unpinned_image,
}
_LOST_FILE = "lost file"


def _ways_to_plant(kind: str, path: str, content: bytes) -> list[_Planting]:
    text = file_text(content) if suffix_of(path) in DOCUMENT_SUFFIXES else None
    if not text:
        return []
    try:
        fields = list(_fields(text))
    except yaml.YAMLError:
        return []
    ways = []
    for field in fields:
        if splice := _FIELD_DEFECTS[kind](field, text):
            ways.append(_Planting(field, text, splice))
    return ways


def _planted(kind: str, path: str, way: _Planting) -> Defect:
    changed = way.text[: way.splice.start] + way.splice.replacement + way.text[way.splice.end :]
    return Defect(kind, path, way.field.name, way.field.document, changed.encode())


def _defects_in(path: str, content: bytes, kind: str, rng: random.Random) -> list[Defect]:
    if kind == _LOST_FILE:
        return [Defect(kind, path, "", "", None)]
    ways = _ways_to_plant(kind, path, content)
    return [_planted(kind, path, way) for way in rng.sample(ways, min(len(ways), _OF_EACH_KIND))]


def _defects_of_kind(kind: str, files: Mapping[str, bytes], rng: random.Random) -> list[Defect]:
    """In different files, where several allow this kind."""
    by_file: list[list[Defect]] = []
    for path in rng.sample(sorted(files), len(files)):
        if found := _defects_in(path, files[path], kind, rng):
            by_file.append(found)
        if len(by_file) == _OF_EACH_KIND:
            return [found[0] for found in by_file]
    return by_file[0] if by_file else []


def choose_defects(files: Mapping[str, bytes]) -> list[Defect]:
    """A few of each kind that the outputs allow. The same outputs always get the same ones."""
    rng = random.Random(_SEED)
    defects = []
    for kind in (*_FIELD_DEFECTS, _LOST_FILE):
        defects += _defects_of_kind(kind, files, rng)
    return defects


def same_defect_in(files: Mapping[str, bytes], defect: Defect) -> Defect | None:
    """The defect in another version of the outputs, where that has its field. Its file may have changed folders."""
    namesakes = [path for path in files if posixpath.basename(path) == posixpath.basename(defect.path)]
    if defect.path in files:
        path = defect.path
    elif len(namesakes) == 1:
        path = namesakes[0]
    else:
        return None
    if defect.kind == _LOST_FILE:
        return defect._replace(path=path)
    for way in _ways_to_plant(defect.kind, path, files[path]):
        if way.field.name == defect.field and way.field.document == defect.document:
            return _planted(defect.kind, path, way)
    return None
