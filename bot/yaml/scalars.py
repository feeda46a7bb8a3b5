"""Writing one value as YAML or JSON, so that every reader gets that value back."""

import json
import math
import re
from functools import lru_cache
from json.encoder import encode_basestring
from typing import Any

from bot.yaml.values import Spelled, Tagged

# Line breaks of any YAML version, and what YAML forbids. Spelled out, since str.isprintable varies by Python version.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]")
_BAD_PLAIN_START = re.compile(r"""[ ?:,\[\]{}#&*!|>'"%@`]|-(?: |$)|---|\.\.\.""")
_NOT_PLAIN_IN_FLOW = re.compile(r"[,\[\]{}:?]")
# What YAML 1.1, YAML 1.2 or Go's readers take for something other than a string.
OTHER_TYPE = re.compile(
    r"""|~|null|true|false|y|n|yes|no|on|off|=|<<
      | [-+]?\.(?:inf|nan)
      | [-+]?(?=[._]*[0-9]|\._*$|_+$)[0-9_,:]*\.?[0-9_]*(?:e_*[-+]?[0-9_]+)?
      | [-+]?_*0_*[xob][-+]?[0-9a-f_]+
      | [0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[t\ ].*)?""",
    re.VERBOSE | re.IGNORECASE,
)
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
# Readers give up on a longer key.
MAX_KEY_LENGTH = 1000


class Unplaceable(Exception):
    """A value that cannot stand where it was printed. The caller knows the template and line."""

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause)
        self.hint = hint


def is_printable(text: str) -> bool:
    """Tabs and line feeds count as printable."""
    return _UNPRINTABLE.search(text) is None


def _escape(match: re.Match[str]) -> str:
    if "\ud800" <= match[0] <= "\udfff":
        raise Unplaceable("this value holds half of a surrogate pair, which is not text")
    return f"\\u{ord(match[0]):04x}"


def double_quoted(text: str) -> str:
    """Valid in YAML and JSON alike."""
    return _UNPRINTABLE.sub(_escape, encode_basestring(text))


@lru_cache(maxsize=1 << 14)
def yaml_string(text: str) -> str:
    breaks_out = ": " in text or " #" in text or "\n" in text or "\t" in text or text.endswith((" ", ":"))
    if breaks_out or _BAD_PLAIN_START.match(text) or OTHER_TYPE.fullmatch(text) or not is_printable(text):
        return double_quoted(text)
    return text


@lru_cache(maxsize=1 << 12)
def flow_string(text: str) -> str:
    return double_quoted(text) if _NOT_PLAIN_IN_FLOW.search(text) else yaml_string(text)


def _float(number: float) -> str:
    if not math.isfinite(number):
        return str(number).replace("inf", ".inf").replace("nan", ".nan")
    # YAML 1.1 reads 1e-05 as text.
    text = float.__repr__(number)
    return text if "." in text else text.replace("e", ".0e")


def _tag(tag: str) -> str:
    from urllib.parse import quote

    return "!" + quote(tag[1:], safe=":/") if tag.startswith("!") else f"!<{quote(tag, safe=':/,')}>"


def inline_yaml(value: Any, *, in_flow: bool = False) -> str:
    """Any value on one line."""
    if isinstance(value, str):
        return flow_string(value) if in_flow else yaml_string(value)
    if value is None or isinstance(value, bool):
        return "null" if value is None else "true" if value else "false"
    if isinstance(value, int | Spelled):
        return str(value)
    if isinstance(value, float):
        return _float(value)
    if isinstance(value, Tagged):
        return f"{_tag(value.tag)} {inline_yaml(value.value, in_flow=in_flow)}"
    if isinstance(value, dict):
        pairs = (f"{yaml_key(key, in_flow=True)}: {inline_yaml(item, in_flow=True)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    return f"[{', '.join(inline_yaml(item, in_flow=True) for item in value)}]"


def yaml_key(key: Any, *, in_flow: bool = False) -> str:
    if isinstance(key, dict | list):
        raise Unplaceable("a list or mapping cannot be a key")
    if len(text := inline_yaml(key, in_flow=in_flow)) > MAX_KEY_LENGTH:
        raise Unplaceable(f"a key cannot be longer than {MAX_KEY_LENGTH} characters")
    return text


def json_scalar(value: Any) -> str:
    if isinstance(value, str):
        return double_quoted(value)
    if isinstance(value, Tagged) or (isinstance(value, float) and not math.isfinite(value)):
        raise Unplaceable("JSON has no tags, no infinity and no NaN")
    if isinstance(value, Spelled) and _JSON_NUMBER.fullmatch(value.spelling):
        return value.spelling
    return json.dumps(value)


_BAD_BLOCK_START = re.compile(r"\n*(?:[ \t]|\Z)")
_LINE_START = re.compile(r"\n(?=[^\n])")


def indent_lines(text: str, width: int) -> str:
    """Every line but the first, and but the empty ones."""
    if width <= 0 or "\n" not in text:
        return text
    if "\n\n" in text or text[-1] == "\n":
        return _LINE_START.sub("\n" + " " * width, text)
    return text.replace("\n", "\n" + " " * width)


def literal_block(text: str, indent: int) -> tuple[str, str] | None:
    """The header and the lines of a `|` scalar, where one can hold this text."""
    if not indent or _BAD_BLOCK_START.match(text) or not is_printable(text):
        return None
    header = "|+" if text.endswith("\n\n") else "|" if text.endswith("\n") else "|-"
    return header, indent_lines("\n" + text.removesuffix("\n"), indent)[1:] + "\n"
