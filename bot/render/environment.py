"""The sandboxed Jinja environment of one target."""

import operator
from collections.abc import Callable, Iterable
from types import BuiltinMethodType
from typing import Any

from jinja2 import BaseLoader, StrictUndefined
from jinja2.runtime import Context, Macro
from jinja2.sandbox import SandboxedEnvironment
from msgspec.structs import asdict

from bot.config.templates import JinjaOptions
from bot.images.reference import Reference
from bot.limits import MAX_OUTPUT_BYTES, too_much_output
from bot.render import parts
from bot.render.compiler import FileTag, PartsGenerator
from bot.render.filters import filters_for
from bot.render.layout_filters import joiner, safe
from bot.render.parts import Fragment, Literal, Part, Printed, flatten, skeleton_of

_DICT_READERS = frozenset({"items", "keys", "values", "get"})


def _difference(left: Any, right: Any) -> Any:
    """`a.keys() - b.keys()` is a set, whose order changes from run to run."""
    result = left - right
    return sorted(result, key=repr) if isinstance(result, set) else result


def _product(left: Any, right: Any) -> Any:
    for sequence, times in ((left, right), (right, left)):
        if isinstance(sequence, str | list) and isinstance(times, int) and len(sequence) * times > MAX_OUTPUT_BYTES:
            raise too_much_output()
    return operator.mul(left, right)


class _Undefined(StrictUndefined):
    __slots__ = ()

    @property
    def _undefined_message(self) -> str:
        if hasattr(str, str(self._undefined_name)) and isinstance(self._undefined_obj, int | float | Reference):
            return f"`{self._undefined_name}` needs text: write `(value | string).{self._undefined_name}`"
        if type(owner := self._undefined_obj) is not dict or self._undefined_hint:
            return super()._undefined_message
        from difflib import get_close_matches

        keys = {key.lower(): key for key in owner if isinstance(key, str)}
        close = get_close_matches(str(self._undefined_name).lower(), keys, 1, cutoff=0.8)
        return f"the data has no key `{self._undefined_name}` here" + "".join(f", but `{keys[key]}`" for key in close)


class Environment(SandboxedEnvironment):
    code_generator_class = PartsGenerator
    intercepted_binops = frozenset("-*")

    def __init__(self, loader: BaseLoader, options: JinjaOptions, add_file: Callable[..., None], escape: bool) -> None:
        super().__init__(
            loader=loader,
            undefined=_Undefined,
            extensions=[FileTag, "jinja2.ext.do", "jinja2.ext.loopcontrols"],
            auto_reload=False,
            cache_size=-1,
            optimized=False,
            **asdict(options),
        )
        # `lipsum` is random. `namespace()` still works when called, and leaves the name to Kubernetes data.
        del self.globals["lipsum"], self.globals["namespace"]
        self.filters = filters_for(self.filters, escape=escape)
        if escape:
            self.globals["joiner"] = joiner
        self.binop_table |= {"-": _difference, "*": _product}
        # What compiled templates call.
        self.texts: list[Part] = []
        self.add_file = add_file
        self.hole: Callable[[Any, str, int], object] = parts.hole if escape else _stock_print
        self.as_structure: Callable[[str], str] = safe if escape else str
        self.literal = Literal if escape else str
        self.joined: Callable[..., str] = parts.joined if escape else _stock_join
        self.concat = _fragment if escape else _stock_concat  # type: ignore[method-assign]

    def lookup(self, owner: Any, name: str) -> Any:
        """`owner.name`. In data that is a key, never a method of the same name."""
        if type(owner) is dict:
            return owner[name] if name in owner else self.undefined(obj=owner, name=name)
        return self.getattr(owner, name)

    def getitem(self, obj: Any, argument: Any) -> Any:
        is_key = type(obj) is dict and type(argument) is str
        return self.lookup(obj, argument) if is_key else super().getitem(obj, argument)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if type(obj) is dict and attribute in _DICT_READERS:
            return getattr(obj, attribute)
        return super().getattr(obj, attribute)

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        # Neither needs a context, and the sandbox checked a method when it was looked up.
        if type(__obj) is BuiltinMethodType or type(__obj) is Macro:
            kwargs.pop("_loop_vars", None)
            kwargs.pop("_block_vars", None)
            return __obj(*args, **kwargs)
        return super().call(__context, __obj, *args, **kwargs)


def _fragment(pieces: Iterable[Any]) -> str:
    return Fragment.of(flatten(pieces))


def _stock_print(value: Any, template: str, line: int) -> Part:
    return Printed(str(value), template, line)


def _stock_join(values: Iterable[Any]) -> str:
    return "".join(map(str, values))


def _stock_concat(pieces: Iterable[Any]) -> str:
    return skeleton_of(flatten(pieces))
