"""Where two sequences differ."""

import sys
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import islice, takewhile
from operator import eq

# Up to here difflib is quicker than starting git. Its time grows with the number of pairs, or faster.
_MOST_PAIRS_FOR_DIFFLIB = 10_000


def alike_at_start(old: Iterable[str], new: Iterable[str], most: int = sys.maxsize) -> int:
    """How many items, or characters, are the same before the first that differs."""
    return sum(takewhile(bool, islice(map(eq, old, new), most)))


def edits(old: Sequence[str], new: Sequence[str]) -> list[tuple[range, range]]:
    """The positions in `old` that go and those in `new` that come, stretch by stretch."""
    shortest = min(len(old), len(new))
    head = alike_at_start(old, new, shortest)
    tail = alike_at_start(reversed(old), reversed(new), shortest - head)
    gone = range(head, len(old) - tail)
    come = range(head, len(new) - tail)
    if not gone and not come:
        return []
    old = old[head : gone.stop]
    new = new[head : come.stop]
    if set(old).isdisjoint(new):
        return [(gone, come)]
    if len(old) * len(new) <= _MOST_PAIRS_FOR_DIFFLIB:
        matcher = SequenceMatcher(None, old, new, autojunk=False)
        return [
            (gone[old_start:old_end], come[new_start:new_end])
            for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes()
            if tag != "equal"
        ]
    # Importing GitPython takes longer than most comparisons.
    from bot.git.sequences import differing_stretches

    return [
        (gone[went.start : went.stop], come[came.start : came.stop]) for went, came in differing_stretches(old, new)
    ]
