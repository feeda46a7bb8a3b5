"""Talking to the GitHub Actions runner: annotations, step outputs and the job summary."""

import json
import os
import re
import sys
from collections.abc import Mapping

from bot.redact import redact

# The runner drops the whole summary of a step that writes more.
SUMMARY_BYTES = 1024 * 1024
_CUT_NOTE = b"\n\nThe rest does not fit in a job summary.\n"
# The runner obeys `::name::` after leading white space, and `##[name]` anywhere in a line.
_COMMAND = re.compile(r"^(?:[^\S\n]|\x1b\[[\d;]*m)*:(?=:)|##(?=\[)", re.MULTILINE)
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def running() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def without_commands(text: str) -> str:
    """The text, with a backslash in whatever the runner would take for a command."""
    return _COMMAND.sub(lambda match: f"{match[0]}\\", text)


def annotate(level: str, message: str, file: str | None = None, line: int | None = None) -> None:
    """`file` is a path from the top of the repository."""
    if not running():
        return
    properties = []
    if file:
        properties.append(f"file={file.translate(_PROPERTY_ESCAPES)}")
    if line:
        properties.append(f"line={line}")
    properties.append("title=manifest-bot")
    print(f"::{level} {','.join(properties)}::{redact(message).translate(_MESSAGE_ESCAPES)}", file=sys.stderr)


def _encoded_line(text: str) -> bytes:
    return redact(f"{text}\n").encode(errors="replace")


def set_outputs(outputs: Mapping[str, object]) -> None:
    """Anything but one line of text is written as JSON, so that no value can add an output."""
    path = os.environ.get("GITHUB_OUTPUT")
    if not path:
        return
    with open(path, "ab") as file:
        for name, value in outputs.items():
            is_one_line = isinstance(value, str) and value.isprintable()
            text = value if is_one_line else json.dumps(value)
            file.write(_encoded_line(f"{name}={text}"))


def has_summary() -> bool:
    return bool(os.environ.get("GITHUB_STEP_SUMMARY"))


def add_summary(markdown: str) -> None:
    """Add to the step's summary as many whole lines as the runner still takes."""
    if not has_summary():
        return
    content = _encoded_line(markdown)
    with open(os.environ["GITHUB_STEP_SUMMARY"], "a+b") as file:
        file.seek(0)
        written = file.read()
        room = SUMMARY_BYTES - len(_CUT_NOTE) - len(written)
        if room < 0 or written.endswith(_CUT_NOTE):
            return
        if len(content) > room:
            whole_lines, _, _ = content[:room].rpartition(b"\n")
            content = whole_lines + _CUT_NOTE
        file.write(content)
