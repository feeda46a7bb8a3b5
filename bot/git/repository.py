"""Running git through GitPython, with failures that a user can read."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from git import Git
from git.exc import GitCommandNotFound

from bot.errors import ServiceError
from bot.redact import redact

# A hook exports these. They would aim a command at the user's repository instead of the one that is meant.
for _name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"):
    os.environ.pop(_name, None)


class GitError(ServiceError):
    def __init__(self, command: str, status: int, reason: str) -> None:
        super().__init__(f"git {command} failed: {redact(reason.strip())}")
        self.status = status


class Repository:
    """A working tree or a bare repository. `env` is added to the environment of every command."""

    def __init__(self, path: Path, env: Mapping[str, str] | None = None) -> None:
        self.path = path
        self.env = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})}

    def run_bytes(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        variables = {**self.env, **(env or {})}
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            try:
                status, output, reason = Git(self.path).execute(  # type: ignore[call-overload]
                    ["git", *args],
                    istream=source,
                    env=variables,
                    with_extended_output=True,
                    with_exceptions=False,
                    stdout_as_string=False,
                    strip_newline_in_stdout=False,
                )
            except GitCommandNotFound:
                raise ServiceError("git cannot be run", hint="Install git and put it on PATH.") from None
        if status:
            command = next(arg for arg in args if not arg.startswith("-") and "=" not in arg)
            raise GitError(command, status, reason or output.decode(errors="replace"))
        return bytes(output)

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.run_bytes(*args, stdin=stdin, env=env).decode(errors="surrogateescape").removesuffix("\n")

    def ask(self, *args: str, stdin: bytes = b"") -> str | None:
        """Like `run`, for commands whose exit status 1 means "no"."""
        try:
            return self.run(*args, stdin=stdin)
        except GitError as error:
            if error.status == 1:
                return None
            raise

    def commit_of(self, ref: str) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
