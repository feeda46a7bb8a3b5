"""Checking a file that is copied from a template folder as it is."""

import re
from collections.abc import Mapping

from bot.config.templates import Format
from bot.data.formats import DOCUMENT_SUFFIXES, suffix_of
from bot.encoding import decode
from bot.errors import BotError
from bot.render.formats import declared_format, usual_format
from bot.render.parts import Part
from bot.render.placing import place

# The tags of Helm, Jinja, ERB, ytt, Terraform and envsubst. GitHub's `${{ }}` is part of sound YAML.
_OTHER_TEMPLATE = re.compile(r"(?<!\$)\{\{|\{%|<%|^ *#@|[$%]\{(?!\{)", re.MULTILINE)
# Looking for these first is many times quicker, on the large files that have none.
_TAG_STARTS = ("{{", "{%", "<%", "#@", "${", "%{")
# The comments and trailing commas that editors, TypeScript and dev containers allow.
_LOOSE_JSON = re.compile(r"(?:^|[\s,{\[])/[/*]|,\s*[}\]]")


def _is_for_another_reader(text: str, file_format: Format) -> bool:
    if file_format == "json" and _LOOSE_JSON.search(text):
        return True
    return any(start in text for start in _TAG_STARTS) and _OTHER_TEMPLATE.search(text) is not None


def check_copy(content: bytes, path: str, source: str, rules: Mapping[str, Format]) -> None:
    """Refuse broken YAML or JSON, unless it is plainly another tool's template or dialect."""
    declared = declared_format(path, rules)
    if declared == "text" or (declared is None and suffix_of(path) not in DOCUMENT_SUFFIXES):
        return
    text = decode(content, source)
    file_format = declared or usual_format(path, text)
    if declared is None and _is_for_another_reader(text, file_format):
        return
    try:
        place([Part(text, source, 1)], path, file_format)
    except BotError as error:
        error.hint = "Correct it, or list it as `text` under `formats` to copy it unchecked."
        raise
