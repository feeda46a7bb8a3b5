"""Which files git ignores, and by what rule."""

import os
from collections.abc import Iterable

from bot.git.dialogue import Dialogue
from bot.git.repository import Repository, nul_joined
from bot.paths import RepoPath

_FIELDS_PER_PATH = 4


class IgnoreRules:
    """The rules in the working tree of a repository. One git keeps running, since each target may have a question."""

    def __init__(self, repository: Repository) -> None:
        self._git = Dialogue(repository, "check-ignore", "--verbose", "--non-matching", "--no-index", "--stdin", "-z")

    def covering(self, paths: Iterable[RepoPath]) -> dict[RepoPath, str]:
        """For each path that a rule covers, tracked or not, that rule: such as "`*.log` in .gitignore:3"."""
        rules = {}
        for path in paths:
            # Without `./`, git would read a leading colon as the start of a pathspec's magic.
            answer = self._git.answer(nul_joined([f"./{path}"]), _FIELDS_PER_PATH, b"\0")
            source, line, pattern, _ = map(os.fsdecode, answer)
            if pattern and not pattern.startswith("!"):
                rules[path] = f"`{pattern}` in {source}:{line}"
        return rules
