"""Errors that name a key of the config, and its line."""

from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.yaml.nodes import line_of


def config_error(cause: str, path: list[str], inputs: Inputs, config_name: str | None, hint: str) -> BotError:
    """An error at a key of the config, for a fault that shows only once other files are read."""
    line = line_of(inputs.text(config_name), path) if config_name else None
    return BotError(f"{'.'.join(path)}: {cause}", config_name, line, hint=hint)
