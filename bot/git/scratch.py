"""Throwaway checkouts of a commit."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.git.repository import Repository, config_variables

# The user's settings that would make a checkout depend on the machine, or reach into their own working tree.
_NEUTRAL = {
    "core.autocrlf": "false",
    "core.fileMode": "true",
    "core.symlinks": "true",
    "core.fsmonitor": "false",
    "core.splitIndex": "false",
    "core.sparseCheckout": "false",
    "core.hooksPath": "/dev/null",
    "submodule.recurse": "false",
}


def view_of(source: Repository, scratch: Repository) -> Repository:
    """`source`, with the files and index of `scratch`: its filters apply, and new objects are its own."""
    location = {
        "GIT_DIR": source.git_folder,
        "GIT_WORK_TREE": str(scratch.path),
        "GIT_INDEX_FILE": str(scratch.path / ".git/index"),
    }
    return Repository(scratch.path, source.env | location | config_variables(_NEUTRAL.items(), source.env))


@contextmanager
def scratch_checkout(source: Repository, commit: str) -> Iterator[Repository]:
    """A separate repository that borrows the objects of `source`, but not its config, credentials, hooks or refs."""
    objects, shallow = source.run(
        "rev-parse", "--path-format=absolute", "--git-path", "objects", "--git-path", "shallow"
    ).splitlines()
    with tempfile.TemporaryDirectory(prefix="manifest-bot-", ignore_cleanup_errors=True) as folder:
        scratch = Repository(Path(folder).resolve())
        scratch.run("init", "--quiet", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
        (scratch.path / ".git/objects/info/alternates").write_text(f"{objects}\n")
        (scratch.path / ".git/HEAD").write_text(f"{commit}\n")
        if Path(shallow).exists():
            shutil.copy(shallow, scratch.path / ".git")
        view_of(source, scratch).run("read-tree", "--reset", "-u", commit)
        yield scratch
