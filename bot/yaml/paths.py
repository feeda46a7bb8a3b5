"""Paths inside a document, and the patterns of `diff.ignore`, `diff.mask` and `diff.unmask`."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from bot.yaml.scalars import inline_yaml


class Item(NamedTuple):
    """A step into a list: the item's name, or its position."""

    label: str


Path = tuple[Any, ...]


def label_of(value: Any) -> str:
    return value if isinstance(value, str) else inline_yaml(value)


def format_path(path: Path) -> str:
    """Such as `spec.containers[app].image`."""
    return "".join([f"[{step.label}]" if type(step) is Item else f".{label_of(step)}" for step in path]).removeprefix(
        "."
    )


def any_item(path: Path) -> Path:
    return tuple([Item("*") if type(step) is Item else step for step in path])


class Patterns:
    """A pattern covers a path and all below it. `*` is any text, and list items may be named or left out."""

    def __init__(self, patterns: Iterable[str]) -> None:
        bodies = [re.escape(self._dotted(pattern)).replace(r"\*", ".*") for pattern in patterns]
        self._regex = re.compile(rf"(?:{'|'.join(bodies)})(?:\.|\Z)", re.DOTALL) if bodies else None

    @staticmethod
    def _dotted(pattern: str) -> str:
        return re.sub(r"""\.?\[["']?(.*?)["']?\]""", r".\1", pattern.replace("[]", "")).removeprefix("$").lstrip(".")

    def __bool__(self) -> bool:
        return self._regex is not None

    def cover(self, path: Path) -> bool:
        if self._regex is None:
            return False
        # Every choice of naming or leaving out its list items. Past a few lists, only the two extremes.
        spellings = [""]
        for step in path:
            named = [f"{start}.{step.label if type(step) is Item else label_of(step)}" for start in spellings]
            spellings = spellings + named if type(step) is Item else named
            spellings = spellings if len(spellings) <= 32 else [spellings[0], spellings[-1]]
        return any(self._regex.match(spelling[1:]) for spelling in spellings)
