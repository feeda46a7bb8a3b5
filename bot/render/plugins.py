"""A target's Python plugins, and the errors of any code that a render runs."""

import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import chdir, contextmanager, nullcontext, redirect_stdout
from functools import partial
from types import ModuleType
from typing import Any

import yaml
from jinja2 import TemplateNotFound, TemplateSyntaxError, UndefinedError
from msgspec import Struct

from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.limits import MAX_OUTPUT_BYTES
from bot.redact import MASK, is_secret_name
from bot.yaml.scalars import Unplaceable
from bot.yaml.values import SpelledFloat, SpelledInt, Switch


class Plugins(Struct):
    filters: dict[str, Any] = {}
    tests: dict[str, Any] = {}
    globals: dict[str, Any] = {}
    preparers: list[tuple[str, Callable[[dict[str, Any]], Any]]] = []

    def prepare(self, data: dict[str, Any]) -> dict[str, Any]:
        for name, prepare in self.preparers:
            if not isinstance(data := prepare(data), dict):
                raise BotError("`prepare` must return the data, as a dict", name)
        return data


def _teach_pyyaml() -> None:
    """So that a plugin's own `yaml.dump` takes values that were read as typed."""
    for dumper in (yaml.Dumper, yaml.SafeDumper, yaml.CDumper, yaml.CSafeDumper):
        for kind, ordinary in ((SpelledInt, int), (SpelledFloat, float), (Switch, str)):
            dumper.add_representer(kind, partial(_represent, ordinary))


def _represent(ordinary: type, dumper: Any, value: Any) -> Any:
    return dumper.represent_data(ordinary(value))


def load_plugins(names: Collection[str], inputs: Inputs) -> Plugins:
    plugins = Plugins()
    if names:
        _teach_pyyaml()
    for name in names:
        module = sys.modules[f"manifest-bot plugin {name}"] = ModuleType(f"manifest-bot plugin {name}")
        module.__file__ = str(inputs.on_disk(name))
        exec(compile(inputs.text(name), name, "exec"), vars(module))
        plugins.filters |= getattr(module, "FILTERS", {})
        plugins.tests |= getattr(module, "TESTS", {})
        plugins.globals |= getattr(module, "GLOBALS", {})
        if hasattr(module, "prepare"):
            plugins.preparers.append((name, module.prepare))
    return plugins


def _secrets(value: Any, is_secret: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _secrets(item, is_secret or is_secret_name(value.get("name") if key == "value" else key))
    elif isinstance(value, list):
        for item in value:
            yield from _secrets(item, is_secret)
    elif is_secret and len(str(value)) > 3:
        yield str(value)


def _describe(error: BaseException) -> str:
    if isinstance(error, TemplateNotFound):
        return f"no template is named `{error.name}`"
    if isinstance(error, MemoryError):
        return f"out of memory: the limit is {MAX_OUTPUT_BYTES // 1000**3} GB of output"
    text = str(error) if isinstance(error, UndefinedError | Unplaceable) else f"{type(error).__name__}: {error}"
    if type(error) is ValueError:
        # Python quotes the value that it could not convert.
        text = re.sub(r": '.*'$", "", text, flags=re.DOTALL)
    return text


def _without_secrets(text: str, data: Any) -> str:
    for secret in _secrets(data):
        text = text.replace(secret, MASK).replace(repr(secret)[1:-1], MASK)
    return text


@contextmanager
def running_user_code(inputs: Inputs, sources: Collection[str], data: Any) -> Iterator[None]:
    """Runs templates and plugins in the config's folder, and blames a failure on the last line of `sources`."""
    wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        # Only a plugin can tell the folder, and from a commit that takes a checkout.
        has_plugins = bool(sources)
        with chdir(inputs.on_disk()) if has_plugins else nullcontext(), redirect_stdout(sys.stderr):
            yield
    except (TemplateSyntaxError, SyntaxError) as error:
        cause = error.message if isinstance(error, TemplateSyntaxError) else error.msg
        hint = "A plugin can add it." if str(cause).startswith(("No filter", "No test")) else ""
        raise BotError(f"syntax error: {cause}", error.filename, error.lineno, hint=hint) from None
    except (Exception, SystemExit) as error:
        if isinstance(error, BotError) and error.file:
            raise BotError(_without_secrets(error.cause, data), error.file, error.line, hint=error.hint) from None
        file, line, trace = None, None, error.__traceback__
        while trace:
            if (name := trace.tb_frame.f_code.co_filename) in sources:
                template = trace.tb_frame.f_globals.get("__jinja_template__")
                file, line = name, template.get_corresponding_lineno(trace.tb_lineno) if template else trace.tb_lineno
            trace = trace.tb_next
        cause = _without_secrets(error.cause if isinstance(error, BotError) else _describe(error), data)
        hint = "Define it in the data, or use `| default(...)`." if isinstance(error, UndefinedError) else ""
        raise BotError(cause, file, line, hint=getattr(error, "hint", hint)) from None
    finally:
        sys.dont_write_bytecode = wrote_bytecode
