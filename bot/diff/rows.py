"""Findings to rows. The same change in many resources is one row."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from bot.diff.compare import Difference
from bot.diff.documents import Bare
from bot.diff.files import Finding
from bot.diff.masking import shown
from bot.diff.resources import Resource
from bot.redact import MASK
from bot.text import Code, Line, clipped, counted, listed, short_digests
from bot.yaml.paths import any_item, format_path
from bot.yaml.scalars import inline_yaml

_WIDTH = 100
_LINES_SHOWN = 6
_NAMED_ONE_BY_ONE = 3


class Row(Struct, frozen=True):
    resources: list[Resource]
    # Empty where the change is to the whole resource.
    field: str
    change: list[Line]
    is_removal: bool

    @property
    def where(self) -> Line:
        first = self.resources[0]
        if len(self.resources) == 1:
            return [Code(first.label), " in ", Code(first.file)] if first.label else [Code(first.file)]
        kinds = Counter(resource.identity.kind or "file" for resource in self.resources)
        noun = next(iter(kinds)) if len(kinds) == 1 else "resource"
        files = sorted({resource.file for resource in self.resources})
        folders = sorted({f"{posixpath.dirname(file) or '.'}/" for file in files})
        places = listed(files if len(files) == 1 or len(self.resources) == 2 else folders, 3)
        names = list(dict.fromkeys(resource.identity.name for resource in self.resources if resource.identity.name))
        named = [" (", *listed(names), ")"] if 0 < len(names) <= _NAMED_ONE_BY_ONE else []
        return [counted(len(self.resources), noun), *named, " in ", *places]


def _inline(value: Any) -> str:
    value = shown(value)
    if isinstance(value, Bare) or value == MASK:
        return str(value)
    return inline_yaml(value)


def _contrast(old: str, new: str) -> tuple[str, str]:
    """Two values cut down to where they differ."""
    if short_digests(old) != short_digests(new):
        old, new = short_digests(old), short_digests(new)
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    if max(len(old), len(new)) > _WIDTH and (start := same - _WIDTH // 3) > 0:
        old, new = f"…{old[start:]}", f"…{new[start:]}"
    return clipped(old, _WIDTH), clipped(new, _WIDTH)


def describe(difference: Difference, scrub: Callable[[str], str] = str) -> list[Line]:
    if difference.kind == "lines":
        gone, come = ([scrub(line) for line in side] for side in (difference.old, difference.new))
        if len(gone) == len(come) == 1:
            gone, come = ([line] for line in _contrast(gone[0], come[0]))
        lines: list[Line] = []
        for sign, side in (("-", gone), ("+", come)):
            lines += [[Code(f"{sign} {clipped(line, 2 * _WIDTH)}")] for line in side[:_LINES_SHOWN]]
            lines += [[f"and {counted(len(side) - _LINES_SHOWN, 'more line')}"]] if len(side) > _LINES_SHOWN else []
        return lines
    old, new = scrub(_inline(difference.old)), scrub(_inline(difference.new))
    if difference.kind in ("added", "removed"):
        return [
            [f"{difference.kind} ", Code(clipped(short_digests(new if difference.kind == "added" else old), _WIDTH))]
        ]
    if old == new:
        return [[f"{difference.kind} (masked)"]]
    old, new = _contrast(old, new)
    return [["reordered " if difference.kind == "reordered" else "", Code(old), " → ", Code(new)]]


def group(findings: Iterable[Finding], scrub: Callable[[str], str]) -> list[Row]:
    """Removals first. Then the rarer a field's changes, the earlier, so that a wave of them buries nothing."""
    groups: dict[tuple[Any, ...], list[Finding]] = {}
    for finding in findings:
        what = finding.what
        if isinstance(what, str):
            key: tuple[Any, ...] = what, finding.resource.identity.kind if what in ("added", "removed") else ""
        else:
            # That a field goes is the change, whatever it held.
            values = () if what.kind == "removed" else (_inline(what.old), _inline(what.new))
            key = any_item(what.path), what.kind, *values
        groups.setdefault(key, []).append(finding)
    rows_of_field = Counter(key[0] for key in groups)
    ranked = sorted(groups, key=lambda key: (key[0] != "removed", rows_of_field[key[0]] > 5, -len(groups[key])))
    return [_row(groups[key], scrub) for key in ranked]


def _row(findings: list[Finding], scrub: Callable[[str], str]) -> Row:
    resources = list({id(finding.resource): finding.resource for finding in findings}.values())
    what = findings[0].what
    if isinstance(what, str):
        return Row(resources, "", [[what]], what == "removed")
    differences = [finding.what for finding in findings if isinstance(finding.what, Difference)]
    paths = {difference.path for difference in differences}
    field = format_path(what.path if len(paths) == 1 else any_item(what.path))
    change = describe(what, scrub)
    if what.kind == "removed" and len({_inline(difference.old) for difference in differences}) > 1:
        names = [format_path(difference.path[-1:]).strip("[]") for difference in differences]
        change = [["removed ", *listed(list(map(scrub, dict.fromkeys(names))))]]
    if len(findings) > len(resources):
        change.append([f"in {len(findings):,} places"])
    return Row(resources, clipped(scrub(field), 2 * _WIDTH), change, False)
