"""The working tree as `render` would leave it, as a commit that gates can run on."""

from bot.git.commits import commit_tree
from bot.git.repository import repository_at
from bot.git.scratch import private_copy, snapshot_working_tree
from bot.plan.commit import scratch_commit
from bot.plan.rendering import Rendering
from bot.trees.commit import CommitTree


def rendered_commit(rendering: Rendering) -> CommitTree:
    """It is made in a private copy of the repository. Git-ignored files are not in it."""
    checkout = repository_at(rendering.project.root)
    head = checkout.head()
    copy = private_copy(checkout, head)
    tree = snapshot_working_tree(checkout, copy)
    snapshot = CommitTree(copy, commit_tree(copy, tree, [head], "The working tree", sign=False))
    return scratch_commit(rendering.plan_from(snapshot, rendering.files), snapshot)
