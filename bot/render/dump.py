"""Writing a whole value as block YAML or as JSON: no anchors, no folding, numbers as they were typed."""

from collections.abc import Iterable, Mapping
from typing import Any

from jinja2 import Undefined

from bot.data.values import Spelled, Tagged
from bot.render.scalars import Unplaceable, double_quoted, inline_yaml, json_scalar, literal_block, yaml_key

SCALAR_TYPES = frozenset({str, int, float, bool, type(None)})


def plain(value: Any) -> Any:
    """A copy made of dicts, lists and scalars only, so that a later change to the value does not show."""
    if type(value) in SCALAR_TYPES or isinstance(value, Spelled):
        return value
    if isinstance(value, dict | Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Undefined):
        return str(value)
    if isinstance(value, Tagged):
        return Tagged(value.tag, plain(value.value))
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [plain(item) for item in value]
    if any("__str__" in vars(base) for base in type(value).__mro__[:-1]):
        return str(value)
    raise Unplaceable(f"a {type(value).__name__} cannot be printed", "Call it, or print one of its attributes.")


def _entries(mapping: dict[Any, Any], sort_keys: bool) -> Iterable[tuple[Any, Any]]:
    return sorted(mapping.items(), key=lambda entry: str(entry[0])) if sort_keys else mapping.items()


def to_yaml(value: Any, indent: int = 2, sort_keys: bool = False, *, blocks: bool = True) -> str:
    """`value` is plain. The text ends in a line break only where a block scalar needs it."""
    lines: list[str] = []

    def write(lead: str, item: Any, column: int) -> None:
        """`lead` is what stands on the line so far: a key, or the dashes of lists."""
        if blocks and isinstance(item, str) and "\n" in item and not item.endswith("\n\n"):
            block = literal_block(item, column)
            lines.append(f"{lead}{block[0]}\n{block[1][:-1]}" if block else lead + double_quoted(item))
        elif not item or not isinstance(item, dict | list):
            lines.append(lead + inline_yaml(item))
        else:
            pad = " " * column
            if lead.endswith(": "):
                lines.append(lead[:-1])
                lead = pad
            for key, child in _entries(item, sort_keys) if isinstance(item, dict) else enumerate(item):
                if isinstance(item, dict):
                    write(f"{lead}{yaml_key(key)}: ", child, column + indent)
                else:
                    write(f"{lead}- ", child, column + 2)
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
