"""Temporary folders that last until the run ends."""

import atexit
import shutil
import tempfile
from pathlib import Path


def scratch_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="manifest-bot-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
