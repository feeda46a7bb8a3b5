"""Merging one file as git would."""

import tempfile
from pathlib import Path

from bot.git.objects import is_absent
from bot.git.repository import GitError, Repository


def merge_blobs(repository: Repository, ancestor: str, ours: str, theirs: str) -> bytes | None:
    """The text with the changes of both sides, or None where they conflict or a side lacks the file."""
    if any(map(is_absent, (ancestor, ours, theirs))):
        return None
    with tempfile.TemporaryDirectory(prefix="manifest-bot-") as folder:
        files = []
        for name, blob in (("ours", ours), ("ancestor", ancestor), ("theirs", theirs)):
            Path(folder, name).write_bytes(repository.read_object(blob))
            files.append(f"{folder}/{name}")
        try:
            return repository.run_bytes("merge-file", "--stdout", "--quiet", *files)
        except GitError:
            return None
