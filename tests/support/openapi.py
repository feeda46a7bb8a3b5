"""Checking a request against GitHub's own description of its API."""

import json
import re
from functools import cache

from jsonschema import Draft4Validator

from tests.support.tools import tool


@cache
def _description():
    whole = json.loads(tool("openapi").read_bytes())
    paths = [(re.compile(re.sub(r"\{[^}]+\}", "[^/]+", path)), item) for path, item in whole["paths"].items()]
    return sorted(paths, key=lambda pair: pair[0].pattern.count("[")), whole["components"]


def _resolved(node):
    return _description()[1][node["$ref"].split("/")[2]][node["$ref"].split("/")[3]] if "$ref" in node else node


def violations(method, path, query, body):
    paths, components = _description()
    operation = next(
        (item[method.lower()] for regex, item in paths if regex.fullmatch(path) and method.lower() in item), None
    )
    if operation is None:
        yield "no such operation"
        return
    parameters = {p["name"]: _resolved(p["schema"]) for p in map(_resolved, operation.get("parameters", []))}
    for name, value in query.items():
        if name not in parameters or value not in parameters[name].get("enum", [value]):
            yield f"parameter {name}={value}"
    if body is not None:
        schema = _resolved(operation["requestBody"]["content"]["application/json"]["schema"])
        strict = {"additionalProperties": False} if "properties" in schema else {}
        yield from (
            e.message for e in Draft4Validator({**schema, **strict, "components": components}).iter_errors(body)
        )
