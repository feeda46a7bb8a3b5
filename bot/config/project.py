"""A config and the place where it lives."""

import os
import posixpath
import re
from pathlib import Path

from msgspec import Struct

from bot.config.schema import Config
from bot.data.inputs import Inputs

CONFIG_NAME = "manifest-bot.yml"


def staging_folder(lock: Path) -> Path:
    """Where a run prepares its files. It exists only while one writes, or after one was killed."""
    return lock.with_name(f".{lock.name}.tmp")


class Project(Struct, frozen=True):
    config: Config
    config_path: Path
    # The top of the git working tree, or the config's folder where there is none.
    root: Path

    @property
    def folder(self) -> Path:
        return self.config_path.parent

    @property
    def config_name(self) -> str:
        return self.config_path.name

    @property
    def lock_name(self) -> str:
        return f"{self.config_path.stem}.lock"

    @property
    def lock_path(self) -> Path:
        return self.folder / self.lock_name

    @property
    def config_in_repo(self) -> str:
        return self.config_path.relative_to(self.root).as_posix()

    @property
    def in_git(self) -> bool:
        return (self.root / ".git").exists()

    @property
    def slug(self) -> str:
        """What sets this config's branch apart. Empty for the root config."""
        path = f"/{self.config_in_repo}".removesuffix(f"/{CONFIG_NAME}")
        return re.sub(r"[^a-z0-9]+", "-", re.sub(r"\.ya?ml$", "", path.lower())).strip("-")

    @property
    def branch(self) -> str:
        return self.config.pull_request.branch or "-".join(filter(None, ("manifest-bot/regenerate", self.slug)))

    @property
    def title(self) -> str:
        suffix = "" if self.config_in_repo == CONFIG_NAME else f" ({self.config_in_repo})"
        return self.config.pull_request.title or f"Regenerate manifests{suffix}"

    def in_repo(self, name: str) -> str:
        """A path relative to the config, as a path from the top of the repository."""
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.config_in_repo), name))

    def from_repo(self, path: str) -> str:
        return os.path.relpath(self.root / path, self.folder)

    def inputs(self) -> Inputs:
        return Inputs(self.folder, self.root)
