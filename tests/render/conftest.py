import pytest

from bot.render import helper


@pytest.fixture
def may_help(monkeypatch):
    """A helper is forked whatever the cores, and whatever threads other tests have left."""
    monkeypatch.setattr(helper, "_can_help", lambda: True)
