"""Differences, values and resources in words."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from bot.data.documents import Bare
from bot.diff.compare import Difference
from bot.diff.edits import alike_at_start
from bot.diff.items import steps_to
from bot.diff.resources import Resource
from bot.redact import MASK
from bot.secrets.masked import shown
from bot.text import Code, Line, clipped, counted, listed, short_digests
from bot.yaml.paths import ELLIPSIS, Item, Path, format_path, keys_of
from bot.yaml.scalars import Unplaceable, inline_yaml

# Hides the secrets that were learned elsewhere. It runs before any text is cut, since half a secret would pass it.
Scrub = Callable[[str], str]

_WIDTH = 100
_LONGEST_PATH = 110
_LONGEST_PATH_IN_AN_OUTLINE = 48
_LINES_SHOWN = 6
_FIELDS_SHOWN = 8
_NAMES_SHOWN = 3
# What a reviewer asks first of something new, and what last.
_TELLING_KEYS = frozenset({"image", "command", "args", "rules", "roleRef", "subjects", "ports", "replicas", "expr"})
_DULL_KEYS = frozenset({"labels", "annotations", "selector", "description"})


def inline(value: Any) -> str:
    """A value on one line, as people may see it."""
    value = shown(value)
    if isinstance(value, Bare) or value == MASK:
        return str(value)
    try:
        return inline_yaml(value)
    except Unplaceable:  # JSON allows longer keys than YAML does.
        return repr(value)


def short_value(value: Any, scrub: Scrub, most: int = _WIDTH) -> str:
    return clipped(short_digests(scrub(inline(value))), most)


def short_path(path: Path, scrub: Scrub, most: int = _LONGEST_PATH) -> str:
    """A long path loses its start, and still works as a pattern, in which the ellipsis is any text."""
    text = scrub(format_path(path)).replace(MASK, ELLIPSIS)
    if len(text) <= most:
        return text
    tail = text[-most:]
    _, dot, whole_steps = tail.partition(".")
    return ELLIPSIS + (whole_steps if dot and whole_steps else tail)


def _contrast(old: str, new: str) -> tuple[str, str]:
    """Two values cut down to where they differ."""
    if short_digests(old) != short_digests(new):
        old = short_digests(old)
        new = short_digests(new)
    start = alike_at_start(old, new) - _WIDTH // 3
    if max(len(old), len(new)) > _WIDTH and start > 0:
        old = f"…{old[start:]}"
        new = f"…{new[start:]}"
    return clipped(old, _WIDTH), clipped(new, _WIDTH)


def _room_left(value: Any, room: int) -> int:
    """About how much of `room` is left after a value is written on one line. Stops counting below zero."""
    if type(value) is dict:
        value = [part for entry in value.items() for part in entry]
    if type(value) is not list:
        return room - len(str(shown(value))) - 2
    for item in value:
        if room < 0:
            break
        room = _room_left(item, room)
    return room


def _fields(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """A value cut into the largest parts that each fit a line. A schema or a role's rule stays in one."""
    is_rule = type(value) is dict and "verbs" in value
    is_leaf = type(value) not in (dict, list) or is_rule or path[-1:] == ("openAPIV3Schema",)
    if is_leaf or (path and _room_left(value, _WIDTH) >= 0):
        yield path, value
    elif type(value) is dict:
        for key, item in value.items():
            yield from _fields(item, (*path, key))
    elif any(type(item) is dict for item in value):
        for step, item in zip(steps_to(value), value, strict=True):
            yield from _fields(item, (*path, step))
    else:
        yield path, value


def _dullness(field: tuple[Path, Any]) -> int:
    path, value = field
    keys = keys_of(path)
    if _DULL_KEYS.intersection(keys):
        return 3
    if "image" in keys or (type(value) is list and keys[-1:] == ("containers",)):
        return 0
    return 1 if _TELLING_KEYS.intersection(keys) else 2


