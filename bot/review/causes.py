"""Why the outputs change: the inputs that changed since they were last regenerated."""

from collections.abc import Callable, Collection

from bot.data.globs import is_within, matches
from bot.git.history import OutOfReach, changed_between, commits_touching, last_change
from bot.git.repository import Repository
from bot.git.worktree import uncommitted_paths
from bot.plan.model import Plan
from bot.text import Code, Line, clipped, counted

_MOST_INPUTS, _MOST_COMMITS = 12, 3


def _is_input(plan: Plan, path: str) -> bool:
    """Also true of a file that is gone, but that a glob or a template folder would have found."""
    inputs = plan.inputs
    if path in plan.lock.outputs or path in plan.old_lock.outputs or path == plan.project.lock_name:
        return False
    if path in inputs.contents:
        return True
    found = matches(path, inputs.globs) or any(is_within(path, inputs.real_name(folder)) for folder, _ in inputs.walks)
    return found and not (plan.project.folder / path).exists()


def _since(repository: Repository, tip: str, lock: str, deepen: Callable[[], bool]) -> str | None:
    while True:
        try:
            return last_change(repository, tip, lock)
        except OutOfReach:
            if not deepen():
                raise


def find_causes(
    plan: Plan,
    repository: Repository,
    tip: str | None = None,
    *,
    since: str | None = None,
    carried: Collection[str] = (),
    deepen: Callable[[], bool] = lambda: False,
) -> list[Line]:
    """With no `tip`, the working tree is what was rendered. `deepen` fetches more history, if it still may."""
    project, head = plan.project, tip or repository.commit_of("HEAD")
    try:
        since = since or (head and _since(repository, head, project.in_repo(project.lock_name), deepen))
    except OutOfReach:
        return [["The last regeneration is beyond this shallow history, so the inputs that changed are unknown."]]
    if not (since and head):
        return [["This is the first render: no commit has a lock yet."]]
    paths = changed_between(repository, since, tip) if tip else uncommitted_paths(repository, since)
    changed = sorted(name for name in {*map(project.from_repo, paths), *carried} if _is_input(plan, name))
    named = {name: project.in_repo(name) for name in changed[:_MOST_INPUTS]}
    commits = commits_touching(repository, since, head, list(named.values())) if named and since != head else []
    lines: list[Line] = []
    for name, path in named.items():
        own = [commit for commit in commits if path in commit.paths]
        line: list[str] = [Code(name)]
        if name in carried or not own:
            line.append(" was refreshed by a workflow run" if name in carried else " changed")
            line.append("" if tip else ", not committed")
        for index, commit in enumerate(own[:_MOST_COMMITS]):
            line += ["; " if index else ": ", f"{commit.sha[:8]} {clipped(commit.subject, 80)}"]
        lines.append([*line, f"; and {counted(len(own) - _MOST_COMMITS, 'more commit')}" * (len(own) > _MOST_COMMITS)])
    return lines + [[f"and {counted(len(changed) - len(named), 'more input')}"]] * (len(changed) > len(named))
