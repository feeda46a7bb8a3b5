"""Jinja's text filters, made to keep structure and data apart. In force only where values are escaped."""

import re
from collections.abc import Callable
from functools import wraps
from itertools import chain, repeat
from typing import Any

from jinja2 import Environment, filters, pass_environment
from msgspec.structs import replace

from bot.render.parts import VALUE, Encoded, Fragment, Hole, Listed, Literal, Part, Printed, as_text, joined, parts_of
from bot.yaml.dump import plain
from bot.yaml.scalars import Unplaceable, indent_lines

# Between the items of a list, or between indented lines.
_STRUCTURAL_SEPARATOR = re.compile(r"""(["']), *\1|.*\n +(- )?|\n- """, re.DOTALL)
_COMMA = Literal(", ")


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
    if (type(value) is Encoded and chars is None) or (type(value) is Listed and value == value.strip(chars)):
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


def _with_strings_changed(value: Any, change: Callable[[str], str]) -> Any:
    if type(value) is Encoded:
        return Encoded.of(_with_strings_changed(value.value, change), value.write, value.mark)
    if type(value) is dict:
        return {_with_strings_changed(k, change): _with_strings_changed(item, change) for k, item in value.items()}
    if type(value) is list:
        return [_with_strings_changed(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def piecewise(text_filter: Callable[..., str]) -> Callable[..., str]:
    """Applies a text filter part by part, so that structure does not turn into one string, nor data into structure."""

    @wraps(text_filter)
    def apply(value: Any, *args: Any, **options: Any) -> str:
        def change(text: str) -> str:
            return text_filter(text, *args, **options)

        whole = change(string(value))
        if type(value) is Listed:
            items = _with_strings_changed(value.items, change)
            return (
                Listed.of(whole, items, value.separator) if value.separator.join(map(string, items)) == whole else whole
            )
        if type(value) is Encoded and (encoded := _with_strings_changed(value, change)) == whole:
            return encoded  # type: ignore[no-any-return]
        parts = parts_of(value) if isinstance(value, Fragment | Encoded) else []
        has_layout = any(type(part) is Hole and (part.indent or part.text != VALUE) for part in parts)
        if not has_layout and not (type(value) is Fragment and value.is_structure):
            return whole
        # Template text may change only into what the template itself spelled.
        is_spelled = all(type(new) is Literal for new in args[1:2]) and not {"new", "replacement"} & options.keys()
        changed = [
            replace(part, value=_with_strings_changed(part.value, change))
            if type(part) is Hole
            else replace(part, text=change(part.text) if is_spelled else part.text)
            for part in parts
        ]
        if (result := _made_from(value, changed)) != whole:
            raise Unplaceable("this filter would mix template text with data", "Apply it to the values instead.")
        return result

    return apply


def lower(value: Any) -> str:
    """`flag | lower` is the usual way to print a boolean."""
    return Encoded.of(value, as_text) if isinstance(value, bool) else _lower(value)


def _replace(text: str, old: Any, new: Any, count: int | None = None) -> str:
    return text.replace(string(old), string(new), -1 if count is None else count)


@pass_environment
def join(environment: Environment, values: Any, d: str = "", attribute: str | int | None = None) -> str:
    items = list(values if attribute is None else map(filters.make_attrgetter(environment, attribute), values))
    separator = safe(d) if type(d) is Literal and _STRUCTURAL_SEPARATOR.fullmatch(d) else d
    text = joined([piece for item in items for piece in (separator, item)][1:])
    return Listed.of(text, items, d) if type(text) is str and type(d) is Literal and d.strip() == "," else text


def format_text(text: Any, *args: Any, **options: Any) -> str:
    def printed(value: Any) -> Any:
        return value if isinstance(value, int | float) and not isinstance(value, bool) else string(value)

    return filters.do_format(text, *map(printed, args), **{name: printed(value) for name, value in options.items()})


def joiner(sep: str = _COMMA) -> Callable[[], str]:
    """A separator that the template spelled is template text."""
    separators = chain([safe("")], repeat(safe(sep) if type(sep) is Literal else sep))
    return lambda: next(separators)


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
