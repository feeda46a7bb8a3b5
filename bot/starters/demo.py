"""The scratch repository of `demo`."""

import tempfile
from pathlib import Path

from bot.config.load import load_project
from bot.config.project import CONFIG_NAME, Project
from bot.git.demo import commit_everything, new_repository
from bot.starters.install import bundled_files

_COMMITS = {
    "Scale the shop up and retire the mailer": "data/",
    "Publish a new proxy image": "images/",
    "Record the loop's verdict": "results/",
}


def prepare_demo() -> Project:
    """It is left in place, so that its ledger can be adopted."""
    repository = new_repository(Path(tempfile.mkdtemp(prefix="manifest-bot-demo-")).resolve())

    def commit(message: str, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            (repository.path / name).parent.mkdir(parents=True, exist_ok=True)
            (repository.path / name).write_bytes(content)
        commit_everything(repository, message)

    starter, later = bundled_files("starters/kubernetes"), bundled_files("demo")
    starter[CONFIG_NAME] += later["ledgers.yml"]
    commit("Start from the kubernetes starter", starter | {"policy/rules.json": later["policy/rules.json"]})
    for message, folder in _COMMITS.items():
        commit(message, {name: content for name, content in later.items() if name.startswith(folder)})
    return load_project(repository.path / CONFIG_NAME)
