"""Which of the new environments are old ones under another name."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple


class Renames(NamedTuple):
    # The name that each renamed environment had. The parts of one that was split have the same.
    former: dict[str, str]
    # The new environments that may be renamed ones, each with the names that it may have had.
    doubtful: dict[str, set[str]]


def _by_name(gone: Collection[str], new: Collection[str]) -> dict[str, str]:
    """Where one name starts with the other, as `production` does with `prod`."""
    former = {}
    for name in new:
        alike = [old for old in gone if name.startswith(old) or old.startswith(name)]
        if len(alike) == 1:
            former[name] = alike[0]
    claims = Counter(former.values())
    if len(claims) == len(gone):
        return former
    # While an old environment is unaccounted for, one of two that resemble another may be it.
    return {name: old for name, old in former.items() if claims[old] == 1}


def _likeliest(gone: Collection[str], new: Collection[str], in_place: Mapping[str, str]) -> Renames:
    former = {name: in_place[name] for name in new if name in in_place}
    former |= _by_name(set(gone) - set(former.values()), set(new) - former.keys())
    other_gone = set(gone) - set(former.values())
    other_new = set(new) - former.keys()
    if len(other_gone) == len(other_new) == 1:
        return Renames(former | {other_new.pop(): other_gone.pop()}, {})
    return Renames(former, {name: other_gone for name in other_new if other_gone})


def match_renames(
    gone: Collection[str], new: Collection[str], in_place: Mapping[str, str] = {}, with_upstream: Collection[str] = ()
) -> Renames:
    """`in_place` has, for a new environment, the one whose files it writes.

    No guess is made for those `with_upstream`. A wrong one would give them a pin that no earlier environment has had.
    """
    renames = _likeliest(gone, new, in_place)
    for name, old in list(renames.former.items()):
        # `prod` is `prod-eu` now, but `prod-canary` need not have become `prod`.
        is_guess = name not in in_place and not name.startswith(old)
        if is_guess and name in with_upstream:
            del renames.former[name]
            renames.doubtful[name] = {old}
    return renames
