"""What differs between two values, down into lists and into the content of strings."""

from typing import Any, Literal

from msgspec import Struct

from bot.data.documents import as_one_value, embedded
from bot.diff.edits import edits
from bot.diff.items import fingerprint, match_items, steps_to
from bot.secrets.masked import Masked, real
from bot.yaml.paths import Item, Path, by_identity
from bot.yaml.values import Tagged


class Difference(Struct, frozen=True, gc=False):
    """One field that differs."""

    path: Path
    # `lines` has the lines that went and came, and `reordered` the items or their names in each order.
    kind: Literal["added", "removed", "changed", "reordered", "lines"]
    old: Any = None
    new: Any = None


def compare(old: Any, new: Any, path: Path = ()) -> list[Difference]:
    found: list[Difference] = []
    _compare(old, new, path, found)
    return found


def _compare(old: Any, new: Any, path: Path, found: list[Difference]) -> None:
    if type(old) is dict and type(new) is dict:
        _compare_mappings(old, new, path, found)
    elif type(old) is list and type(new) is list:
        if named := by_identity(old, new):
            _compare_named_items(*named, path, found)
        else:
            _compare_items(old, new, path, found)
    elif type(old) is Tagged and type(new) is Tagged and old.tag == new.tag:
        _compare(old.value, new.value, path, found)
    elif fingerprint(old) != fingerprint(new):
        found += _compare_text(old, new, path) or [Difference(path, "changed", old, new)]


def _compare_mappings(old: dict[Any, Any], new: dict[Any, Any], path: Path, found: list[Difference]) -> None:
    for key, item in old.items():
        if key not in new:
            found.append(Difference((*path, key), "removed", old=item))
        # Most fields are the same text on both sides, and need no call.
        elif type(item) is not str or type(new[key]) is not str or item != new[key]:
            _compare(item, new[key], (*path, key), found)
    for key, item in new.items():
        if key not in old:
            found.append(Difference((*path, key), "added", new=item))


def _compare_named_items(old: dict[str, Any], new: dict[str, Any], path: Path, found: list[Difference]) -> None:
    for name, item in old.items():
        if name in new:
            _compare(item, new[name], (*path, Item(name)), found)
        else:
            found.append(Difference((*path, Item(name)), "removed", old=item))
    for name, item in new.items():
        if name not in old:
            found.append(Difference((*path, Item(name)), "added", new=item))
    old_order = [name for name in old if name in new]
    new_order = [name for name in new if name in old]
    if old_order != new_order:
        found.append(Difference(path, "reordered", old_order, new_order))


def _compare_items(old: list[Any], new: list[Any], path: Path, found: list[Difference]) -> None:
    matching = match_items(old, new)
    if not any(matching):
        return
    old_steps = steps_to(old)
    new_steps = steps_to(new)
    for before, after in matching.changed:
        _compare(old[before], new[after], (*path, new_steps[after]), found)
    found += [Difference((*path, old_steps[before]), "removed", old=old[before]) for before in matching.removed]
    found += [Difference((*path, new_steps[after]), "added", new=new[after]) for after in matching.added]
    if matching.is_reordered:
        found.append(Difference(path, "reordered", _names_or_items(old, old_steps), _names_or_items(new, new_steps)))


def _names_or_items(items: list[Any], steps: list[Item]) -> list[Any]:
    return [item if step.label.isdigit() else step.label for item, step in zip(items, steps, strict=True)]


def documents_in(scalar: Any) -> list[Any] | None:
    """The documents that a string holds, with their masks."""
    if type(scalar) is Masked:
        return scalar.inner
    return embedded(scalar) if isinstance(scalar, str) else None


def _shown_lines(text: Any) -> list[str]:
    shown: str = text.shown if type(text) is Masked else text
    return shown.split("\n")


def _compare_text(old: Any, new: Any, path: Path) -> list[Difference]:
    """Two strings by the fields or the lines in them. Empty where they are best shown whole."""
    if type(real(old)) is not str or type(real(new)) is not str:
        return []
    old_documents = documents_in(old)
    new_documents = old_documents and documents_in(new)
    if old_documents and new_documents:
        inside = compare(as_one_value(old_documents), as_one_value(new_documents), path)
        if inside:
            return inside
    old_lines = real(old).split("\n")
    new_lines = real(new).split("\n")
    old_shown = _shown_lines(old)
    new_shown = _shown_lines(new)
    is_hidden_whole = len(old_shown) != len(old_lines) or len(new_shown) != len(new_lines)
    if is_hidden_whole or len(old_lines) == len(new_lines) == 1:
        return []
    return [
        Difference(path, "lines", old_shown[gone.start : gone.stop], new_shown[come.start : come.stop])
        for gone, come in edits(old_lines, new_lines)
    ]
