"""The log of `--verbose`: what a run read, decided and sent."""

import sys
import time
import traceback

from bot import actions
from bot.redact import redact
from bot.text import visible

# When the log was turned on, or None while it is off.
_started: float | None = None


def turn_on() -> None:
    global _started
    _started = time.monotonic()


def debug(text: str) -> None:
    """Log one step. `text` names files, refs and requests, and never holds a file's content."""
    if _started is not None:
        line = f"[{time.monotonic() - _started:6.2f}] {text}"
        print(actions.without_commands(visible(redact(line))), file=sys.stderr)


def debug_traceback(error: BaseException) -> None:
    """Log where an error and its causes were raised. Their messages are left out, since a library's may quote data."""
    cause: BaseException | None = error
    while cause is not None and _started is not None:
        frames = traceback.extract_tb(cause.__traceback__)
        # No source lines either: a frame may be a template's or a plugin's.
        places = [f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}' for frame in frames]
        debug("\n".join(["Traceback (most recent call last):", *places, type(cause).__name__]))
        cause = cause.__cause__ or cause.__context__
