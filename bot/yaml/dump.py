"""Writing a whole value as block YAML or as JSON: no anchors, no folding, numbers as they were typed."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from bot.yaml.scalars import (
    Unplaceable,
    double_quoted,
    inline_yaml,
    json_scalar,
    literal_block,
    yaml_key,
    yaml_string,
)
from bot.yaml.values import Spelled, Tagged

SCALAR_TYPES = frozenset({str, int, float, bool, type(None)})


def plain(value: Any) -> Any:
    """A copy made of dicts, lists and scalars only, so that a later change to the value does not show."""
    if type(value) is dict or isinstance(value, Mapping):
        return {
            key if type(key) is str else plain(key): item if type(item) in SCALAR_TYPES else plain(item)
            for key, item in value.items()
        }
    if type(value) is list:
        return [item if type(item) in SCALAR_TYPES else plain(item) for item in value]
    if type(value) in SCALAR_TYPES or isinstance(value, Spelled):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Tagged):
        return Tagged(value.tag, plain(value.value))
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=repr)
    # An undefined name is iterable too, and fails here.
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [plain(item) for item in value]
    if any("__str__" in vars(base) for base in type(value).__mro__[:-1]):
        return str(value)
    raise Unplaceable(f"a {type(value).__name__} cannot be printed", "Call it, or print one of its attributes.")


@lru_cache(maxsize=1 << 12)
def _string_key(key: str) -> str:
    return yaml_key(key)


def _entries(mapping: dict[Any, Any], sort_keys: bool) -> Iterable[tuple[Any, Any]]:
    return sorted(mapping.items(), key=lambda entry: str(entry[0])) if sort_keys else mapping.items()


def to_yaml(value: Any, indent: int = 2, sort_keys: bool = False, *, blocks: bool = True) -> str:
    """`value` is plain. The text ends in a line break only where a block scalar needs it."""
    lines: list[str] = []

    def write(lead: str, item: Any, column: int) -> None:
        """`lead` is what stands on the line so far: a key, or the dashes of lists."""
        kind = type(item)
        if kind is str and "\n" in item and blocks and not item.endswith("\n\n"):
            block = literal_block(item, column)
            lines.append(f"{lead}{block[0]}\n{block[1][:-1]}" if block else lead + double_quoted(item))
            return
        if not item or (kind is not dict and kind is not list):
            lines.append(lead + (yaml_string(item) if kind is str else inline_yaml(item)))
            return
        pad = " " * column
        if lead[-2:] == ": ":
            lines.append(lead[:-1])
            lead = pad
        if kind is list:
            for child in item:
                write(f"{lead}- ", child, column + 2)
                lead = pad
        else:
            for key, child in _entries(item, sort_keys):
                write(f"{lead}{_string_key(key) if type(key) is str else yaml_key(key)}: ", child, column + indent)
                lead = pad

    write("", value, 0)
    return "\n".join(lines) + ("\n" if "\n" in lines[-1] and lines[-1].partition("\n")[0].endswith("|") else "")


def to_json(value: Any, indent: int | None = None, sort_keys: bool = False, depth: int = 0) -> str:
    """`value` is plain."""
    if isinstance(value, dict):
        keys = {key: double_quoted(key if isinstance(key, str) else inline_yaml(key)) for key in value}
        items = [f"{keys[k]}: {to_json(v, indent, sort_keys, depth + 1)}" for k, v in _entries(value, sort_keys)]
    elif isinstance(value, list):
        items = [to_json(item, indent, sort_keys, depth + 1) for item in value]
    else:
        return json_scalar(value)
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    if indent is None or not items:
        return opening + ", ".join(items) + closing
    inner = "\n" + " " * indent * (depth + 1)
    return opening + inner + f",{inner}".join(items) + "\n" + " " * indent * depth + closing
