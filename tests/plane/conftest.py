import shutil

import pytest

from tests.support.plane import PLAIN, make_inputs


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    return make_inputs(tmp_path_factory.mktemp("recorded"))


@pytest.fixture
def plane(repo, recorded):
    shutil.copytree(recorded, repo.path, dirs_exist_ok=True)
    return repo.write({"manifest-bot.yml": PLAIN, ".gitignore": "repos/"})
