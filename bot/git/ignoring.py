"""Which files git ignores, and by what rule."""

import os
import re
from collections.abc import Iterable

from bot.git.dialogue import Dialogue
from bot.git.repository import Repository, quoted_lines
from bot.paths import RepoPath

# The answer for a path that a rule covers. The path comes last, and has no tab.
_RULE = re.compile(r"(?P<place>.+?:\d+):(?P<pattern>.*)\t")


class IgnoreRules:
    """The rules in the working tree of a repository. One git keeps running, since each target may have a question."""

    def __init__(self, repository: Repository) -> None:
        unquoted = repository.with_config([("core.quotePath", "false")])
        self._git = Dialogue(unquoted, "check-ignore", "--verbose", "--non-matching", "--no-index", "--stdin")

    def covering(self, paths: Iterable[RepoPath]) -> dict[RepoPath, str]:
        """For each path that a rule covers, tracked or not, that rule: such as "`*.log` in .gitignore:3"."""
        rules = {}
        for path in paths:
            rule = _RULE.match(self._answer(path))
            if rule and not rule["pattern"].startswith("!"):
                rules[path] = f"`{rule['pattern']}` in {rule['place']}"
        return rules

    def _answer(self, path: RepoPath) -> str:
        # Without `./`, git would read a leading colon as the start of a pathspec's magic.
        (line,) = self._git.answer(quoted_lines([f"./{path}"]))
        return os.fsdecode(line)
