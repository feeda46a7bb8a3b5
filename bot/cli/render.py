import fcntl
from pathlib import Path

import click

from bot.cli.console import finish, json_option, report_failures, say
from bot.cli.project import config_option, open_project
from bot.config.project import Project
from bot.plan import shortcut
from bot.plan.model import Change, count_files, file_lists


def _render(
    project: Project, update: bool, images: tuple[str, ...], force: bool
) -> tuple[list[Change], dict[str, str]]:
    # Imported late, so that a run with nothing to do does not pay for Jinja.
    from bot.plan.build import make_plan
    from bot.plan.lock import read_lock
    from bot.plan.ownership import refuse_to_lose_work
    from bot.plan.write import write_plan

    resolved, failures = None, {}
    if update:
        from bot.images.resolve import images_named, resolve

        locked = read_lock(project.lock_path).images
        resolution = resolve(images_named(images, project.config.images, project.config_name), locked)
        resolved, failures = resolution.with_fallbacks(project.config.images, locked), resolution.failures
    plan = make_plan(project, resolved=resolved)
    if not force:
        refuse_to_lose_work(plan)
    write_plan(plan)
    shortcut.remember(plan)
    return plan.changes, failures


@click.command("render")
@click.option("--update", is_flag=True, help="First look up images, all or those named, and fetch missing case pins.")
@click.argument("images", nargs=-1, metavar="[IMAGE]...")
@click.option("--force", is_flag=True, help="Replace files that hold work that git does not have.")
@config_option
@json_option
def command(update: bool, images: tuple[str, ...], force: bool, config_path: Path | None) -> None:
    """Write the outputs, re-pin images, prune, and write the lock."""
    if images and not update:
        raise click.UsageError("Image names go with --update.")
    project = open_project(config_path)
    with project.config_path.open() as config:
        # Two renders of one config take turns.
        fcntl.flock(config, fcntl.LOCK_EX)
        is_done = not update and shortcut.is_up_to_date(project)
        changes, failures = ([], {}) if is_done else _render(project, update, images, force)
    say(f"Rendered: {count_files(changes)}." if changes else "Everything is up to date.")
    for change in changes:
        if change.foreign:
            say(f"{'Removed' if change.new is None else 'Replaced'} {change.path}, which held hand-written text.")
    report_failures(failures)
    finish({"status": "rendered" if changes else "clean", "files": file_lists(changes)}, 1 if failures else 0)
