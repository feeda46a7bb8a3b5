"""A data file to its value, by its extension."""

import posixpath
from typing import Any

from bot.data.json_reader import read_json, read_json_lines
from bot.errors import BotError
from bot.yaml.reader import read_yaml

YAML_SUFFIXES = (".yaml", ".yml")
DOCUMENT_SUFFIXES = (*YAML_SUFFIXES, ".json")


def suffix_of(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def read_data(text: str, name: str, like: str | None = None) -> Any:
    """A YAML file of several documents is the list of them. `like` is a name whose extension counts instead."""
    match suffix_of(like or name):
        case ".yaml" | ".yml":
            documents = [document for document in read_yaml(text, name) if document is not None]
            return documents if len(documents) > 1 else next(iter(documents), None)
        case ".json":
            return read_json(text, name)
        case ".jsonl" | ".ndjson":
            return list(read_json_lines(text, name).values())
        case ".toml":
            from bot.data.toml_reader import read_toml

            return read_toml(text, name)
        case ".csv" | ".tsv":
            from bot.data.table_reader import read_table

            return read_table(text, name)
    raise BotError("unknown data format", name, hint="Name it .yaml, .yml, .json, .jsonl, .toml, .csv or .tsv.")
