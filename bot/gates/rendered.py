"""The working tree as `render` would leave it, as a commit in a scratch repository."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from bot.git.commits import commit_tree, staged_tree
from bot.git.repository import Repository, repository_at
from bot.git.scratch import scratch_checkout
from bot.git.worktree import uncommitted_paths
from bot.plan.model import Plan
from bot.plan.write import write_changes


def commit_files(scratch: Repository, paths: list[str], parent: str) -> str:
    return commit_tree(scratch, staged_tree(scratch, paths), parent, "Rendered by manifest-bot", sign=False)


@contextmanager
def rendered_commit(plan: Plan) -> Iterator[tuple[Repository, str]]:
    project = plan.project
    repository = repository_at(project.root)
    head, paths = repository.head(), uncommitted_paths(repository)
    with scratch_checkout(repository, head) as scratch:
        for path in paths:
            if not (copy := scratch.path / path).is_dir():
                copy.unlink(missing_ok=True)
        for path in paths:
            if (source := project.root / path).is_symlink() or source.is_file():
                (scratch.path / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, scratch.path / path, follow_symlinks=False)
        lock = scratch.path / project.in_repo(project.lock_name)
        changes = [change for change in plan.changes if change.new is not None or (lock.parent / change.path).exists()]
        write_changes(lock.parent, changes, lock)
        yield scratch, commit_files(scratch, paths + [project.in_repo(change.path) for change in changes], head)
