"""What differs between two values, down into lists and into the content of strings."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal

from msgspec import Struct

from bot.diff.documents import embedded
from bot.diff.masking import Masked
from bot.yaml.paths import Item, Path, label_of
from bot.yaml.values import Tagged

_IDENTITY_KEYS = ("name", "id", "key", "path", "mountPath", "containerPort", "port", "host", "type")
# Past this, matching lines would take minutes, and the stretch that differs is shown as replaced.
_MOST_PAIRS = 25_000_000


class Difference(Struct, frozen=True, gc=False):
    path: Path
    # `lines` has the lines that went and came, and `reordered` the names of the items in each order.
    kind: Literal["added", "removed", "changed", "reordered", "lines"]
    old: Any = None
    new: Any = None


def edits(old: Sequence[str], new: Sequence[str]) -> list[tuple[range, range]]:
    """The stretches that differ."""
    shortest = min(len(old), len(new))
    head = next((index for index in range(shortest) if old[index] != new[index]), shortest)
    tail = next((index for index in range(shortest - head) if old[~index] != new[~index]), shortest - head)
    gone, come = range(head, len(old) - tail), range(head, len(new) - tail)
    if not 1 < len(gone) * len(come) < _MOST_PAIRS:
        return [(gone, come)] if gone or come else []
    matcher = SequenceMatcher(None, old[head : gone.stop], new[head : come.stop])
    return [(gone[a:b], come[c:d]) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]


def compare(old: Any, new: Any, path: Path = ()) -> list[Difference]:
    found: list[Difference] = []
    _compare(old, new, path, found)
    return found


def _compare(old: Any, new: Any, path: Path, found: list[Difference]) -> None:
    kind = type(old)
    if kind is dict and type(new) is dict:
        for key, item in old.items():
            if key not in new:
                found.append(Difference((*path, key), "removed", item))
            elif type(item) is not str or type(new[key]) is not str or item != new[key]:
                _compare(item, new[key], (*path, key), found)
        found += [Difference((*path, key), "added", None, item) for key, item in new.items() if key not in old]
    elif kind is list and type(new) is list:
        _compare_lists(old, new, path, found)
    elif kind is Tagged and type(new) is Tagged and old.tag == new.tag:
        _compare(old.value, new.value, path, found)
    elif _fingerprint(old) != _fingerprint(new):
        found += _compare_text(old, new, path) or [Difference(path, "changed", old, new)]


def _fingerprint(value: Any) -> str:
    """Equal only for the same type and spelling. Python's own `==` takes 1, 1.0 and true for one value."""
    if type(value) is Masked:
        return _fingerprint(value.real)
    if type(value) is dict:
        return f"{{{sorted((repr(key), _fingerprint(item)) for key, item in value.items())}}}"
    if isinstance(value, list | Tagged):
        return f"{type(value).__name__}[{','.join(map(_fingerprint, value))}]"
    return f"{type(value).__name__}{value!r}"


def _compare_text(old: Any, new: Any, path: Path) -> list[Difference]:
    real = [side.real if type(side) is Masked else side for side in (old, new)]
    if not all(type(text) is str for text in real):
        return []
    inner = [side.inner if type(side) is Masked else embedded(side) for side in (old, new)]
    if inner[0] is not None and inner[1] is not None and (inside := compare(inner[0], inner[1], path)):
        return inside
    lines = [text.split("\n") for text in real]
    visible = [(side.shown if type(side) is Masked else side).split("\n") for side in (old, new)]
    is_rewritten = any(type(side) is Masked and side.inner is not None for side in (old, new))
    if is_rewritten or list(map(len, lines)) != list(map(len, visible)) or max(map(len, lines)) == 1:
        return []
    return [
        Difference(path, "lines", [visible[0][at] for at in gone], [visible[1][at] for at in come])
        for gone, come in edits(*lines)
    ]


def _named(items: list[Any], key: str) -> dict[str, Any] | None:
    if not all(type(item) is dict and isinstance(item.get(key), str | int) for item in items):
        return None
    named = {label_of(item[key]): item for item in items}
    return named if len(named) == len(items) else None


def _identities(old: list[Any], new: list[Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    for key in _IDENTITY_KEYS:
        if (before := _named(old, key)) is not None and (after := _named(new, key)) is not None:
            yield before, after


def _compare_lists(old: list[Any], new: list[Any], path: Path, found: list[Difference]) -> None:
    for before, after in _identities(old, new):
        for name, item in before.items():
            if name in after:
                _compare(item, after[name], (*path, Item(name)), found)
            else:
                found.append(Difference((*path, Item(name)), "removed", item))
        found += [Difference((*path, Item(n)), "added", None, item) for n, item in after.items() if n not in before]
        order = [name for name in before if name in after], [name for name in after if name in before]
        if order[0] != order[1]:
            found.append(Difference(path, "reordered", *order))
        return
    prints = list(map(_fingerprint, old)), list(map(_fingerprint, new))
    if prints[0] != prints[1] and sorted(prints[0]) == sorted(prints[1]):
        found.append(Difference(path, "reordered", old, new))
        return
    for gone, come in edits(*prints):
        for a, b in zip(gone, come, strict=False):
            _compare(old[a], new[b], (*path, Item(str(b))), found)
        found += [Difference((*path, Item(str(a))), "removed", old[a]) for a in gone[len(come) :]]
        found += [Difference((*path, Item(str(b))), "added", None, new[b]) for b in come[len(gone) :]]
