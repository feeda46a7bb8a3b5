"""The filters beyond Jinja's own, named as Ansible and Helm users know them."""

import base64
import hashlib
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from jinja2.filters import do_indent

from bot.data.formats import read_data
from bot.data.layers import deep_merge
from bot.errors import BotError
from bot.render.layout_filters import LAYOUT_FILTERS, piecewise, string
from bot.render.parts import BLOCK_LIST, BLOCK_MAPPING, VALUE, Encoded, Fragment, Printed, parts_of
from bot.render.placing import Placer
from bot.yaml import dump
from bot.yaml.dump import plain
from bot.yaml.scalars import Unplaceable

_MARKS: dict[type, str] = {dict: BLOCK_MAPPING, list: BLOCK_LIST}
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "off", "0", ""), False
)


def to_yaml(value: Any, indent: int = 2, sort_keys: bool = False, **_ansible_layout: Any) -> str:
    value = plain(value)
    mark = _MARKS.get(type(value), VALUE)
    return Encoded.of(value, partial(dump.to_yaml, indent=max(indent, 1), sort_keys=sort_keys), mark)


def to_nice_yaml(value: Any, indent: int = 4, **options: Any) -> str:
    """Ends in a line break, as Ansible's does."""
    text = to_yaml(value, indent, **options)
    return text if text.endswith("\n") else Fragment.of([*parts_of(text), Printed("\n")])


def to_json(value: Any, indent: int | None = None, sort_keys: bool = False) -> str:
    return Encoded.of(plain(value), partial(dump.to_json, indent=indent, sort_keys=sort_keys))


def _reader(name: str) -> Callable[[Any], Any]:
    def read(text: Any) -> Any:
        try:
            # Data inside a macro's text stays data here too.
            return read_data(Placer().place(text.parts, name) if type(text) is Fragment else string(text), name)
        except BotError as error:
            raise Unplaceable(f"the text given to this filter cannot be read: {error.cause}") from None

    return read


def regex_replace(
    text: Any, pattern: str, replacement: str = "", ignorecase: bool = False, multiline: bool = False, count: int = 0
) -> str:
    return re.sub(pattern, replacement, string(text), count=count, flags=re.I * ignorecase | re.M * multiline)


def to_bool(value: Any) -> bool:
    word = "" if value is None else string(value).strip().lower()
    if word not in _BOOLEANS:
        raise Unplaceable("`bool` takes true, false, yes, no, on, off, 1, 0 or nothing")
    return _BOOLEANS[word]


def combine(*mappings: Any, recursive: bool = False) -> dict[Any, Any]:
    combined: dict[Any, Any] = {}
    for argument in mappings:
        for mapping in argument if isinstance(argument, list) else [argument]:
            combined = deep_merge(combined, {**mapping}) if recursive else {**combined, **mapping}
    return combined


def _strict_number(kind: type, stock: Callable[..., Any]) -> Callable[..., Any]:
    """Jinja's `int` and `float` turn anything unreadable into zero. Here only a given default does."""

    def convert(value: Any, *args: Any, **options: Any) -> Any:
        if args or "default" in options:
            return stock(value, *args, **options)
        if (number := stock(value, None, **options)) is None:
            name = kind.__name__
            raise Unplaceable(f"`{name}` was given something that is not a number", f"Correct it, or use `{name}(0)`.")
        return number

    return convert


def filters_for(stock: dict[str, Any], *, escape: bool) -> dict[str, Any]:
    added = {
        "to_yaml": to_yaml,
        "to_nice_yaml": to_nice_yaml,
        "to_json": to_json,
        "to_nice_json": lambda value, indent=4, sort_keys=True: to_json(value, indent, sort_keys),
        "from_yaml": _reader("text.yaml"),
        "from_json": _reader("text.json"),
        "nindent": lambda value, width: "\n" + do_indent(str(value), width, first=True),
        "regex_replace": regex_replace,
        "b64encode": lambda value: base64.b64encode(string(value).encode()).decode(),
        "sha256": lambda value: hashlib.sha256(string(value).encode()).hexdigest(),
        "bool": to_bool,
        "combine": combine,
    }
    if escape:
        added |= LAYOUT_FILTERS | {
            "regex_replace": piecewise(regex_replace),
            "tojson": lambda value, indent=None: to_json(value, indent, sort_keys=True),
            "int": _strict_number(int, stock["int"]),
            "float": _strict_number(float, stock["float"]),
        }
    # The output is a function of the files alone.
    return {name: function for name, function in stock.items() if name != "random"} | added
