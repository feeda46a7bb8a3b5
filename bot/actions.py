"""Talking to the GitHub Actions runner: annotations, step outputs and the job summary."""

import json
import os
import re
import sys
from collections.abc import Mapping

from bot.redact import redact

# The runner obeys `::name::` after leading white space, and `##[name]` anywhere in a line.
_COMMAND = re.compile(r"^(?:[^\S\n]|\x1b\[[\d;]*m)*:(?=:)|##(?=\[)", re.MULTILINE)


def running() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def without_commands(text: str) -> str:
    return _COMMAND.sub(lambda match: f"{match[0]}\\", text)


def annotate(level: str, message: str, file: str | None = None, line: int | None = None) -> None:
    """`file` is a path from the top of the repository."""
    if not running():
        return
    escapes = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
    property_escapes = escapes | {ord(":"): "%3A", ord(","): "%2C"}
    place = {"file": file, "line": line, "title": "manifest-bot"}
    properties = ",".join(f"{key}={str(value).translate(property_escapes)}" for key, value in place.items() if value)
    print(f"::{level} {properties}::{redact(message).translate(escapes)}", file=sys.stderr)


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write(redact(text))


def set_outputs(outputs: Mapping[str, object]) -> None:
    """Anything but one line of text is written as JSON, so that no value can add an output."""
    for name, value in outputs.items():
        text = value if isinstance(value, str) and value.isprintable() else json.dumps(value)
        _append("GITHUB_OUTPUT", f"{name}={text}\n")


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"{markdown}\n")