def outline(value: Any, scrub: Scrub, *, is_whole_document: bool = False) -> list[Line]:
    """What a large value holds: a line for each of its most telling fields, and a count of the rest."""
    fields = sorted(_fields(value, ()), key=_dullness)
    lines: list[Line] = []
    for path, part in fields[:_FIELDS_SHOWN]:
        name = short_path(path, scrub, _LONGEST_PATH_IN_AN_OUTLINE)
        if not (is_whole_document or name.startswith(ELLIPSIS)):
            name = ELLIPSIS + name
        text = short_value(part, scrub, 2 * _WIDTH)
        lines.append([Code(f"{name}: {text}" if path else text)])
    if len(fields) > _FIELDS_SHOWN:
        lines.append([f"and {counted(len(fields) - _FIELDS_SHOWN, 'more field')}"])
    return lines


def _describe_lines(difference: Difference, scrub: Scrub) -> list[Line]:
    gone = [scrub(line) for line in difference.old[:_LINES_SHOWN]]
    come = [scrub(line) for line in difference.new[:_LINES_SHOWN]]
    if len(gone) == len(come) == 1:
        gone[0], come[0] = _contrast(gone[0], come[0])
    lines: list[Line] = []
    for sign, first_lines, total in (("-", gone, len(difference.old)), ("+", come, len(difference.new))):
        lines += [[Code(f"{sign} {clipped(line, 2 * _WIDTH)}")] for line in first_lines]
        if total > _LINES_SHOWN:
            lines.append([f"and {counted(total - _LINES_SHOWN, 'more line')}"])
    return lines


def _without_name(value: Any, path: Path) -> Any:
    """An item without the name that its path already gives."""
    if type(value) is dict and path and path[-1] == Item(value.get("name", "")):
        return {key: item for key, item in value.items() if key != "name"}
    return value


def describe(difference: Difference, scrub: Scrub = str) -> list[Line]:
    """What happened to a field, in one line or a few."""
    kind = difference.kind
    if kind == "lines":
        return _describe_lines(difference, scrub)
    if kind in ("added", "removed"):
        value = difference.new if kind == "added" else difference.old
        if type(value) in (dict, list) and _room_left(value, _WIDTH) < 0:
            return [[kind], *outline(_without_name(value, difference.path), scrub)]
        return [[f"{kind} ", Code(short_value(value, scrub, 2 * _WIDTH))]]
    old = scrub(inline(difference.old))
    new = scrub(inline(difference.new))
    if old == new:
        return [[f"{kind} (masked)"]]
    old, new = _contrast(old, new)
    return [["reordered " if kind == "reordered" else "", Code(old), " → ", Code(new)]]


def noun_for(resources: Sequence[Resource]) -> str:
    """Their kind, if they are all of one."""
    kinds = {resource.kind or "file" for resource in resources}
    return kinds.pop() if len(kinds) == 1 else "resource"


def names_in(resources: Sequence[Resource]) -> list[str]:
    return list(dict.fromkeys(resource.identity.name for resource in resources if resource.identity.name))


def places_of(resources: Sequence[Resource]) -> Line:
    """Their files if those are few, and otherwise their folders."""
    files = sorted({resource.file for resource in resources})
    if len(files) == 1 or len(resources) == 2:
        return listed(files)
    return listed(sorted({f"{posixpath.dirname(file) or '.'}/" for file in files}), _NAMES_SHOWN)


def where(resources: Sequence[Resource]) -> Line:
    """Such as "`Deployment web` in `web.yaml`", or "40 Deployments in `apps/`: `a`, `b`, `c` and 37 more"."""
    first = resources[0]
    if len(resources) == 1:
        return [Code(first.label), " in ", Code(first.file)] if first.label else [Code(first.file)]
    amount = counted(len(resources), noun_for(resources))
    names = names_in(resources)
    if 0 < len(names) <= _NAMES_SHOWN:
        return [amount, " (", *listed(names), ") in ", *places_of(resources)]
    files = list(dict.fromkeys(posixpath.basename(resource.file) for resource in resources))
    if not names and len(files) < _NAMES_SHOWN:
        return [amount, " in ", *places_of(resources)]
    return [amount, " in ", *places_of(resources), ": ", *listed(names or files, _NAMES_SHOWN)]
