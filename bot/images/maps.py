"""A file that maps names to images, as a build of several writes it."""

from collections.abc import Mapping
from typing import Any

from bot.data.formats import suffix_of
from bot.data.json_reader import read_json
from bot.encoding import decode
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
    """The file with these values set, and the keys that it lacks added. None where that cannot be done in place."""
    try:
        present = read_map(decode(content, file), file)
        editable = EditableYaml(content, file)
        mapping = next(filter(editable.fields, editable.documents), None)
        if mapping is None:
            return None
        fields = editable.fields(mapping)
        edits = []
        for key, value in entries.items():
            if key in fields:
                edits.append(editable.set_value(fields[key], value))
            elif key in present:
                # Its value is a list or a mapping.
                return None
            else:
                edits.append(editable.add_key(mapping, key, value))
        return editable.edited(edits)
    except (BotError, Unpinnable):
        return None
