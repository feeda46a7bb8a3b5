"""The project that a command works on."""

from pathlib import Path

import click

from bot.cli.console import FOLDER
from bot.config.load import find_config, load_project, repository_root
from bot.config.project import Project
from bot.errors import BotError

config_option = click.option(
    "--config",
    "config_path",
    type=click.Path(path_type=Path),
    help="The config file. Default: manifest-bot.yml, here or in a folder above.",
)


def _refuse_sparse_checkout(project: Project) -> None:
    git_folder = project.root / ".git"
    # Starting git costs more than a small render, so only a checkout that may be sparse is asked.
    if git_folder.is_file() or (git_folder / "info/sparse-checkout").exists():
        from bot.git.repository import Repository

        if Repository(project.root).ask("config", "--type=bool", "core.sparseCheckout") == "true":
            hint = "Run `git sparse-checkout disable`."
            raise BotError("this is a sparse checkout, where missing inputs would look like removed ones", hint=hint)


def open_project(config_path: Path | None) -> Project:
    path = find_config(config_path)
    click.get_current_context().meta[FOLDER] = path.parent.relative_to(repository_root(path.parent))
    project = load_project(path)
    _refuse_sparse_checkout(project)
    return project
