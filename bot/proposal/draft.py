"""The commit that the base needs, made in a scratch checkout of it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from bot.config.project import Project
from bot.data.globs import is_within
from bot.errors import BotError
from bot.git.commits import TreeChange, commit_tree, staged_tree, tree_changes
from bot.git.repository import Repository
from bot.git.scratch import view_of
from bot.git.worktree import refuse_ignored, submodules
from bot.images.pins import Pin
from bot.images.resolve import resolve
from bot.ledger.report import ledger_reports
from bot.plan.build import make_plan
from bot.plan.lock import read_lock
from bot.plan.model import Change, Plan
from bot.plan.write import write_changes
from bot.proposal.branch import History, Proposal, trailers
from bot.proposal.carry import carried_changes, overtaken
from bot.review import markdown
from bot.review.build import build_review, image_moves
from bot.review.causes import find_causes
from bot.review.model import Review
from bot.text import listed


class Draft(NamedTuple):
    # Its changes include the carried files.
    plan: Plan
    review: Review
    failures: dict[str, str]
    # None where there is nothing to propose.
    proposal: Proposal | None


def _pins_still_good(
    proposal: Proposal | None, locked: Mapping[str, Pin], project: Project, repository: Repository
) -> dict[str, Pin]:
    """A proposal's pins, for images whose pin on the base is what it was then."""
    if proposal is None:
        return {}
    before, after = proposal.locks(repository, project)
    return {
        name: pin
        for name, image in project.config.images.items()
        if (pin := after.images.get(name))
        and before.images.get(name) == locked.get(name)
        and pin.reference.digest not in image.skip
    }


def _together(carried: list[Change], planned: list[Change]) -> list[Change]:
    """A carried file may be re-pinned as well."""
    changes = {change.path: change for change in carried}
    for change in planned:
        changes[change.path] = replace(changes[change.path], new=change.new) if change.path in changes else change
    return [change for _, change in sorted(changes.items())]


def _stage(plan: Plan, scratch: Repository, history: History) -> tuple[str, list[TreeChange]]:
    """Git itself makes the blobs, so that attributes and modes hold."""
    project, view = plan.project, view_of(history.repository, scratch)
    for submodule in submodules(scratch):
        if any(is_within(project.in_repo(change.path), submodule) for change in plan.changes):
            raise BotError("refusing to write inside a submodule", project.from_repo(submodule))
    refuse_ignored(scratch, [project.in_repo(change.path) for change in plan.changes if change.new is not None])
    paths = [project.in_repo(change.path) for change in sorted(plan.changes, key=lambda change: change.new is not None)]
    tree = staged_tree(view, paths)
    return tree, tree_changes(history.repository, history.base, tree)


def make_draft(
    project: Project,
    checkout: Project,
    scratch: Repository,
    history: History,
    carry_from: Proposal | None,
    pins_from: Callable[[], Proposal | None],
) -> Draft:
    """`project` is the config in `scratch`, a checkout of the base. `checkout` is the user's, which is only read."""
    repository, base = history.repository, history.base
    carried = carried_changes(project, checkout, repository, base, carry_from)
    write_changes(project.folder, carried, project.lock_path)
    locked = read_lock(project.lock_path).images
    resolution = resolve(project.config.images, locked)
    earlier = _pins_still_good(pins_from(), locked, project, repository) if resolution.failures else {}
    pins, names = resolution.with_fallbacks(project.config.images, earlier, locked), [change.path for change in carried]
    try:
        plan = make_plan(project, resolved=pins, cache_folder=checkout.folder)
        ledgers = ledger_reports(project, names)
    except BotError as error:
        if names:
            note = f"These were carried onto the base: {''.join(listed(names))}. `--fresh` drops those of earlier runs."
            error.hint = f"{error.hint}\n{note}".strip()
        raise
    rendered, plan = plan.changes, replace(plan, changes=_together(carried, plan.changes))
    causes = find_causes(plan, repository, base, carried=names, deepen=history.deepen) if plan.changes else []
    review = build_review(plan, causes=causes, failures=resolution.failures, ledgers=ledgers)
    if late := overtaken(carried, project, repository, base):
        warning = ["The base changed ", *listed(late), " after this run's checkout. This may undo that."]
        review = replace(review, warnings=[warning, *review.warnings])
    write_changes(project.folder, rendered, project.lock_path)
    tree, changes = _stage(plan, scratch, history) if plan.changes else ("", [])
    if not changes:
        return Draft(plan, review, resolution.failures, None)
    images = list(image_moves(plan.old_lock.images, plan.lock.images))
    message = markdown.write("commit.txt", title=project.title, review=review, images=images)
    commit = commit_tree(repository, tree, base, f"{message}\n\n{trailers(project, changes, base)}")
    return Draft(plan, review, resolution.failures, Proposal(commit, base, changes, base))
