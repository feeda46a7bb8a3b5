"""What the other configs of a repository own."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bot.config.project import CONFIG_NAME, Project
from bot.data.inputs import Inputs, is_tooling
from bot.errors import BotError
from bot.plan.lock import read_lock
from bot.render.output import HEADER
from bot.yaml.reader import read_yaml


def find_configs(root: Path) -> Iterator[Path]:
    """Each manifest-bot.yml, and each config of another name that has a lock."""
    for folder, folders, files in os.walk(root):
        is_repository = ".git" in folders or ".git" in files or ("HEAD" in files and "objects" in folders)
        if folder != str(root) and (is_repository or is_tooling(folder)):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name != ".git")
        if CONFIG_NAME in files:
            yield Path(folder, CONFIG_NAME)
        for stem in (name.removesuffix(".lock") for name in files if name.endswith(".lock")):
            for config in {f"{stem}.yml", f"{stem}.yaml"}.intersection(files) - {CONFIG_NAME}:
                if Path(folder, f"{stem}.lock").read_bytes().startswith(HEADER.strip().encode()):
                    yield Path(folder, config)


def _ledgers(text: str, name: str) -> Iterator[str]:
    """Read loosely, so that a mistake elsewhere in another team's config does not stop this one."""
    for document in read_yaml(text, name) if "ledgers" in text else ():
        with suppress(AttributeError, LookupError, TypeError):
            yield from (str(ledger["path"]) for ledger in document["ledgers"].values() if ledger and "path" in ledger)


def neighbours_files(project: Project) -> Iterator[tuple[str, str]]:
    """Absolute paths, each with the reason why it is not this config's to write."""
    for config in find_configs(project.root):
        if config == project.config_path:
            continue
        name, lock = config.relative_to(project.root).as_posix(), config.with_suffix(".lock")
        yield str(config), "another config"
        yield str(lock), f"the lock of {name}"
        for ledger in _ledgers(Inputs(project.root, project.root).text(name), name):
            yield os.path.realpath(config.parent / ledger), f"a ledger of {name}"
        try:
            outputs = read_lock(lock).outputs
        except BotError as error:
            raise BotError(error.cause, str(lock.relative_to(project.root)), error.line, hint=error.hint) from None
        for output in outputs:
            yield posixpath.normpath(config.parent / output), f"an output of {name}"
