"""Files and strings to the documents in them, for comparing and masking. What does not parse is no error here."""

import re
from typing import Any

from bot.data.formats import TABLE_SUFFIXES, read_data, suffix_of
from bot.data.json_reader import read_json
from bot.errors import BotError
from bot.yaml.reader import read_yaml
from bot.yaml.scalars import OTHER_TYPE
from bot.yaml.values import read_scalar

_LOOKS_LIKE_JSON = re.compile(r"\s*[{\[]")
_LOOKS_LIKE_YAML = re.compile(r"\A\s*[{\[]|^ *[^\s#][^\n]*:(?: |$)|^- ", re.MULTILINE)


class Bare(str):
    """Unquoted text that some readers take for another type, such as a date. Quoting it is a change."""

    __slots__ = ()


def resolve(text: str) -> Any:
    """The value of an unquoted scalar."""
    value = read_scalar(text)
    if isinstance(value, str) and OTHER_TYPE.fullmatch(value):
        return Bare(value)
    return value


def file_text(content: bytes | None) -> str | None:
    """None for a binary file, and empty for one that does not exist."""
    if content is None:
        return ""
    if b"\0" in content:
        return None
    return content.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")


def parse(text: str, *, as_json: bool = False) -> list[Any] | None:
    """Every document, with None for an empty one. None where the text does not parse."""
    try:
        if as_json and text.strip():
            return [read_json(text, "")]
        return read_yaml(text, "", resolve)
    except (BotError, UnicodeError):
        return None


def parse_file(path: str, text: str) -> list[Any] | None:
    if suffix_of(path) not in TABLE_SUFFIXES:
        return parse(text, as_json=suffix_of(path) == ".json")
    try:
        return [read_data(text, path)] if text else []
    except BotError:
        return None


def embedded(text: str) -> list[Any] | None:
    """The documents of a string that holds mappings or lists, as JSON or as several lines of YAML."""
    documents = None
    if _LOOKS_LIKE_JSON.match(text):
        documents = parse(text, as_json=True)
    if documents is None and "\n" in text and _LOOKS_LIKE_YAML.search(text):
        documents = parse(text)
    if documents is None:
        return None
    kinds = {type(document) for document in documents if document is not None}
    return documents if kinds and kinds <= {dict, list} else None


def as_one_value(documents: list[Any]) -> Any:
    """The only document, or the list of several."""
    return documents[0] if len(documents) == 1 else documents


def is_list_of_resources(document: Any) -> bool:
    """Whether it is a `List`, a `RoleList` or the like, which stands for its items."""
    if type(document) is not dict or type(document.get("items")) is not list:
        return False
    kind = document.get("kind")
    return isinstance(kind, str) and kind.endswith("List") and all(type(item) is dict for item in document["items"])
