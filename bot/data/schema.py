"""Checking merged data against a JSON Schema, and finding the file that is at fault."""

import posixpath
from collections.abc import Sequence
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from bot.data.formats import DOCUMENT_SUFFIXES, read_data, suffix_of
from bot.data.inputs import Inputs
from bot.data.layers import Layer
from bot.errors import BotError
from bot.yaml.nodes import line_of


def _reach(layer: Layer, path: Sequence[Any]) -> int:
    """How many steps of the path a layer holds."""
    value = layer.content
    for depth, step in enumerate(path):
        if depth < len(layer.prefix):
            if layer.prefix[depth] != step:
                return depth - 1
            continue
        try:
            value = ({str(key): item for key, item in value.items()} if isinstance(value, dict) else value)[step]
        except (LookupError, TypeError):
            return depth
    return len(path)


def _with_text_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _with_text_keys(item) for key, item in value.items()}
    return [_with_text_keys(item) for item in value] if isinstance(value, list) else value


def _cause(error: ValidationError) -> str:
    """jsonschema's own messages quote the value, which could be a secret. These few quote only keys."""
    if error.validator in ("required", "additionalProperties", "unevaluatedProperties", "dependentRequired"):
        return error.message
    return f"the value does not meet `{error.validator}: {str(error.validator_value)[:200]}`"


def check_schema(data: Any, layers: Sequence[Layer], schema_name: str, inputs: Inputs) -> None:
    def retrieve(uri: str) -> Resource[Any]:
        name = posixpath.join(posixpath.dirname(schema_name), uri.removeprefix(base))
        return DRAFT202012.create_resource(read_data(inputs.text(name), name))

    schema = read_data(inputs.text(schema_name), schema_name)
    about = {key: str(schema[key]) for key in ("$id", "$schema") if key in schema} if isinstance(schema, dict) else {}
    base = "".join(about.get("$id", "").rpartition("/")[:2])
    validator = validator_for(about, Draft202012Validator)
    try:
        validator.check_schema(schema)
        error = best_match(validator(schema, registry=Registry(retrieve=retrieve)).iter_errors(_with_text_keys(data)))  # type: ignore[call-arg]
    except SchemaError as invalid:
        raise BotError(f"not a JSON Schema: {invalid.message}", schema_name) from None
    except RecursionError:
        raise BotError("the schema refers to itself with no end", schema_name) from None
    except Unresolvable as missing:
        hint = "A `$ref` names a part of the schema or a file beside it. Nothing is fetched."
        raise BotError(f"cannot resolve `{missing.ref}`", schema_name, hint=hint) from None
    if error is None:
        return
    path, hint = list(error.absolute_path), f"Correct the data, or the schema in {schema_name}."
    file, line = schema_name, None
    if layers:
        layer = max(reversed(layers), key=lambda layer: _reach(layer, path))
        file = layer.file
        if suffix_of(file) in DOCUMENT_SUFFIXES:
            line = line_of(inputs.text(file), path[len(layer.prefix) :])
    raise BotError(f"{error.json_path.removeprefix('$.')}: {_cause(error)}", file, line, hint=hint)
