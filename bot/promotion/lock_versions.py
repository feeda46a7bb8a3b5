"""The pins in other versions of the lock, of which a history or the open pull requests have hundreds.

Two versions differ in few lines, so each line is parsed once, and versions share the scopes that they have in common.
"""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

from bot.config.scopes import Scope
from bot.data.shapes import ShapeError, convert
from bot.encoding import decode
from bot.errors import BotError
from bot.images.pins import Pin
from bot.yaml.reader import read_yaml

# For each scope that has any pin, its pins by image.
PinsByScope = Mapping[Scope, Mapping[str, Pin]]

_PIN_SECTION = re.compile(rb'\n(?:  (".*"):\s+)?images:((?:\s+".*": \{.*)*)')


@cache
def _pins_in_line(line: bytes) -> dict[str, Pin]:
    try:
        documents = read_yaml(decode(line, ""), "")
        return convert(documents[0], dict[str, Pin]) if documents else {}
    except (BotError, ShapeError):
        return {}


@lru_cache(maxsize=64)
def _pins_in_section(section: bytes) -> dict[str, Pin]:
    pins: dict[str, Pin] = {}
    for line in filter(None, section.splitlines()):
        pins |= _pins_in_line(line)
    return pins


def pins_by_scope(lock_text: bytes) -> PinsByScope:
    """The lock's outputs are not parsed, and a line that is no pin is passed over."""
    found = {}
    for quoted_name, section in _PIN_SECTION.findall(lock_text):
        scope = quoted_name.strip(b'"').decode(errors="replace") or None
        if pins := _pins_in_section(section):
            found[scope] = pins
    return found


def pin_at(pins: PinsByScope, image: str, scope: Scope) -> Pin | None:
    return pins[scope].get(image) if scope in pins else None
