"""What a commit renders to, against what the checkout renders to."""

from msgspec.structs import replace

from bot.config.load import project_in
from bot.data.inputs import existing
from bot.errors import BotError
from bot.git.repository import Repository
from bot.git.scratch import scratch_checkout
from bot.ledger.state import ledger_reports
from bot.plan.build import make_plan
from bot.plan.lock import Lock, read_lock
from bot.plan.model import Change, Plan
from bot.render.output import Output
from bot.review.build import build_review
from bot.review.causes import find_causes
from bot.review.model import Review
from bot.text import Line

Files = dict[str, tuple[str | None, Output]]


def _rendered_at(plan: Plan, repository: Repository, commit: str) -> tuple[Files, Lock, list[Line]]:
    with scratch_checkout(repository, commit) as scratch:
        config = scratch.path / plan.project.config_in_repo
        if not config.exists():
            return {}, Lock(), []
        try:
            earlier = make_plan(
                project_in(scratch.path, plan.project), cache_folder=plan.project.folder, allow_pending=True
            )
        except BotError:
            # The change under review may be the very one that repairs it.
            lock, now = read_lock(config.with_name(plan.project.lock_name)), plan.files()
            inputs, files = replace(plan.project, config_path=config, root=scratch.path).inputs(), Files()
            for path in lock.outputs:
                content, executable = existing(inputs.real_path(path))
                if content is not None:
                    files[path] = now[path][0] if path in now else None, Output(content, "", executable)
            return files, lock, [[f"{commit[:8]} does not render, so its committed outputs stand in for it."]]
        return earlier.files(), earlier.lock, []


def review_against(plan: Plan, repository: Repository, commit: str) -> tuple[Review, list[Change]]:
    before, lock, warnings = _rendered_at(plan, repository, commit)
    after, changes = plan.files(), []
    for path in sorted(before.keys() | after.keys()):
        (old_target, old), (target, new) = (side.get(path, (None, None)) for side in (before, after))
        if not (old and new and (old.content, old.executable) == (new.content, new.executable)):
            change = Change(path=path, old=old.content if old else None, new=None, target=target or old_target)
            changes.append(replace(change, new=new.content, executable=new.executable) if new else change)
    shifted = replace(plan, changes=changes, old_lock=lock)
    causes = find_causes(shifted, repository, since=commit) if changes else []
    review = build_review(shifted, causes=causes, ledgers=ledger_reports(plan.project))
    return replace(review, warnings=warnings + review.warnings), changes
