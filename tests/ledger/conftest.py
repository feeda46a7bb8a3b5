import pytest

from tests.support.ledgers import EVIDENCE, LEDGERS, TODAY
from tests.support.project import CONFIG


@pytest.fixture
def awaiting(project):
    project.commit({"manifest-bot.yml": CONFIG + LEDGERS, **TODAY, **EVIDENCE})
    return project
