"""Putting a starter and its workflows into a repository."""

import os
from pathlib import Path

from bot import TEMPLATES
from bot.config.load import repository_root
from bot.config.project import CONFIG_NAME
from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.git.repository import Repository
from bot.plan.model import Change
from bot.plan.neighbours import find_configs
from bot.plan.write import write_changes
from bot.starters.workflows import workflows
from bot.text import listed

STARTERS = ("kubernetes", "plane")


def bundled_files(folder: str) -> dict[str, bytes]:
    own = Inputs(top := (TEMPLATES / folder).resolve(), top)
    return {name: own.read(name) for name in own.walk(".")}


def _default_branch(root: Path) -> str:
    if not (root / ".git").exists():
        return "main"
    repository = Repository(root)
    origins, current = (
        repository.ask("symbolic-ref", "--quiet", "--short", ref) for ref in ("refs/remotes/origin/HEAD", "HEAD")
    )
    usual = next(filter(repository.commit_of, ("origin/main", "origin/master", "main", "master")), None)
    return (origins or usual or current or "main").removeprefix("origin/")


def install(starter: str, config: Path, action: str) -> tuple[list[str], list[str]]:
    """The files written, by path from the config, and notes on those that were there already."""
    folder, files, notes = config.parent, {}, []
    if config.exists():
        notes.append(f"kept {config.name}, and wrote no starter")
    else:
        renamed = {CONFIG_NAME: config.name, "manifest-bot.lock": f"{config.stem}.lock"}
        files = {renamed.get(name, name): content for name, content in bundled_files(f"starters/{starter}").items()}
        if taken := [name for name in files if os.path.lexists(folder / name)]:
            hint = "Run `manifest-bot init` in a new folder, or write the config by hand."
            raise BotError(f"the starter would overwrite {''.join(listed(taken))}", hint=hint)
    folder.mkdir(parents=True, exist_ok=True)
    root = repository_root(folder)
    configs = sorted(path.relative_to(root).as_posix() for path in {config, *find_configs(root)})
    for path, content in workflows(root, configs, action, _default_branch(root)).items():
        if os.path.lexists(root / path):
            notes.append(f"kept {path}: see that its matrix lists {config.relative_to(root)}")
        else:
            files[os.path.relpath(root / path, folder)] = content
    write_changes(
        folder, [Change(path=name, old=None, new=content) for name, content in files.items()], folder / "init"
    )
    return sorted(files), notes
