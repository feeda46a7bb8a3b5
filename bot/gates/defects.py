"""Small defects to plant in outputs, to see whether gates notice."""

import random
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from bot.data.formats import DOCUMENT_SUFFIXES, suffix_of
from bot.diff.documents import as_text
from bot.yaml.values import read_scalar

KINDS = ("broken syntax", "lost field", "wrong type", "unpinned image", "lost file")
_OF_EACH_KIND = 2
_SEED = 1


class Defect(NamedTuple):
    kind: str
    path: str
    # The field that it is in.
    field: str
    # The file with the defect, or None where the file is lost.
    content: bytes | None


def _fields(node: Any, field: str = "") -> Iterator[tuple[str, Any, Any, Any]]:
    """Each scalar field: its path, key and value, and the key after it."""
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            yield from _fields(item, f"{field}[{index}]")
    elif isinstance(node, yaml.MappingNode):
        for (key, value), (following, _) in zip(node.value, [*node.value[1:], (None, None)], strict=False):
            path = f"{field}.{key.value}".lstrip(".")
            # An alias has the marks of its anchor, which stands earlier.
            if value.start_mark.index < key.end_mark.index:
                continue
            if isinstance(value, yaml.ScalarNode):
                yield path, key, value, following
            yield from _fields(value, path)


def _edits(kind: str, text: str) -> Iterator[tuple[str, int, int, str]]:
    """Each way to plant this kind: the field, the stretch to replace, and what replaces it."""
    for field, key, value, following in (f for node in yaml.compose_all(text, yaml.CBaseLoader) for f in _fields(node)):
        start, end = value.start_mark.index, value.end_mark.index
        if value.style in ("|", ">") or not value.value or text[start] in "&!":
            continue
        if kind == "broken syntax":
            yield field, start, end, f"[{text[start:end]}: :"
        elif kind == "lost field" and following and following.start_mark.index > end:
            yield field, key.start_mark.index, following.start_mark.index, ""
        elif kind == "wrong type":
            yield field, start, end, "[0]" if value.style or isinstance(read_scalar(value.value), str) else '"many"'
        elif kind == "unpinned image" and key.value == "image":
            repository, slash, last = value.value.partition("@")[0].rpartition("/")
            if (unpinned := f"{repository}{slash}{last.partition(':')[0]}:latest") != value.value:
                yield field, start, end, f'"{unpinned}"'


def _plantings(kind: str, path: str, content: bytes, rng: random.Random) -> Iterator[Defect]:
    if kind == "lost file":
        yield Defect(kind, path, "", None)
    elif suffix_of(path) in DOCUMENT_SUFFIXES and (text := as_text(content)):
        with suppress(yaml.YAMLError):
            edits = list(_edits(kind, text))
            for field, start, end, replacement in rng.sample(edits, min(len(edits), _OF_EACH_KIND)):
                yield Defect(kind, path, field, (text[:start] + replacement + text[end:]).encode())


def choose_defects(files: Mapping[str, bytes]) -> list[Defect]:
    """A few of each kind that the outputs allow, in different files where there are several. Always the same ones."""
    rng, defects = random.Random(_SEED), []
    for kind in KINDS:
        by_file: list[list[Defect]] = []
        for path in rng.sample(sorted(files), len(files)):
            if len(by_file) < _OF_EACH_KIND and (found := list(_plantings(kind, path, files[path], rng))):
                by_file.append(found)
        defects += [found[0] for found in by_file] if len(by_file) > 1 else next(iter(by_file), [])
    return defects
