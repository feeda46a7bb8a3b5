"""The patterns in `protected`, as they are matched against paths."""

from collections.abc import Callable, Iterable

from bot import globs
from bot.config.project import Project
from bot.paths import RepoPath, folded, joined


def protected_patterns(project: Project, places_of: Callable[[str], Iterable[str]]) -> list[str]:
    """Each is folded, and starts at the top of the repository. `places_of` tells where else a name points."""
    folder = RepoPath(globs.escaped(project.folder))
    patterns = []
    for pattern in project.config.protected:
        name = pattern.lstrip("/")
        patterns += [folded(joined(folder, name)), *places_of(name)]
    return patterns
