"""Git LFS pointers, which a checkout has in place of the files that it did not download."""

import re

from bot.errors import PathError
from bot.paths import RepoPath

POINTER_START = b"version https://git-lfs"
# Git LFS takes no longer file for a pointer.
MAX_POINTER_BYTES = 1024
ONLY_A_POINTER = "this file is under Git LFS, and only its pointer is here"
PULL_HINT = "Run `git lfs pull`. In a workflow, give the checkout `lfs: true`."
# The line breaks may have been escaped or indented.
_POINTER = rb"(?s)version https://git-lfs\S*?/spec/v1.{1,800}?oid sha256:[0-9a-f]{64}"


def holds_pointer(content: bytes) -> bool:
    return POINTER_START in content and re.search(_POINTER, content) is not None


def is_pointer(content: bytes) -> bool:
    return content.startswith(POINTER_START) and len(content) <= MAX_POINTER_BYTES and holds_pointer(content)


def not_downloaded(path: RepoPath) -> PathError:
    return PathError(ONLY_A_POINTER, path, hint=PULL_HINT)
