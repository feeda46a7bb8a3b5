"""What a commit renders to, against what the checkout renders to."""

from typing import NamedTuple

from msgspec.structs import replace

from bot.config.diff import DiffOptions
from bot.config.load import project_in
from bot.config.project import Project
from bot.data.inputs import existing
from bot.errors import BotError
from bot.git.repository import Repository
from bot.git.scratch import scratch_checkout
from bot.ledger.report import ledger_reports
from bot.plan.build import make_plan
from bot.plan.lock import Lock, read_lock
from bot.plan.model import Change, Plan
from bot.render.output import Output
from bot.review.build import build_review
from bot.review.causes import find_causes
from bot.review.model import Review

Files = dict[str, tuple[str | None, Output]]


class _Earlier(NamedTuple):
    files: Files
    lock: Lock
    options: DiffOptions
    renders: bool = True


def _repinned(plan: Plan) -> Files:
    inputs = plan.inputs
    return {inputs.real_name(name): (None, Output(inputs.read(name), name)) for name in inputs.editable}


def _as_committed(paths: Files, project: Project) -> Files:
    inputs = project.inputs()
    found = {path: (target, *existing(inputs.real_path(path))) for path, (target, _) in paths.items()}
    return {
        path: (target, Output(content, "", mode))
        for path, (target, content, mode) in found.items()
        if content is not None
    }


def _rendered_at(plan: Plan, now: Files, repository: Repository, commit: str) -> _Earlier:
    with scratch_checkout(repository, commit) as scratch:
        project = replace(plan.project, config_path=scratch.path / plan.project.config_in_repo, root=scratch.path)
        by_hand = _as_committed(_repinned(plan), project)
        if not project.config_path.exists():
            return _Earlier(by_hand, Lock(), project.config.diff)
        try:
            project = project_in(scratch.path, plan.project)
            earlier = make_plan(project, cache_folder=plan.project.folder, allow_pending=True)
        except BotError:
            # The change under review may be the very one that repairs it.
            lock = read_lock(project.lock_path)
            listed: Files = {path: now.get(path, (None, Output(b"", ""))) for path in lock.outputs}
            return _Earlier(by_hand | _as_committed(listed, project), lock, project.config.diff, renders=False)
        # A file that is only no longer listed for re-pinning has not gone.
        repinned = {
            p: file for p, file in _repinned(earlier).items() if p in now or not (plan.project.folder / p).exists()
        }
        return _Earlier(by_hand | repinned | earlier.files(), earlier.lock, project.config.diff)


def _strictest(old: DiffOptions, new: DiffOptions) -> DiffOptions:
    """A change to the options can neither unmask nor hide the rest of that change."""
    return DiffOptions(
        ignore=tuple(pattern for pattern in new.ignore if pattern in old.ignore),
        mask=old.mask + new.mask,
        unmask=tuple(pattern for pattern in new.unmask if pattern in old.unmask),
    )


def review_against(plan: Plan, repository: Repository, commit: str) -> tuple[Review, list[Change]]:
    after, changes = _repinned(plan) | plan.files(), []
    before = _rendered_at(plan, after, repository, commit)
    for path in sorted(before.files.keys() | after.keys()):
        (old_target, old), (target, new) = (side.get(path, (None, None)) for side in (before.files, after))
        mode_changes = bool(target and old and new and old.executable != new.executable)
        if mode_changes or not (old and new and old.content == new.content):
            change = Change(path=path, old=old.content if old else None, new=None, target=target or old_target)
            changes.append(
                replace(change, new=new.content, executable=new.executable, mode_changes=mode_changes)
                if new
                else change
            )
    config = replace(plan.project.config, diff=_strictest(before.options, plan.project.config.diff))
    shifted = replace(plan, project=replace(plan.project, config=config), changes=changes, old_lock=before.lock)
    causes = find_causes(shifted, repository, since=commit) if changes else []
    review = build_review(shifted, causes=causes, ledgers=ledger_reports(plan.project))
    if not before.renders:
        review.warnings.insert(0, [f"{commit[:8]} does not render, so its committed outputs stand in for it."])
    return review, changes
