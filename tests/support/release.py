"""Release 0.1.0, from this checkout's history."""

import pytest

from tests.support.sandbox import Sandbox
from tests.support.tools import ROOT

RELEASE = "2d8fe3d"
PARTS = ("bot", "templates", "action.yml", ".github/action")


def unpack_release(path):
    folder = Sandbox(path)
    # CI runs as root in a checkout of another user's.
    git = ("git", "-c", f"safe.directory={ROOT}", "-C", ROOT)
    if folder.run(*git, "archive", f"--output={folder.path}/code.tar", RELEASE, *PARTS).returncode:
        pytest.skip(f"this checkout's history does not reach {RELEASE}")
    folder.run("tar", "--extract", "--file=code.tar", check=True)
    return folder.path
