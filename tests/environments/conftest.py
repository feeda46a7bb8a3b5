import pytest

from tests.support.fleet import fleet


@pytest.fixture
def cluster(repo, registry):
    """Two services at 1.0.0 in three environments. Staging waits two hours for a pin."""
    repo.write(fleet(registry, {"web": "", "api": ""})).bot("render", "--update")
    repo.commit(message="Start")
    return repo
