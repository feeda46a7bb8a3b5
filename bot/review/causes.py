"""Why the outputs change: the inputs that changed since they were last regenerated."""

from collections.abc import Collection

from bot.git.history import History, OutOfReach, changed_between, commits_touching
from bot.git.repository import Repository
from bot.git.worktree import uncommitted_paths
from bot.paths import RepoPath
from bot.plan.rendering import Rendering
from bot.text import Code, Line, clipped, counted

_MOST_INPUTS, _MOST_COMMITS = 12, 3


def find_causes(
    rendering: Rendering,
    history: History,
    tip: str | None = None,
    *,
    since: str | None = None,
    carried: Collection[RepoPath] = (),
) -> list[Line]:
    """With no `tip`, the working tree is what was rendered."""
    repository = history.repository
    head = tip or repository.commit_of("HEAD")
    try:
        since = since or (head and history.last_change(head, rendering.project.lock_path))
    except OutOfReach:
        return [["The last regeneration is beyond this shallow history, so the inputs that changed are unknown."]]
    if not (since and head):
        return [["This is the first render: no commit has a lock yet."]]
    paths = {*changed_between(repository, since, head), *carried}
    if not tip:
        paths.update(uncommitted_paths(Repository(rendering.project.root)))
    changed = sorted(filter(rendering.is_input, paths))
    named = {path: path for path in changed[:_MOST_INPUTS]}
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
