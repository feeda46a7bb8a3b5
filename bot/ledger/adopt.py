"""A maintainer's commit that adopts a ledger. The only code that writes one."""

from bot.config.project import Project
from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.git.commits import commit_paths
from bot.git.repository import Repository, repository_at
from bot.git.worktree import is_mid_merge, tracked_paths, uncommitted_paths
from bot.paths import RepoPath
from bot.plan.compare import make_plan
from bot.plan.guard import guard
from bot.plan.write import write_plan
from bot.trees.overlay import Overlay
from bot.trees.tree import File, refuse_ignored


def check_ready(project: Project, name: str) -> Repository:
    repository = repository_at(project.root)
    ledger = project.inputs().path_of(project.config.ledgers[name].path)
    guard(make_plan(project.tree, Overlay(project.tree, {ledger: None})))
    refuse_ignored(project.tree, [ledger])
    if uncommitted_paths(repository, [ledger]):
        raise BotError(
            "the ledger has uncommitted edits", project.name_of(ledger), hint="Commit or discard them first."
        )
    if is_mid_merge(repository):
        raise BotError("a merge, cherry-pick or revert is unfinished", hint="Finish or abort it first.")
    return repository


def adopt(project: Project, name: str, inputs: Inputs, message: str) -> str:
    """`inputs` holds the evidence as it was shown. Whatever else is staged stays staged, and out of the commit."""
    repository = check_ready(project, name)
    names = project.config.ledgers[name]
    ledger = inputs.path_of(names.path)
    evidence = {inputs.path_of(names.candidate), inputs.path_of(names.verdict)} - {ledger}
    old = project.tree.file(ledger)
    adopted = File(inputs.read(names.candidate), old is not None and old.executable)
    files: dict[RepoPath, File | None] = {ledger: adopted, **dict.fromkeys(tracked_paths(repository, evidence))}
    plan = guard(make_plan(project.tree, Overlay(project.tree, files)))
    staged = {path: (file.content, file.executable) if file else None for path, file in files.items()}
    commit = commit_paths(repository, staged, message)
    write_plan(plan, project.root, project.path_of("adopt"))
    return commit
