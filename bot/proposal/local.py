"""`propose --local`: the same proposal, as a branch of this repository."""

from msgspec.structs import replace

from bot.config.load import project_in
from bot.config.project import Project
from bot.errors import BotError
from bot.gates.run import run_gates
from bot.git.repository import Repository, repository_at
from bot.git.scratch import scratch_checkout
from bot.proposal.branch import History
from bot.proposal.draft import make_draft
from bot.proposal.outcome import Outcome


def _is_checked_out(repository: Repository, ref: str) -> bool:
    return f"branch {ref}" in repository.run("worktree", "list", "--porcelain").split("\n")


def propose_locally(checkout: Project, base_name: str | None, *, dry_run: bool, fresh: bool) -> Outcome:
    repository = repository_at(checkout.root)
    if (base := repository.commit_of(base_name) if base_name else repository.head()) is None:
        raise BotError(f"this repository has no `{base_name}`")
    history = History(repository, base)
    with scratch_checkout(repository, base) as scratch:
        project = project_in(scratch.path, checkout)
        tip = repository.commit_of(ref := f"refs/heads/{project.branch}")
        own = history.proposal_at(tip, project) if tip else None
        earlier = own if own and not history.base_holds(own.commit) else None
        draft = make_draft(project, checkout, scratch, history, None if fresh else earlier, lambda: earlier)
    if draft.proposal is None:
        return Outcome("clean", draft, draft.review)
    if _is_checked_out(repository, ref):
        raise BotError(f"refusing to move {project.branch}, which is checked out", hint="Switch to another branch.")
    # A branch by a name that the config chose may be a long-lived one, such as main.
    if tip and not own and (project.config.pull_request.branch or not history.base_holds(tip)):
        raise BotError(
            f"refusing to overwrite {project.branch}, which holds a person's work", hint="Rename or delete it."
        )
    if dry_run:
        return Outcome("created", draft, draft.review)
    repository.run("update-ref", "-m", "manifest-bot propose", ref, draft.proposal.commit, tip or "")
    gates = run_gates(draft.plan, repository, draft.proposal.commit, base)
    return Outcome("created", draft, replace(draft.review, gates=gates))
