from pathlib import Path

import click

from bot.cli.console import finish, json_option, say
from bot.cli.project import config_option, open_project
from bot.config.project import Project
from bot.config.scopes import applies_in, scopes
from bot.plan.lock import Lock, Slot, read_lock
from bot.plan.pins import merged_upstream
from bot.promotion.timeline import short_name


def _behind(project: Project, lock: Lock, slot: Slot) -> str | None:
    """The environment before this one, where that has another pin."""
    upstream = merged_upstream(project, lock, slot)
    if upstream and lock.pins[upstream].pin != lock.pins[slot].pin:
        return upstream.environment
    return None


def _cell(project: Project, lock: Lock, slot: Slot) -> str:
    if slot not in lock.pins:
        return "-"
    notes = []
    if _behind(project, lock, slot):
        notes.append("behind")
    if applies_in(project.config.images[slot.image].hold, slot.environment):
        notes.append("held")
    name = short_name(lock.pins[slot])
    return f"{name} ({', '.join(notes)})" if notes else name


@click.command("images")
@config_option
@json_option
def command(config_path: Path | None) -> None:
    """Show each image's pin in each environment, from the lock."""
    project = open_project(config_path)
    config = project.config
    lock = read_lock(project.tree, project.lock_path)
    columns = [scope for scope in scopes(config) if scope or lock.pins_in(None) or not config.environments]
    outside = "(outside)" if config.environments else "Pin"
    rows = [["Image", *(scope or outside for scope in columns)]]
    rows += [[image, *(_cell(project, lock, Slot(image, scope)) for scope in columns)] for image in config.images]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())
    slots = [Slot(image, scope) for image in config.images for scope in columns if Slot(image, scope) in lock.pins]
    listed = [
        {**slot._asdict(), "pin": lock.pins[slot].pin, "behind": _behind(project, lock, slot) is not None}
        for slot in slots
    ]
    finish({"status": "listed", "images": listed})
