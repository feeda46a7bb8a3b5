"""The options of `propose`."""

from typing import NamedTuple


class Options(NamedTuple):
    base: str | None = None
    environment: str | None = None
    dry_run: bool = False
    retry: bool = False
    fresh: bool = False
