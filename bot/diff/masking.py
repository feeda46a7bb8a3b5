"""Superseded by `bot.secrets.masker`."""

from bot.secrets.masker import Masker

__all__ = ["Masker"]
