"""Writing a plan to git's objects."""

from bot.git.commits import Staged, commit_tree, write_tree
from bot.plan.guard import GuardedPlan
from bot.trees.commit import CommitTree


def stage_plan(plan: GuardedPlan, base: CommitTree) -> list[Staged]:
    """What a commit on `base` would hold. Git's attributes apply, as they do to `git add`."""
    staged = [base.stage(change.path, plan.after.file(change.path)) for change in plan.changes]
    return [file for file in staged if file.change.is_real]


def scratch_commit(plan: GuardedPlan, base: CommitTree) -> CommitTree:
    """The plan as a commit that no branch holds, for gates to run on."""
    tree = write_tree(base.repository, base.commit, stage_plan(plan, base))
    commit = commit_tree(base.repository, tree, [base.commit], "Rendered by manifest-bot", sign=False)
    return CommitTree(base.repository, commit)
