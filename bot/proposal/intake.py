"""Putting what a build brings, and what an open proposal carries, into the inbox."""

from bot.errors import BotError
from bot.git.repository import Repository
from bot.plan.lock import listed_outputs
from bot.proposal.branch import Proposal
from bot.proposal.carry import Carry, collect
from bot.proposal.inbox import Build, Inbox
from bot.trees.commit import CommitTree


def take_in_build(inbox: Inbox, carry: Carry, checkout: Repository, *, is_fresh: bool) -> BotError | None:
    """Saves the working tree's carried files. Returns the refusal of any that may not be carried."""
    brought = collect(carry, checkout)
    if brought.files or is_fresh:
        repository = inbox.refs.repository
        built_from = CommitTree(repository, checkout.head())
        staged = [built_from.stage(path, file) for path, file in sorted(brought.files.items())]
        committed = repository.read_commit(built_from.commit).time
        inbox.refresh()
        inbox.add(Build(built_from.commit, committed, [file.change for file in staged], is_fresh), staged)
    return brought.refusal


def take_in_proposal(inbox: Inbox, carry: Carry, proposal: Proposal) -> None:
    """A proposal may carry files that the inbox lacks: one from before the config moved, or of format 1."""
    known = {file.path for build in inbox.builds for file in build.files}
    files = [change for change in proposal.changes if change.path in carry and change.path not in known]
    if not (proposal.may_carry and files) or any(build.is_fresh for build in inbox.builds):
        return
    repository = inbox.refs.repository
    generated = listed_outputs(CommitTree(repository, proposal.commit), carry.project.lock_path)
    carried = [change for change in files if change.path not in generated]
    inbox.add(Build(proposal.parent, repository.read_commit(proposal.parent).time, carried))
