"""Writing a whole value as block YAML or as JSON: no anchors, no folding, numbers as they were typed."""

from collections.abc import Iterable, Mapping
from typing import Any

from bot.yaml.scalars import (
    Unplaceable,
    double_quoted,
    inline_yaml,
    json_scalar,
    literal_block,
    string_key,
    yaml_key,
    yaml_string,
)
from bot.yaml.values import Blank, Spelled, Switch, Tagged

SCALAR_TYPES = frozenset({str, int, float, bool, type(None)})


def plain(value: Any) -> Any:
    """A copy made of dicts, lists and scalars only, so that a later change to the value does not show."""
    if type(value) is list:
        return [item if type(item) in SCALAR_TYPES else plain(item) for item in value]
    if type(value) is dict or isinstance(value, Mapping):
        copy = {}
        for key, item in value.items():
            plain_key = key if type(key) is str else plain(key)
            copy[plain_key] = item if type(item) in SCALAR_TYPES else plain(item)
        return copy
    if type(value) in SCALAR_TYPES or isinstance(value, Spelled | Switch | Blank):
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
    has_own_text = any("__str__" in vars(base) for base in type(value).__mro__[:-1])
    if has_own_text:
        return str(value)
    raise Unplaceable(f"a {type(value).__name__} cannot be printed", "Call it, or print one of its attributes.")


def _entries(mapping: dict[Any, Any], sort_keys: bool) -> Iterable[tuple[Any, Any]]:
    if sort_keys:
        return sorted(mapping.items(), key=lambda entry: str(entry[0]))
    return mapping.items()


def _several_lines(text: str, column: int) -> str:
    """Text with line breaks, as a block scalar where one can hold it."""
    # Blank lines after a `|+` block would become part of it.
    block = None if text.endswith("\n\n") else literal_block(text, column)
    if block is None:
        return double_quoted(text)
    header, lines = block
    return f"{header}\n{lines[:-1]}"


def to_yaml(value: Any, indent: int = 2, sort_keys: bool = False, *, blocks: bool = True) -> str:
    """A plain value as block YAML. The text ends in a line break only where a block scalar needs it."""
    lines: list[str] = []

    def write(lead: str, item: Any, column: int) -> None:
        """`lead` is what stands on the line so far: a key, or the dashes of lists."""
        kind = type(item)
        if kind is str:
            is_block = blocks and "\n" in item
            lines.append(lead + (_several_lines(item, column) if is_block else yaml_string(item)))
            return
        if not item or (kind is not dict and kind is not list):
            lines.append(lead + inline_yaml(item))
            return
        margin = " " * column
        if lead[-2:] == ": ":
            lines.append(lead[:-1])
            lead = margin
        if kind is list:
            for child in item:
                write(f"{lead}- ", child, column + 2)
                lead = margin
        else:
            for key, child in _entries(item, sort_keys):
                name = string_key(key) if type(key) is str else yaml_key(key)
                # Most values fit on their key's line, and a call of `write` for each would double the time.
                if type(child) is str and "\n" not in child:
                    lines.append(f"{lead}{name}: {yaml_string(child)}")
                elif type(child) is int:
                    lines.append(f"{lead}{name}: {child}")
                else:
                    write(f"{lead}{name}: ", child, column + indent)
                lead = margin

    write("", value, 0)
    last_header, _, last_block = lines[-1].partition("\n")
    if last_block and last_header.endswith("|"):
        lines.append("")
    return "\n".join(lines)


def _json_key(key: Any) -> str:
    if isinstance(key, str | Spelled):
        return double_quoted(str(key))
    return double_quoted(inline_yaml(key))


def to_json(
    value: Any, indent: int | None = None, sort_keys: bool = False, separators: tuple[str, str] = (", ", ": ")
) -> str:
    """A plain value as JSON. `separators` stand between items and after keys."""
    comma, colon = separators

    def write(item: Any, depth: int) -> str:
        if isinstance(item, dict):
            opening, closing = "{}"
            members = [_json_key(key) + colon + write(child, depth + 1) for key, child in _entries(item, sort_keys)]
        elif isinstance(item, list):
            opening, closing = "[]"
            members = [write(child, depth + 1) for child in item]
        else:
            return json_scalar(item)
        if indent is None or not members:
            return opening + comma.join(members) + closing
        outer = "\n" + " " * indent * depth
        inner = outer + " " * indent
        return opening + inner + f",{inner}".join(members) + outer + closing

    return write(value, 0)
