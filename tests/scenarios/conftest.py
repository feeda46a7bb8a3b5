import pytest

from tests.support.registry import FakeRegistry


@pytest.fixture(scope="session")
def _lasting_registry():
    with FakeRegistry() as server:
        yield server


@pytest.fixture
def registry(_lasting_registry):
    """Empty, and always on one port, so that `done_once` can copy a project that names it."""
    _lasting_registry.reset()
    return _lasting_registry
