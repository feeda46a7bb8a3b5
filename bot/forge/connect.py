"""The forge and the git remote of a checkout."""

from bot.forge.client import Forge
from bot.forge.settings import read_settings
from bot.git.remote import Remote, origin_url, with_token
from bot.git.repository import Repository


def connect(repository: Repository) -> tuple[Forge, Remote]:
    """Git gets the token only where `origin` is on the forge's own server."""
    url = origin_url(repository)
    settings = read_settings(url)
    return Forge(settings), Remote(with_token(repository, url, settings.token) if settings.serves(url) else repository)
