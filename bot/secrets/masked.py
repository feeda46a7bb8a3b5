"""The stand-in for a secret in a document: it can be compared, but it is never printed."""

import re
from typing import Any

from msgspec import Struct

from bot.redact import MASK
from bot.yaml.values import Tagged


class Masked(Struct, frozen=True):
    """A scalar that is secret as a whole or in part."""

    real: Any
    # For a string that is secret in part, this has as many lines as `real`.
    shown: str = MASK
    # For a string that holds JSON or YAML: its documents, masked.
    inner: list[Any] | None = None


def real(scalar: Any) -> Any:
    """The value of a scalar, masked or not. It is for comparing only."""
    return scalar.real if type(scalar) is Masked else scalar


def is_hidden_whole(value: Any) -> bool:
    return type(value) is Masked and value.shown == MASK


def hide_lines(text: str) -> str:
    """A mask for each line, which keeps its indentation."""
    return re.sub(r"\S.*", MASK, text)


def shown(value: Any) -> Any:
    """A masked document as people may see it."""
    if type(value) is dict:
        return {shown(key): shown(item) for key, item in value.items()}
    if type(value) is list:
        return [shown(item) for item in value]
    if type(value) is Tagged:
        return Tagged(value.tag, shown(value.value))
    text = value.shown if type(value) is Masked else value
    if type(text) is str and not text.isascii():
        # JSON can hold half of a surrogate pair, which cannot be written.
        return text.encode(errors="backslashreplace").decode()
    return text
