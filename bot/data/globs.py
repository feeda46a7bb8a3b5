from bot.globs import covers, is_glob, matches
from bot.paths import is_within

__all__ = ["covers", "is_glob", "is_within", "matches"]
