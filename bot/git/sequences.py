"""Git's diff, for two long sequences that are in no repository."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from git import Git

from bot.errors import ServiceError

# Spelled out, so that nobody's settings can change the result.
_DIFF = ("git", "diff", "--no-index", "--no-ext-diff", "--no-color", "--text", "-U0", "--diff-algorithm=myers")
_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIFF_OPTS": "", "GIT_DIR": os.devnull}
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
# With `--no-index`, 1 means that the files differ.
_WENT_WELL = (0, 1)


def _span(first: str, count: str) -> range:
    # A side with no lines is given by the line before it.
    start = int(first) if count == "0" else int(first) - 1
    return range(start, start + int(count or 1))


def differing_stretches(old: Sequence[str], new: Sequence[str]) -> list[tuple[range, range]]:
    """The positions in `old` that go and those in `new` that come, stretch by stretch."""
    # Git sees a number for each item, so that an item may hold line breaks, and no secret is written to disk.
    numbers: dict[str, int] = {}
    with tempfile.TemporaryDirectory(prefix="manifest-bot-") as folder:
        for name, items in (("old", old), ("new", new)):
            with Path(folder, name).open("w", encoding="ascii") as file:
                file.writelines(f"{numbers.setdefault(item, len(numbers))}\n" for item in items)
        status, patch, reason = Git(folder).execute(
            [*_DIFF, "--inter-hunk-context=0", "old", "new"],
            env=_NO_SETTINGS,
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=True,
        )
    if status not in _WENT_WELL or (status and not patch):
        raise ServiceError(f"git diff failed: {reason}")
    return [(_span(*hunk[:2]), _span(*hunk[2:])) for hunk in _HUNK.findall(str(patch))]
