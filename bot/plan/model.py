"""The plan: the one value that every command computes, and then writes, shows or commits."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from bot.config.project import Project
from bot.data.inputs import Inputs
from bot.render.output import Output
from bot.text import tally

if TYPE_CHECKING:
    from bot.plan.lock import Lock

Foreign = Literal["edited", "unlisted"]


class Change(Struct, frozen=True, kw_only=True):
    """One file that differs. `path` is relative to the config; None stands for a file that does not exist."""

    path: str
    old: bytes | None
    new: bytes | None
    kind: Literal["output", "repin", "lock", "carried"] = "output"
    executable: bool = False
    mode_changes: bool = False
    # The target that produces the file, or did.
    target: str | None = None
    # Set when `old` is not what the bot wrote: the lock lists other bytes, or does not list the file.
    foreign: Foreign | None = None


class Plan(Struct, frozen=True, kw_only=True):
    project: Project
    # Sorted by path.
    changes: list[Change]
    # Everything that renders, changed or not: target name to path (relative to the config) to file.
    outputs: Mapping[str, Mapping[str, Output]]
    old_lock: "Lock"
    lock: "Lock"
    inputs: Inputs
    # What only the network could give, such as a first pin. A plan that has any must not be written.
    pending: tuple[str, ...] = ()
    lock_content: bytes = b""

    def files(self) -> dict[str, tuple[str | None, Output]]:
        """Each output with its target."""
        return {path: (target, file) for target, files in self.outputs.items() for path, file in files.items()}


def file_lists(changes: list[Change]) -> dict[str, list[str]]:
    """The `files` key of `--json`."""
    return {
        "added": [change.path for change in changes if change.old is None],
        "changed": [change.path for change in changes if change.old is not None and change.new is not None],
        "removed": [change.path for change in changes if change.new is None],
    }


def count_files(changes: list[Change]) -> str:
    """Such as "2 files added, 1 changed"."""
    counts = [(len(paths), verb) for verb, paths in file_lists(changes).items()]
    return tally(counts, "file")
