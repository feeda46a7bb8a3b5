"""What the engine knows of a pack. A pack is the module `bot.<name>.pack`, imported only when a target uses it."""

from collections.abc import Collection, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

from msgspec import Struct

from bot.data.inputs import Inputs
from bot.paths import RepoPath
from bot.reference import Reference
from bot.render.output import Output
from bot.render.tree import PLAIN_ENGINE, Engine
from bot.text import Line


class Job(Struct, frozen=True, kw_only=True):
    """What a pack needs in order to build one target."""

    # The target's name.
    name: str
    inputs: Inputs
    pins: Mapping[str, Reference]
    # What earlier runs stored in the lock: key to a JSON value.
    records: Mapping[str, Any]
    # The names of the outputs that the lock lists.
    generated: Collection[str] = ()
    # Empty where a command runs with no config.
    config_name: str = ""
    # The config's folder in the user's working tree, where local caches are, even while a commit renders.
    cache_folder: Path
    # Whether the network may be used, and whether what only the network could give may be left out.
    fetch: bool = False
    allow_unresolved: bool = False
    engine: Engine = PLAIN_ENGINE


class Built(Struct, frozen=True):
    """What one target gives."""

    # Paths are relative to the target's `output`.
    outputs: dict[str, Output]
    # The records that the lock must keep.
    records: dict[str, Any] = {}
    # What was left out under `allow_unresolved`.
    unresolved: tuple[str, ...] = ()


class PackReview(Struct, frozen=True, kw_only=True):
    """What a change means for one target, in its pack's own terms."""

    note_before: str | None
    note_after: str | None
    # For "Needs a look".
    warnings: list[Line] = []
    # Short findings, the most important first.
    findings: list[Line] = []
    # Edges between step names, to be drawn when the chain of steps has changed.
    chain: list[tuple[str, str]] = []


class Pack(Protocol):
    def build(self, target: Any, job: Job) -> Built: ...

    def check(self, builds: Sequence[Any], outputs: Mapping[RepoPath, Output], job: Job) -> None:
        """Refuses what is wrong only as a whole. It gets all that the pack built, and the outputs of every target."""
        ...

    def review(self, name: str, before: Mapping[str, bytes], after: Mapping[str, bytes]) -> PackReview:
        """`before` and `after` hold all the target's outputs, by path relative to its `output`."""
        ...


def load_pack(name: str) -> Pack:
    return cast(Pack, import_module(f"bot.{name}.pack"))
