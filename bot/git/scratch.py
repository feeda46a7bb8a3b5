"""Throwaway checkouts of a commit."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.git.repository import Repository


@contextmanager
def scratch_checkout(source: Repository, commit: str) -> Iterator[Repository]:
    """A separate repository that borrows the objects of `source`, but not its config, credentials, hooks or refs."""
    object_format, objects, shallow = source.run(
        "rev-parse", "--show-object-format", "--path-format=absolute", "--git-path", "objects", "--git-path", "shallow"
    ).splitlines()
    with tempfile.TemporaryDirectory(prefix="manifest-bot-", ignore_cleanup_errors=True) as folder:
        scratch = Repository(Path(folder).resolve())
        scratch.run("init", "--quiet", "--template=", f"--object-format={object_format}")
        (scratch.path / ".git/objects/info/alternates").write_text(f"{objects}\n")
        if Path(shallow).exists():
            shutil.copy(shallow, scratch.path / ".git")
        scratch.run("-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", commit)
        yield scratch
