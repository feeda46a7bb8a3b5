"""Files and strings to the documents in them."""

import re
from typing import Any

from bot.data.formats import DOCUMENT_SUFFIXES, read_data, suffix_of
from bot.data.json_reader import read_json
from bot.diff.text_masking import SECRET_KIND, may_hold_secrets
from bot.errors import BotError
from bot.yaml.reader import read_yaml
from bot.yaml.scalars import OTHER_TYPE
from bot.yaml.values import read_scalar

_LOOKS_STRUCTURED = re.compile(r"\A\s*[{\[]|^ *[^\s#][^\n]*:(?: |$)|^- ", re.MULTILINE)
_ANY_KIND = re.compile(r"""(?:^\s*|[{,]\s*)["']?kind["']?\s*:""", re.MULTILINE)
_TABLE_SUFFIXES, _PROSE_SUFFIXES = (".csv", ".tsv"), (".md", ".rst")


class Bare(str):
    """Unquoted text that some readers take for another type, such as a date. Quoting it is a change."""

    __slots__ = ()


def _resolve(text: str) -> Any:
    value = read_scalar(text)
    return Bare(value) if isinstance(value, str) and OTHER_TYPE.fullmatch(value) else value


def as_text(content: bytes | None) -> str | None:
    """None for a binary file."""
    if content and b"\0" in content:
        return None
    return (content or b"").decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")


def is_structured(path: str, text: str) -> bool:
    """Also any other file whose secrets only its structure can tell."""
    if suffix_of(path) in _TABLE_SUFFIXES:
        return may_hold_secrets(text)
    kind = SECRET_KIND if suffix_of(path) in _PROSE_SUFFIXES else _ANY_KIND
    return suffix_of(path) in DOCUMENT_SUFFIXES or kind.search(text) is not None


def parse(text: str, *, as_json: bool = False) -> list[Any] | None:
    """None where the text does not parse."""
    try:
        documents = [read_json(text, "")] if as_json and text.strip() else read_yaml(text, "", _resolve)
    except (BotError, UnicodeError):
        return None
    return [document for document in documents if document is not None]


def parse_file(path: str, text: str) -> list[Any] | None:
    if suffix_of(path) not in _TABLE_SUFFIXES:
        return parse(text, as_json=suffix_of(path) == ".json")
    try:
        return [read_data(text, path)] if text else []
    except BotError:
        return None


def embedded(text: str) -> Any:
    """The mapping or list that a string holds as JSON or as several lines of YAML, if it does."""
    if not _LOOKS_STRUCTURED.search(text):
        return None
    documents = parse(text, as_json=True) or (parse(text) if "\n" in text else None)
    if documents and all(isinstance(document, dict | list) for document in documents):
        return documents if len(documents) > 1 else documents[0]
    return None
