"""A render never destroys bytes that it did not write and git does not hold."""

from bot.errors import BotError
from bot.plan.model import Plan
from bot.text import listed

_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")


def refuse_to_lose_work(plan: Plan) -> None:
    project = plan.project
    at_risk = {project.in_repo(change.path): change for change in plan.changes if change.foreign}
    if at_risk and project.in_git:
        from bot.git.repository import Repository
        from bot.git.worktree import conflicting_versions, held_by_git

        repository = Repository(project.root)
        for path in held_by_git(repository, list(at_risk)):
            del at_risk[path]
        # A conflict that nobody has worked on is made of lines that git holds, and of its markers.
        for path, blobs in conflicting_versions(repository).items():
            if path in at_risk:
                held = {line for blob in blobs for line in repository.run_bytes("cat-file", "blob", blob).splitlines()}
                if all(line in held or line.startswith(_MARKERS) for line in (at_risk[path].old or b"").splitlines()):
                    del at_risk[path]
    if at_risk:
        names = "".join(listed([change.path for change in at_risk.values()], 20))
        raise BotError(
            f"refusing to destroy work that git does not hold: {names}",
            hint="Commit or move these files, or discard them with `manifest-bot render --force`.",
        )
