"""A file that maps names to images, as a build of several writes it."""

from collections.abc import Mapping
from typing import Any

from bot.data.formats import suffix_of
from bot.data.json_reader import read_json
from bot.errors import BotError
from bot.images.editing import EditableYaml, Unpinnable
from bot.yaml.reader import read_yaml


def read_map(text: str, file: str) -> dict[str, Any]:
    if suffix_of(file) == ".json":
        documents = [read_json(text, file)]
    else:
        documents = [document for document in read_yaml(text, file, str) if document]
    if len(documents) != 1 or not isinstance(documents[0], dict):
        hint = "Write one JSON or YAML mapping, or remove the image's `key`."
        raise BotError("not a map of names to images", file, 1, hint=hint)
    return documents[0]


def with_entries(content: bytes, file: str, entries: Mapping[str, str]) -> bytes | None:
    """The file with new values for some of its keys. None where they cannot be set in place."""
    try:
        editable = EditableYaml(content, file)
        fields = {key: field for document in editable.documents for key, field in editable.fields(document).items()}
        if not entries.keys() <= fields.keys():
            return None
        return editable.edited(editable.set_value(fields[key], value) for key, value in entries.items())
    except (BotError, Unpinnable):
        return None
