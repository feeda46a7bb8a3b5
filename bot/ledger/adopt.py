"""A maintainer's commit that adopts a ledger. The only code that writes one."""

import os

from bot.config.project import Project
from bot.data.inputs import Inputs, existing
from bot.errors import BotError
from bot.git.commits import commit_tree, private_index
from bot.git.repository import Repository, nul_joined, nul_split, repository_at
from bot.git.worktree import refuse_ignored
from bot.plan.guard import Guard
from bot.plan.model import Change
from bot.plan.write import write_changes

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def check_ready(project: Project, name: str) -> Repository:
    repository, inputs = repository_at(project.root), project.inputs()
    ledger = inputs.real_name(project.config.ledgers[name].path)
    Guard(project, inputs).check_place(ledger)
    refuse_ignored(repository, [project.in_repo(ledger)])
    if repository.run("status", "--porcelain", "--untracked-files=all", "--", f":(literal){project.in_repo(ledger)}"):
        raise BotError("the ledger has uncommitted edits", ledger, hint="Commit or discard them first.")
    if any(map(repository.commit_of, _UNFINISHED)):
        raise BotError("a merge, cherry-pick or revert is unfinished", hint="Finish or abort it first.")
    return repository


def adopt(project: Project, name: str, inputs: Inputs, message: str) -> str:
    """`inputs` holds the evidence as it was shown. Whatever else is staged stays staged, and out of the commit."""
    repository, files = check_ready(project, name), project.config.ledgers[name]
    head, ledger, candidate = repository.head(), inputs.real_name(files.path), inputs.read(files.candidate)
    path = project.in_repo(ledger)
    evidence = {project.in_repo(inputs.real_name(file)) for file in (files.candidate, files.verdict)} - {path}
    tracked = nul_split(repository.run("ls-files", "-z", "--", *(f":(literal){file}" for file in evidence)))
    old, executable = existing(inputs.real_path(ledger))
    blob = repository.run("hash-object", "-w", "--stdin", f"--path={path}", stdin=candidate)
    entries = [
        f"{'100755' if executable else '100644'} {blob}\t{path}",
        *(f"0 {'0' * len(blob)}\t{f}" for f in tracked),
    ]
    with private_index(repository, head) as staging:
        staging.run("update-index", "-z", "--index-info", stdin=nul_joined(entries))
        commit = commit_tree(repository, staging.run("write-tree"), head, message, as_bot=False)
    # The real index first: if another git holds its lock, nothing has changed yet.
    repository.run("update-index", "-z", "--index-info", stdin=nul_joined(entries))
    repository.run("update-ref", "-m", f"adopt {name}", "HEAD", commit, head)
    change = Change(path=ledger, old=old, new=candidate, executable=executable)
    write_changes(project.folder, [change], project.folder / "adopt")
    for file in tracked:
        os.unlink(project.root / file)
    repository.ask("update-index", "-q", "--refresh")
    return commit
