"""Parsing a data file once for all the targets that share it."""

import pickle
from functools import lru_cache
from typing import Any

from bot.data.formats import read_data


class _Parsed:
    """The value of one text. Templates and plugins can change data, so every reader gets a copy of its own."""

    def __init__(self, text: str, name: str) -> None:
        self._text = text
        self._name = name
        self._was_read = False
        self._frozen: bytes | None = None

    def fresh_value(self) -> Any:
        # Most files have one reader, which should not pay for a copy.
        if not self._was_read:
            self._was_read = True
            return read_data(self._text, self._name)
        if self._frozen is None:
            self._frozen = pickle.dumps(read_data(self._text, self._name))
        return pickle.loads(self._frozen)


_parsed = lru_cache(maxsize=1 << 12)(_Parsed)


def read_shared_data(text: str, name: str) -> Any:
    """The value that `read_data` gives."""
    return _parsed(text, name).fresh_value()
