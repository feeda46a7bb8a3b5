"""Data that notes which of its values a template reads."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TypeVar

Value = TypeVar("Value")


class Watched(Mapping[str, Value]):
    """Its keys are known. A value is found only when it is read."""

    def __init__(self, keys: Collection[str], find: Callable[[str], Value]) -> None:
        self._keys = keys
        self._find = find
        # In the order in which they were first read.
        self.read: dict[str, Value] = {}

    def __getitem__(self, key: str) -> Value:
        if key not in self._keys:
            raise KeyError(key)
        self.read[key] = self._find(key)
        return self.read[key]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._keys))

    def __len__(self) -> int:
        return len(self._keys)
