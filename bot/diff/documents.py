"""Superseded by `bot.data.documents`."""

from bot.data.documents import as_text

__all__ = ["as_text"]
