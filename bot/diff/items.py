"""Matching the items of two lists in which not every item has a name of its own."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from bot.diff.edits import edits
from bot.secrets.masked import Masked, real
from bot.yaml.paths import Item, keys_of, leaves, names_of
from bot.yaml.values import Tagged

_MOST_PAIRS_TO_WEIGH = 2_500
_LEAST_LIKENESS = 0.5


class Matching(NamedTuple):
    """What became of the items that are not the same on both sides, by their positions."""

    changed: list[tuple[int, int]]
    removed: list[int]
    added: list[int]
    is_reordered: bool


def fingerprint(value: Any) -> str:
    """Equal only for the same type and spelling. Python's own `==` takes 1, 1.0 and true for one value."""
    if type(value) is Masked:
        return fingerprint(value.real)
    if type(value) is dict:
        entries = sorted([f"{key!r}:{fingerprint(item)}" for key, item in value.items()])
        return f"{{{','.join(entries)}}}"
    if isinstance(value, list | Tagged):
        return f"{type(value).__name__}[{','.join(map(fingerprint, value))}]"
    return f"{type(value).__name__}{value!r}"


def steps_to(items: Sequence[Any]) -> list[Item]:
    """The step to each item: its name where no other item has it, and otherwise its position."""
    names = [next(iter(names_of(item)), None) for item in items]
    uses = Counter(names)
    return [Item(name if name and uses[name] == 1 else str(position)) for position, name in enumerate(names)]


def _name(item: Any) -> str | None:
    """What stays the same when an item's value changes: its name, or the `--flag` of `--flag=value`."""
    text = real(item)
    if isinstance(text, str):
        flag, sign, _ = text.partition("=")
        return flag if sign else None
    return next(iter(names_of(item)), None)


def _pair_by(
    gone: list[int], come: list[int], old_key: Callable[[int], str | None], new_key: Callable[[int], str | None]
) -> list[tuple[int, int]]:
    """Pairs positions with equal keys, in their order, and takes them out of `gone` and `come`."""
    waiting: dict[str | None, deque[int]] = defaultdict(deque)
    for position in gone:
        waiting[old_key(position)].append(position)
    waiting.pop(None, None)
    pairs = []
    for position in come:
        alike = waiting[new_key(position)]
        if alike:
            pairs.append((alike.popleft(), position))
    _take_out(pairs, gone, come)
    return pairs


def _take_out(pairs: list[tuple[int, int]], gone: list[int], come: list[int]) -> None:
    gone[:] = sorted(set(gone).difference(before for before, _ in pairs))
    come[:] = sorted(set(come).difference(after for _, after in pairs))


def _content(item: Any) -> set[tuple[Any, ...]]:
    return {(keys_of(path), fingerprint(leaf)) for path, leaf in leaves(item)}


def _pair_alike(old: Sequence[Any], new: Sequence[Any], gone: list[int], come: list[int]) -> list[tuple[int, int]]:
    """Within one stretch, pairs the items that share most of their content, and then the rest if they are as many."""
    candidates = []
    if 1 < len(gone) * len(come) <= _MOST_PAIRS_TO_WEIGH:
        contents = {after: _content(new[after]) for after in come}
        for before in gone:
            content = _content(old[before])
            for after, other in contents.items():
                likeness = len(content & other) / (len(content | other) or 1)
                if likeness >= _LEAST_LIKENESS:
                    candidates.append((-likeness, before, after))
    pairs = []
    for _, before, after in sorted(candidates):
        if before in gone and after in come:
            pairs.append((before, after))
            gone.remove(before)
            come.remove(after)
    if len(gone) == len(come):
        # Items with two different names are two items, unless they stand alone.
        stand_alone = len(gone) == 1 and not isinstance(old[gone[0]], dict)
        for before, after in zip(gone, come, strict=True):
            if stand_alone or not (_name(old[before]) and _name(new[after])):
                pairs.append((before, after))
    return pairs


def match_items(old: Sequence[Any], new: Sequence[Any]) -> Matching:
    old_prints = list(map(fingerprint, old))
    new_prints = list(map(fingerprint, new))
    stretches = edits(old_prints, new_prints)
    gone = [position for went, _ in stretches for position in went]
    come = [position for _, came in stretches for position in came]
    moved = _pair_by(gone, come, old_prints.__getitem__, new_prints.__getitem__)
    changed = _pair_by(gone, come, lambda position: _name(old[position]), lambda position: _name(new[position]))
    still_gone = set(gone)
    still_come = set(come)
    for went, came in stretches:
        changed += _pair_alike(old, new, sorted(still_gone.intersection(went)), sorted(still_come.intersection(came)))
    _take_out(changed, gone, come)
    return Matching(sorted(changed), gone, come, is_reordered=bool(moved))
