"""Which files git ignores, and by what rule."""

from collections.abc import Iterable

from bot.git.repository import Repository, nul_joined, nul_split
from bot.paths import RepoPath

_FIELDS_PER_PATH = 4


def ignore_rules(repository: Repository, paths: Iterable[RepoPath]) -> dict[RepoPath, str]:
    """For each path that a rule covers, tracked or not, that rule: such as "`*.log` in .gitignore:3"."""
    # Without `./`, git would read a leading colon as the start of a pathspec's magic.
    questions = nul_joined(f"./{path}" for path in paths)
    answers = repository.ask("check-ignore", "--verbose", "--no-index", "--stdin", "-z", stdin=questions)
    fields = nul_split(answers or "")
    rules = {}
    for start in range(0, len(fields), _FIELDS_PER_PATH):
        source, line, pattern, path = fields[start : start + _FIELDS_PER_PATH]
        if not pattern.startswith("!"):
            rules[RepoPath(path.removeprefix("./"))] = f"`{pattern}` in {source}:{line}"
    return rules
