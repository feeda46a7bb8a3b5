"""Carried files: the only ones that a proposal takes from the working tree, or from the proposal before it."""

import glob
import os
from collections.abc import Iterable

from bot.config.project import Project
from bot.data.globs import matches
from bot.data.inputs import existing
from bot.git.history import changed_between
from bot.git.repository import Repository
from bot.git.worktree import refuse_ignored, uncommitted_paths
from bot.plan.guard import Guard
from bot.plan.lock import read_lock
from bot.plan.model import Change
from bot.proposal.branch import Proposal

# A path from the config, to the file's bytes (None once deleted) and whether it is executable.
Files = dict[str, tuple[bytes | None, bool]]


def _patterns(project: Project) -> list[str]:
    config, inputs = project.config, project.inputs()
    files = [image.file for image in config.images.values() if image.file]
    files += [file for ledger in config.ledgers.values() for file in (ledger.candidate, ledger.verdict)]
    return [*config.carry, *(glob.escape(inputs.real_name(file)) for file in files)]


def _with_whole_evidence(names: Iterable[str], project: Project) -> set[str]:
    """A verdict is about one candidate, so the two are carried, kept or dropped together."""
    found, real_name = set(names), project.inputs().real_name
    pairs = [{real_name(ledger.candidate), real_name(ledger.verdict)} for ledger in project.config.ledgers.values()]
    return found.union(*(pair for pair in pairs if pair & found))


def _never_carried(project: Project) -> set[str]:
    ledgers = [ledger.path for ledger in project.config.ledgers.values()]
    return {
        *map(os.path.normpath, ledgers),
        *map(project.inputs().real_name, ledgers),
        *read_lock(project.lock_path).outputs,
        project.lock_name,
        project.config_name,
    }


def _from_working_tree(checkout: Project, repository: Repository, patterns: list[str], never: set[str]) -> Files:
    inputs = checkout.inputs()
    present = {name for pattern in patterns for name in inputs.glob(pattern)} - never
    names = map(checkout.from_repo, uncommitted_paths(repository))
    changed = _with_whole_evidence((name for name in names if matches(name, patterns)), checkout) - never
    guard = Guard(checkout, inputs)
    for name in changed:
        guard.check_place(name)
    refuse_ignored(repository, [checkout.in_repo(inputs.real_name(name)) for name in sorted(present)])
    return {name: existing(guard.absolute(name)) for name in changed}


def _from_proposal(
    previous: Proposal, project: Project, repository: Repository, base: str, patterns: list[str]
) -> Files:
    """What the proposal carried, unless the base has changed it since."""
    superseded = _with_whole_evidence(
        map(project.from_repo, changed_between(repository, previous.parent, base)), project
    )
    generated = previous.locks(repository, project)
    return {
        name: (repository.file_at(previous.commit, change.path), change.new_mode == "100755")
        for change in previous.changes
        if matches(name := project.from_repo(change.path), patterns)
        and name not in superseded
        and not any(name in lock.outputs for lock in generated)
    }


def carried_changes(
    project: Project, checkout: Project, repository: Repository, base: str, previous: Proposal | None
) -> list[Change]:
    """`project` is the scratch checkout of `base`, and `checkout` the user's own."""
    if not (patterns := _patterns(project)):
        return []
    never = _never_carried(project)
    files = _from_proposal(previous, project, repository, base, patterns) if previous else {}
    files |= _from_working_tree(checkout, repository, patterns, never | _never_carried(checkout))
    guard, changes = Guard(project, project.inputs()), []
    for name, (content, executable) in sorted(files.items()):
        if name not in never:
            guard.check_place(name)
            guard.check_owner(name)
            if (old := existing(guard.absolute(name))) != (content, executable):
                changes.append(Change(path=name, old=old[0], new=content, kind="carried", executable=executable))
    return changes


def overtaken(carried: list[Change], project: Project, repository: Repository, base: str) -> list[str]:
    """The files that this run brings, and that the base has changed since its checkout. It may be an old job, rerun."""
    if not carried:
        return []
    brought = _with_whole_evidence(map(project.from_repo, uncommitted_paths(repository)), project)
    changed = brought.intersection(map(project.from_repo, changed_between(repository, repository.head(), base)))
    return [change.path for change in carried if change.path in changed]
