"""A target's `data` list to the variables of its templates."""

import posixpath
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

from bot.data.formats import read_data
from bot.data.globs import is_glob
from bot.data.inputs import Inputs
from bot.errors import BotError


class Layer(NamedTuple):
    file: str
    # Where the file's content stands among the variables.
    prefix: tuple[str, ...]
    content: Any


def deep_merge(earlier: Any, later: Any) -> Any:
    """Mappings merge key by key. Anything else, a list included, is replaced."""
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    spellings = {key: str(key) for key in earlier if not isinstance(key, str)}
    if clash := [key for key in later if spellings.get(key, str(key)) != str(key)]:
        cause = f"the keys `{spellings[clash[0]]}` and `{clash[0]}` are one number, so one would replace the other"
        raise BotError(cause, hint="Put both in quotes.")
    return earlier | {key: deep_merge(earlier.get(key), value) for key, value in later.items()}


def _files(pattern: str, inputs: Inputs) -> list[str]:
    if not is_glob(pattern):
        return [pattern]
    # A typo would otherwise look like the removal of everything that those files made.
    if not (found := inputs.glob(pattern)):
        raise BotError("no data file matches", pattern, hint="Correct the glob, or remove it from `data`.")
    return sorted(found, key=posixpath.splitext)


def read_layers(entries: Iterable[str | Mapping[str, str]], inputs: Inputs) -> list[Layer]:
    layers = []
    for entry in entries:
        for name, pattern in [(None, entry)] if isinstance(entry, str) else entry.items():
            stems: dict[str, str] = {}
            for file in _files(pattern, inputs):
                content = read_data(inputs.text(file), file)
                prefix: tuple[str, ...] = (name,) if name else ()
                if name and is_glob(pattern):
                    stem = posixpath.splitext(posixpath.basename(file))[0]
                    if stems.setdefault(stem, file) != file:
                        raise BotError(f"`{name}.{stem}` is already {stems[stem]}", file, hint="Rename one of them.")
                    prefix = (name, stem)
                if not name and not isinstance(content, dict | None):
                    hint = f"Bind it to a name in `data`, such as `- rows: {pattern}`."
                    raise BotError("this file is not one mapping, so it has no keys to use as names", file, hint=hint)
                layers.append(Layer(file, prefix, content if name else content or {}))
    return layers


def merge_layers(layers: Iterable[Layer]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in layers:
        try:
            merged = deep_merge(merged, reduce(lambda value, key: {key: value}, reversed(layer.prefix), layer.content))
        except BotError as error:
            raise BotError(error.cause, layer.file, hint=error.hint) from None
    return merged
