"""Jinja's text filters, made to keep structure and data apart. In force only where values are escaped."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from jinja2 import Environment, filters, pass_environment
from msgspec.structs import replace

from bot.render.dump import plain
from bot.render.parts import VALUE, Encoded, Fragment, Hole, Part, Printed, as_text, joined, parts_of
from bot.render.scalars import Unplaceable, indent_lines


def safe(value: Any) -> Fragment:
    return Fragment.of(parts_of(value) if isinstance(value, Fragment | Encoded) else [Printed(string(value))])


def string(value: Any) -> str:
    return as_text(plain(value))


def indent(value: Any, width: int | str = 4, first: bool = False, blank: bool = False) -> str:
    """Indents template text now. A hole only notes the width: where it lands decides what that means."""
    if isinstance(width, str) and width.strip(" "):
        return filters.do_indent(string(value), width, first, blank)
    width = len(width) if isinstance(width, str) else width
    pad, source = " " * width, parts_of(value)
    parts: list[Part] = [Printed(pad)] if first else []
    for part, following in zip(source, [*source[1:], Part("\n")], strict=False):
        if type(part) is Hole:
            parts.append(Hole(part.text, part.template, part.line, part.value, part.indent + width))
        elif "\n" not in part.text:
            parts.append(part)
        elif blank:
            parts.append(replace(part, text=part.text.replace("\n", f"\n{pad}")))
        else:
            # The next part's first character says whether a line that starts at this part's end is empty.
            text = indent_lines(part.text + (following.text[:1] or " "), width)[:-1]
            parts.append(type(part)(text, part.template, part.line))
    return Fragment.of(parts)


def nindent(value: Any, width: int) -> str:
    return joined(["\n", indent(value, width, first=True)], literals=[0])


def trim(value: Any, chars: str | None = None) -> str:
    """Around structure, only template text is trimmed: the data at its ends keeps its spaces."""
    if type(value) is Encoded and chars is None:
        return value
    if type(value) is not Fragment:
        return string(value).strip(chars)
    parts = list(value.parts)
    for end, strip in ((0, str.lstrip), (-1, str.rstrip)):
        while parts and type(part := parts[end]) is not Hole:
            if text := strip(part.text, chars):
                lines_cut = part.text.count("\n") - text.count("\n") if end == 0 and type(part) is Part else 0
                parts[end] = replace(part, text=text, line=part.line + lines_cut)
                break
            del parts[end]
    trimmed = Fragment.of(parts)
    is_value = not value.is_structure and not any(type(part) is Hole and part.text != VALUE for part in parts)
    return value.strip(chars) if is_value and trimmed != value.strip(chars) else trimmed


def piecewise(change: Callable[..., str]) -> Callable[..., str]:
    """Applies a text filter to structure part by part, so that it does not turn into one string."""

    @wraps(change)
    def apply(value: Any, *args: Any, **options: Any) -> str:
        whole = change(string(value), *args, **options)
        if type(value) is not Fragment or not value.is_structure:
            return whole
        parts: list[Part] = []
        for part in value.parts:
            if type(part) is not Hole:
                parts.append(replace(part, text=change(part.text, *args, **options)))
            else:
                parts.append(
                    replace(part, value=change(part.value, *args, **options)) if type(part.value) is str else part
                )
        if (result := Fragment.of(parts)) != whole:
            raise Unplaceable("this filter would mix template text with data", "Apply it to the values instead.")
        return result

    return apply


def lower(value: Any) -> str:
    """`flag | lower` is the usual way to print a boolean."""
    return Encoded.of(as_text(value), value) if isinstance(value, bool) else _lower(value)


def _replace(text: str, old: Any, new: Any, count: int | None = None) -> str:
    return text.replace(string(old), string(new), -1 if count is None else count)


@pass_environment
def join(environment: Environment, values: Any, d: str = "", attribute: str | int | None = None) -> str:
    items = values if attribute is None else map(filters.make_attrgetter(environment, attribute), values)
    pieces = [piece for item in items for piece in (string(d), item)][1:]
    return joined(pieces, literals=range(1, len(pieces), 2))


_lower = piecewise(str.lower)

LAYOUT_FILTERS: dict[str, Callable[..., Any]] = {
    "safe": safe,
    "string": string,
    "indent": indent,
    "nindent": nindent,
    "trim": trim,
    "lower": lower,
    "upper": piecewise(str.upper),
    "replace": piecewise(_replace),
    "join": join,
}
