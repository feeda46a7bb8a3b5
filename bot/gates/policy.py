"""What a change does to a config's safeguards: its gates, ledgers, protected files and auto-merge grants.

None of this need change an output, so a review of the outputs alone would not show it.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from bot import globs
from bot.config.project import Project
from bot.config.protected import protected_patterns
from bot.config.schema import Config, Gate
from bot.errors import BotError
from bot.gates.grants import grant_warnings
from bot.git.history import changed_between
from bot.git.repository import Repository, repository_at
from bot.git.worktree import uncommitted_paths
from bot.paths import RepoPath, folded, is_within
from bot.text import Code, Line, listed

_MOST_FILES = 10
_WORD_IN_COMMAND = re.compile(r"""[^\s'"`=;|&<>()]+""")


def _places(project: Project, name: str) -> set[str]:
    """Where a name in the config points, both as it is written and as symlinks lead."""
    places = {project.path_of(name)}
    # A name that leads out of the repository is refused, and no change is there.
    with suppress(BotError):
        places.add(project.inputs().path_of(name))
    return set(map(folded, places))


def _weakenings(before: Gate, after: Gate) -> list[str]:
    found = []
    if after.allow_inherited and not before.allow_inherited:
        found.append("a failure that the base has too no longer blocks")
    if before.before_push and not after.before_push:
        found.append("it no longer runs before the push")
    return found


def _gate_warnings(before: Config, after: Config) -> Iterator[Line]:
    """A command is never quoted, since it may hold a secret."""
    for name, earlier in before.gates.items():
        gate = after.gates.get(name)
        if gate is None:
            yield ["Gate ", Code(name), " is removed."]
            continue
        if weakenings := _weakenings(earlier, gate):
            yield ["Gate ", Code(name), f" is weakened: {', and '.join(weakenings)}."]
        if keys := [key for key in ("run", "timeout") if getattr(earlier, key) != getattr(gate, key)]:
            hint = [". ", Code("manifest-bot witness --against"), " shows whether it catches less."]
            yield ["Gate ", Code(name), " has another ", *listed(keys), *hint]


def _holds_config(name: str, project: Project) -> bool:
    """Such a folder, like `.`, would stand for every change."""
    return is_within(project.config_path, project.path_of(name))


def _named_by(gate: Gate, project: Project, changed: Collection[RepoPath]) -> list[RepoPath]:
    """The changed files that a gate's command names, such as its script or its folder of rules."""
    named: set[str] = set()
    for word in _WORD_IN_COMMAND.findall(gate.run):
        if not _holds_config(word, project):
            named |= _places(project, word)
    # What the gate checks is no part of the gate.
    outputs: set[str] = set()
    for instance in project.instances:
        if not _holds_config(instance.target.output, project):
            outputs |= _places(project, instance.target.output)
    found = []
    for path in changed:
        is_named = any(_is_at(path, place) for place in named)
        if is_named and not any(_is_at(path, place) for place in outputs):
            found.append(path)
    return found


def _is_at(path: str, place: str) -> bool:
    """Whether a path is this place, or lies below it. The place is folded."""
    return folded(path) == place or is_within(folded(path), place)


def _gate_file_warnings(before: Project, after: Project, changed: Collection[RepoPath]) -> Iterator[Line]:
    for name, gate in before.config.gates.items():
        if name in after.config.gates and (paths := _named_by(gate, before, changed)):
            yield ["Gate ", Code(name), " may have changed, since its command names ", *_files(paths, after)]


def _ledger_paths(project: Project) -> dict[str, str]:
    """The name of the ledger at each place."""
    names: dict[str, str] = {}
    for name, ledger in project.config.ledgers.items():
        names |= dict.fromkeys(_places(project, ledger.path), name)
    return names


def _ledger_warnings(before: Project, after: Project, changed: Collection[RepoPath]) -> Iterator[Line]:
    guarded = _ledger_paths(after)
    for name, ledger in before.config.ledgers.items():
        if _places(before, ledger.path).isdisjoint(guarded):
            yield [Code(ledger.path), " is no longer ledger ", Code(name), ", so the bot may write it."]
    by_either = _ledger_paths(before) | guarded
    for path in changed:
        # A symlink or a submodule on the way to a ledger changes it too.
        names = {name for place, name in by_either.items() if _is_at(place, folded(path))}
        for name in sorted(names):
            yield ["Ledger ", Code(name), " is edited: ", Code(after.name_of(path))]


def _protected_patterns(project: Project) -> set[str]:
    return set(protected_patterns(project, partial(_places, project)))


def _protected_warnings(before: Project, after: Project, changed: Collection[RepoPath]) -> Iterator[Line]:
    if dropped := [pattern for pattern in before.config.protected if pattern not in after.config.protected]:
        yield ["No longer in ", Code("protected"), ": ", *listed(dropped, _MOST_FILES)]
    patterns = sorted(_protected_patterns(before) | _protected_patterns(after))
    # The bot writes the lock whatever `protected` says.
    paths = [path for path in changed if path != after.lock_path and globs.covers(folded(path), patterns)]
    if paths:
        yield ["Edited, and ", Code("protected"), ": ", *_files(paths, after)]


def _files(paths: list[RepoPath], project: Project) -> Line:
    return listed([project.name_of(path) for path in paths], _MOST_FILES)


def changed_since(repository: Repository, commit: str) -> set[RepoPath]:
    """The paths at which the working tree may differ from a commit. `repository` may be a private copy."""
    checkout = repository_at(repository.path)
    return {*changed_between(repository, commit, checkout.head()), *uncommitted_paths(checkout)}


def policy_warnings(before: Project | None, after: Project, changed: Collection[RepoPath]) -> list[Line]:
    """Lines for "Needs a look". `before` is None where that side has no config, or none that can be read.

    `changed` holds every path that differs between the two sides, whether or not the bot reads it.
    """
    before = before or replace(after, config=Config())
    paths = sorted(changed)
    return [
        *_gate_warnings(before.config, after.config),
        *_gate_file_warnings(before, after, paths),
        *_ledger_warnings(before, after, paths),
        *_protected_warnings(before, after, paths),
        *grant_warnings(before.config, after.config),
    ]
