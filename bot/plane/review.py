"""What a change means for a Run: its note, cases, budgets, memory keys and chain of steps."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from bot.errors import BotError
from bot.packs import PackReview
from bot.plane.kinds import Budget, Manifest, Run, read_manifests
from bot.text import Code, Line, counted, listed

_MEMORY_KEY = "openultrasast.io/memory-key"
_FIRST_STEP = "-facts"
_MOST_BUDGETS = 10


def _manifests(text: str) -> list[Manifest]:
    # The old side may have been edited by hand. The rest of the review says so.
    with suppress(BotError):
        return read_manifests(text, "")
    return []


class _Side:
    def __init__(self, name: str, files: Mapping[str, bytes]) -> None:
        run, tasks = (files.get(f"{folder}/{name}.yaml", b"").decode(errors="replace") for folder in ("runs", "tasks"))
        second_line = "".join(run.splitlines()[1:2])
        self.note = second_line[2:] if second_line.startswith("# ") else None
        self.entries = [
            entry for manifest in _manifests(run) if isinstance(manifest, Run) for entry in manifest.spec.tasks
        ]
        self.cases = [
            entry.name.removesuffix(_FIRST_STEP) for entry in self.entries if entry.name.endswith(_FIRST_STEP)
        ]
        self.budgets = {entry.name: entry.budget or Budget() for entry in self.entries}
        keyed = "\n---\n".join(document for document in tasks.split("\n---\n") if _MEMORY_KEY in document)
        self.memory_keys = {
            task.metadata.name: task.metadata.annotations.get(_MEMORY_KEY) for task in _manifests(keyed)
        }
        self._known = set(self.cases)

    def case_and_step(self, entry: str) -> tuple[str | None, str]:
        case, _, step = entry.rpartition("-")
        return (case, step) if case in self._known else (None, entry)

    def chain(self) -> list[tuple[str, str]]:
        """The edges of any one case and of the loop, less those that a longer way implies."""
        needs: dict[str, list[str]] = {}
        for entry in self.entries:
            needs.setdefault(self.case_and_step(entry.name)[1], [self.case_and_step(other)[1] for other in entry.needs])
        above: dict[str, set[str]] = {}
        for step, sources in needs.items():
            above[step] = set(sources).union(*(above.get(source, ()) for source in sources))
        return [
            (source, step)
            for step, sources in needs.items()
            for source in dict.fromkeys(sources)
            if not any(source in above.get(other, ()) for other in sources)
        ]


def _budget(budget: Budget) -> Code:
    return Code(f"usd {budget.usd or 0:.2f}, {budget.calls or 0} calls")


def _findings(old: _Side, new: _Side) -> Iterator[Line]:
    for verb, these, those in (("added", new, old), ("removed", old, new)):
        if cases := sorted(set(these.cases) - set(those.cases)):
            yield [f"{counted(len(cases), 'case')} {verb}: ", *listed(cases)]
    if stale := sum(old.memory_keys.get(task, key) != key for task, key in new.memory_keys.items()):
        yield [
            f"{stale:,} of {counted(len(new.memory_keys), 'memory key')} changed: those facts must be computed again."
        ]
    moved = {
        (new.case_and_step(entry)[0] or entry, _budget(old.budgets[entry]), _budget(budget)): None
        for entry, budget in new.budgets.items()
        if old.budgets.get(entry, budget) != budget
    }
    for case, before, after in list(moved)[:_MOST_BUDGETS]:
        yield ["Budget of ", Code(case), ", per pass: ", before, " → ", after]
    if len(moved) > _MOST_BUDGETS:
        yield [f"{counted(len(moved) - _MOST_BUDGETS, 'more budget')} moved."]


def review_run(name: str, before: Mapping[str, bytes], after: Mapping[str, bytes]) -> PackReview:
    old, new = _Side(name, before), _Side(name, after)
    chain = new.chain()
    return PackReview(
        note_before=old.note,
        note_after=new.note,
        findings=list(_findings(old, new)),
        chain=chain if set(chain) != set(old.chain()) else [],
    )
