"""A render never destroys bytes that it did not write and git does not hold."""

from bot.errors import BotError
from bot.plan.lock import has_conflict
from bot.plan.model import Plan
from bot.text import listed


def refuse_to_lose_work(plan: Plan) -> None:
    project = plan.project
    at_risk = {project.in_repo(change.path): change for change in plan.changes if change.foreign}
    if at_risk and project.in_git:
        from bot.git.repository import Repository
        from bot.git.worktree import held_by_git, unmerged_paths

        repository = Repository(project.root)
        for path in held_by_git(repository, list(at_risk)):
            del at_risk[path]
        # Git holds both sides of a conflict that nobody has worked on.
        for path in unmerged_paths(repository) & at_risk.keys():
            if has_conflict((at_risk[path].old or b"").decode(errors="replace")):
                del at_risk[path]
    if at_risk:
        names = "".join(listed([change.path for change in at_risk.values()], 20))
        raise BotError(
            f"refusing to destroy work that git does not hold: {names}",
            hint="Commit or move these files, or discard them with `manifest-bot render --force`.",
        )
