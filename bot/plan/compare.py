"""Two trees to the plan that turns one into the other."""

from collections.abc import Callable, Collection

from msgspec.structs import replace

from bot.paths import RepoPath, folded, leaf, parent
from bot.plan.model import Change, Plan
from bot.trees.tree import File, Tree


def make_plan(before: Tree, after: Tree, explain: Callable[[Change], Change] | None = None) -> Plan:
    """Compares the paths that either tree has laid over it. `explain` adds what only the caller knows of a change."""
    wanted: dict[RepoPath, File] = {}
    removed: list[RepoPath] = []
    for path in before.laid_over.keys() | after.laid_over.keys():
        file = after.file(path)
        if file is not None:
            wanted[path] = file
        elif before.file(path) is not None:
            removed.append(path)
    differing = before.differing(wanted)
    renamed = _renamed_by_case(before, removed, wanted)
    changes = []
    for path in sorted({*removed, *differing, *renamed}):
        old = None if path in renamed else before.file(path)
        change = _change(path, old, wanted.get(path))
        changes.append(explain(change) if explain else change)
    return Plan(before, after, changes)


def _renamed_by_case(before: Tree, removed: Collection[RepoPath], wanted: Collection[RepoPath]) -> set[RepoPath]:
    """Where letter case is ignored, a file that is renamed by case alone seems to be there already."""
    if not removed:
        return set()
    removed_in_any_case = set(map(folded, removed))
    alike = [path for path in wanted if folded(path) in removed_in_any_case]
    return {path for path in alike if leaf(path) not in before.entries(parent(path))}


def _change(path: RepoPath, old: File | None, new: File | None) -> Change:
    if new is None:
        return Change(path=path, old=old.content if old else None, new=None)
    if old is None:
        return Change(path=path, old=None, new=new.content, executable=new.executable)
    mode_changes = old.executable != new.executable
    return Change(path=path, old=old.content, new=new.content, executable=new.executable, mode_changes=mode_changes)


def with_filters_marked(plan: Plan) -> list[Change]:
    """The changes, with `is_filtered` set. Only a review needs that, and it takes a call of git."""
    paths = [change.path for change in plan.changes]
    filtered = plan.before.filtered(paths) | plan.after.filtered(paths)
    return [replace(change, is_filtered=True) if change.path in filtered else change for change in plan.changes]
