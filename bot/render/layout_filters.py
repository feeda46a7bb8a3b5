"""Jinja's text filters, made to keep structure and data apart. In force only where values are escaped."""

import re
from collections.abc import Callable
from functools import wraps
from itertools import chain, repeat
from typing import Any

from jinja2 import Environment, filters, pass_environment
from msgspec.structs import replace

from bot.render.dump import plain
from bot.render.parts import VALUE, Encoded, Fragment, Hole, Listed, Part, Printed, as_text, joined, parts_of
from bot.render.scalars import Unplaceable, indent_lines

# Between the items of a list, or between indented lines.
_STRUCTURAL_SEPARATOR = re.compile(r"""(["']), *\1|,?\n +(- )?|\n- """)


def safe(value: Any) -> Fragment:
    has_parts = type(value) is Encoded or (type(value) is Fragment and not value.is_one_value)
    return Fragment.of(parts_of(value) if has_parts else [Printed(string(value))])


def _made_from(value: Any, parts: list[Part]) -> Fragment:
    fragment = Fragment.of(parts)
    fragment.is_one_value = value.is_one_value if type(value) is Fragment else type(value) is not Encoded
    return fragment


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
    return _made_from(value, parts)


def nindent(value: Any, width: int) -> str:
    return _made_from(value, [Printed("\n"), *parts_of(indent(value, width, first=True))])


def trim(value: Any, chars: str | None = None) -> str:
    """Around structure, only template text is trimmed: the data at its ends keeps its spaces."""
    if type(value) is Encoded and chars is None:
        return value
    if type(value) is not Fragment:
        return string(value).strip(chars)
    parts, is_value = list(value.parts), not value.is_structure
    for end, strip in ((0, str.lstrip), (-1, str.rstrip)):
        while parts:
            part = parts[end]
            if type(part) is Hole:
                if not (is_value and type(part.value) is str):
                    break
                part = replace(part, value=strip(part.value, chars))
            else:
                text = strip(part.text, chars)
                lines_cut = part.text.count("\n") - text.count("\n") if end == 0 and type(part) is Part else 0
                part = replace(part, text=text, line=part.line + lines_cut)
            # A value that is trimmed to nothing is still a value.
            if (part.value or len(parts) == 1) if type(part) is Hole else part.text:
                parts[end] = part
                break
            del parts[end]
    return _made_from(value, parts)


def piecewise(change: Callable[..., str]) -> Callable[..., str]:
    """Applies a text filter part by part, so that structure does not turn into one string, nor layout into data."""

    @wraps(change)
    def apply(value: Any, *args: Any, **options: Any) -> str:
        def changed(part: Part) -> Part:
            if type(part) is not Hole:
                return replace(part, text=change(part.text, *args, **options))
            if part.text != VALUE:
                text = indent_lines(change(part.value, *args, **options), part.indent)
                return Printed(text, part.template, part.line)
            return replace(part, value=change(part.value, *args, **options)) if isinstance(part.value, str) else part

        whole = change(string(value), *args, **options)
        parts = parts_of(value) if isinstance(value, Fragment | Encoded) else []
        has_layout = any(type(part) is Hole and (part.indent or part.text != VALUE) for part in parts)
        if not has_layout and not (type(value) is Fragment and value.is_structure):
            return whole
        if (result := _made_from(value, [changed(part) for part in parts])) != whole:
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
    items = list(values if attribute is None else map(filters.make_attrgetter(environment, attribute), values))
    separator = safe(d) if _STRUCTURAL_SEPARATOR.fullmatch(d := string(d)) else d
    pieces = [piece for item in items for piece in (separator, item)][1:]
    text = joined(pieces, literals=range(1, len(pieces), 2))
    return Listed.of(text, items) if type(text) is str and d.strip() == "," else text


def format_text(text: Any, *args: Any, **options: Any) -> str:
    def printed(value: Any) -> Any:
        return value if isinstance(value, int | float) and not isinstance(value, bool) else string(value)

    return filters.do_format(text, *map(printed, args), **{name: printed(value) for name, value in options.items()})


def joiner(sep: str = ", ") -> Callable[[], str]:
    """The separator is template text."""
    separators = chain([""], repeat(sep))
    return lambda: safe(next(separators))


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
    "format": format_text,
}
