"""Writing one value as YAML or JSON, so that every reader gets that value back."""

import json
import math
import re
from functools import lru_cache
from json.encoder import encode_basestring
from typing import Any
from urllib.parse import quote

from bot.yaml.values import Blank, Spelled, Switch, Tagged, yaml_number

# Line breaks of any YAML version, and what YAML forbids. Spelled out, since str.isprintable varies by Python version.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]")
_BAD_PLAIN_START = re.compile(r"""[ ?:,\[\]{}#&*!|>'"%@`]|-(?: |$)|---|\.\.\.""")
_NOT_PLAIN_IN_FLOW = re.compile(r"[,\[\]{}:?]")
# What YAML 1.1, YAML 1.2 or Go's readers take for something other than a string.
OTHER_TYPE = re.compile(
    r"""|~|null|true|false|y|n|yes|no|on|off|=|<<
      | [-+]?\.(?:inf|nan)
      | [-+]?(?=[._]*[0-9]|\._*$|_+$)[0-9_,:]*+\.?[0-9_]*(?:e_*[-+]?[0-9_]+)?
      | [-+]?_*0_*[xob][-+]?[0-9a-f_]+
      | [0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[t\ ].*)?""",
    re.VERBOSE | re.IGNORECASE,
)
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_BAD_BLOCK_START = re.compile(r"\n*(?:[ \t]|\Z)")
_LINE_START = re.compile(r"\n(?=[^\n])")
# Readers give up on a longer key.
MAX_KEY_LENGTH = 1000


class Unplaceable(Exception):
    """A value that cannot stand where it was printed. The caller knows the template and line."""

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause)
        self.hint = hint


def is_printable(text: str) -> bool:
    """Tabs and line feeds count as printable."""
    return (text.isascii() and text.isprintable()) or _UNPRINTABLE.search(text) is None


def is_one_line(text: str) -> bool:
    return "\n" not in text and is_printable(text)


def _escape(match: re.Match[str]) -> str:
    if "\ud800" <= match[0] <= "\udfff":
        raise Unplaceable("this value holds half of a surrogate pair, which is not text")
    return f"\\u{ord(match[0]):04x}"


def double_quoted(text: str) -> str:
    """Valid in YAML and JSON alike."""
    if text.isascii() and text.isprintable():
        return encode_basestring(text)
    return _UNPRINTABLE.sub(_escape, encode_basestring(text))


@lru_cache(maxsize=1 << 14)
def yaml_string(text: str) -> str:
    """Text as a YAML scalar, with quotes only where it needs them."""
    breaks_out = ": " in text or " #" in text or "\n" in text or "\t" in text or text.endswith((" ", ":"))
    if breaks_out or _BAD_PLAIN_START.match(text) or OTHER_TYPE.fullmatch(text) or not is_printable(text):
        return double_quoted(text)
    return text


@lru_cache(maxsize=1 << 12)
def flow_string(text: str) -> str:
    """Text as a YAML scalar inside brackets or braces."""
    return double_quoted(text) if _NOT_PLAIN_IN_FLOW.search(text) else yaml_string(text)


def _tag(tag: str) -> str:
    if tag.startswith("!"):
        return "!" + quote(tag[1:], safe=":/")
    return f"!<{quote(tag, safe=':/,')}>"


def _tagged(node: Tagged, in_flow: bool) -> str:
    tag = _tag(node.tag)
    if type(node.value) is Blank:
        # A comma or bracket would become part of the tag.
        return f"{tag} " if in_flow else tag
    return f"{tag} {inline_yaml(node.value, in_flow=in_flow)}"


def inline_yaml(value: Any, *, in_flow: bool = False) -> str:
    """Any value on one line."""
    if type(value) is int:
        return str(value)
    if isinstance(value, str):
        if type(value) is Switch and value.is_boolean:
            return str(value)
        return flow_string(value) if in_flow else yaml_string(value)
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Spelled):
        return value.yaml_spelling
    if isinstance(value, int | float):
        return yaml_number(value)
    if isinstance(value, Tagged):
        return _tagged(value, in_flow)
    if isinstance(value, dict):
        pairs = [f"{yaml_key(key, in_flow=True)}: {inline_yaml(item, in_flow=True)}" for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    items = [inline_yaml(item, in_flow=True) for item in value]
    return "[" + ", ".join(items) + "]"


def yaml_key(key: Any, *, in_flow: bool = False) -> str:
    """A value as the key of a mapping. There `on` and `no` are always text."""
    if isinstance(key, dict | list):
        raise Unplaceable("a list or mapping cannot be a key")
    if type(key) is Switch:
        key = str(key)
    text = inline_yaml(key, in_flow=in_flow or isinstance(key, Tagged))
    if len(text) > MAX_KEY_LENGTH:
        raise Unplaceable(f"a key cannot be longer than {MAX_KEY_LENGTH} characters")
    return text


@lru_cache(maxsize=1 << 12)
def string_key(key: str) -> str:
    """`yaml_key` for ordinary text outside brackets. The same few keys come again and again."""
    return yaml_key(key)


def json_scalar(value: Any) -> str:
    if type(value) is Switch and value.is_boolean:
        return json.dumps(bool(value))
    if isinstance(value, str):
        return double_quoted(value)
    if isinstance(value, Tagged) or (isinstance(value, float) and not math.isfinite(value)):
        raise Unplaceable("JSON has no tags, no infinity and no NaN")
    if isinstance(value, Spelled) and _JSON_NUMBER.fullmatch(value.spelling):
        return value.spelling
    return json.dumps(value)


def indent_lines(text: str, width: int) -> str:
    """Indent the lines after the first. Empty lines stay empty."""
    if width <= 0 or "\n" not in text:
        return text
    if "\n\n" in text or text[-1] == "\n":
        return _LINE_START.sub("\n" + " " * width, text)
    return text.replace("\n", "\n" + " " * width)


def literal_block(text: str, indent: int) -> tuple[str, str] | None:
    """The header and the lines of a `|` scalar, where one can hold this text."""
    if not indent or _BAD_BLOCK_START.match(text) or not is_printable(text):
        return None
    if text.endswith("\n\n"):
        header = "|+"
    elif text.endswith("\n"):
        header = "|"
    else:
        header = "|-"
    lines = indent_lines("\n" + text.removesuffix("\n"), indent)
    return header, lines[1:] + "\n"
