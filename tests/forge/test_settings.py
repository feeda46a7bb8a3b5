import pytest

from bot.errors import BotError
from bot.forge.settings import read_settings, with_name

ADDRESSES = [
    "https://github.com/acme/fleet",
    "https://github.com/acme/fleet.git",
    "https://github.com/acme/fleet.git/",
    "https://user:pass@git.example.test:3000/gitea/acme/fleet.git",
    "git@github.com:acme/fleet.git",
    "work-alias:acme/fleet",
    "ssh://git@ssh.github.com:443/acme/fleet.git",
]


@pytest.fixture(autouse=True)
def workflow_of_another_repository(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "token")
    monkeypatch.setenv("GITHUB_API_URL", "https://api.github.com")
    monkeypatch.setenv("GITHUB_REPOSITORY", "acme/app")


@pytest.mark.parametrize("origin", ADDRESSES)
def test_the_repository_is_the_one_that_origin_names(origin):
    assert read_settings(origin).repository == "acme/fleet"


@pytest.mark.parametrize("origin", ["/srv/git/fleet.git", "file:///srv/git/fleet.git", "https://example.test/fleet"])
def test_the_variable_serves_where_origin_names_no_repository_on_a_server(origin):
    assert read_settings(origin).repository == "acme/app"


@pytest.mark.parametrize("origin", ADDRESSES)
def test_a_new_name_changes_nothing_else_in_an_address(origin):
    assert with_name(origin, "new/name.js") == origin.replace("acme/fleet", "new/name.js")


@pytest.mark.parametrize(
    ("api_url", "server_url"),
    [
        ("", "https://github.com"),
        ("https://api.acme.ghe.com/", "https://acme.ghe.com"),
        ("https://api.example.test/api/v3", "https://api.example.test"),
        ("http://example.test:3000/gitea/api/v1", "http://example.test:3000/gitea"),
    ],
)
def test_the_server_follows_from_the_api(monkeypatch, api_url, server_url):
    monkeypatch.setenv("GITHUB_API_URL", api_url)

    assert read_settings("git@github.com:acme/fleet.git").server_url == server_url


@pytest.mark.parametrize("origin", ["https://example.test/acme/fleet", "https://github.com@example.test/acme/fleet"])
def test_another_server_needs_its_api_named(monkeypatch, origin):
    monkeypatch.delenv("GITHUB_API_URL")

    with pytest.raises(BotError, match="Set GITHUB_API_URL"):
        read_settings(origin)
