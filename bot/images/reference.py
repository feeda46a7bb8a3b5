"""Image references, which live in `bot.reference`."""

from bot.reference import Reference, parse_reference

__all__ = ["Reference", "parse_reference"]
