"""Running git through GitPython, with failures that a user can read."""

import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from git import Git
from git.exc import GitCommandNotFound

from bot.errors import BotError, ServiceError
from bot.redact import redact

# A hook exports these. They would aim a command at the user's repository instead of the one that is meant.
for _name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"):
    os.environ.pop(_name, None)


class GitError(ServiceError):
    def __init__(self, command: str, status: int, reason: str) -> None:
        super().__init__(f"git {command} failed: {redact(reason.strip())}")
        self.status = status


class RawCommit(NamedTuple):
    tree: str
    parents: list[str]
    message: str


class Repository:
    """A working tree or a bare repository. `env` is added to the environment of every command."""

    def __init__(self, path: Path, env: Mapping[str, str] | None = None) -> None:
        self.path = path
        self.env = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})}

    def run_bytes(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        variables = {**self.env, **(env or {})}
        with tempfile.TemporaryFile() if stdin else open(os.devnull, "r+b") as source:
            source.write(stdin)
            source.seek(0)
            try:
                status, output, reason = Git(self.path).execute(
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

    def file_at(self, commit: str, path: str) -> bytes | None:
        blob = self.ask("rev-parse", "--quiet", "--verify", f"{commit}:{path}")
        return self.run_bytes("cat-file", "blob", blob) if blob else None

    def read_commit(self, commit: str) -> RawCommit:
        """From the commit's own text, which names its parents even at the edge of a shallow history."""
        header, _, message = self.run("cat-file", "commit", commit).partition("\n\n")
        parents = re.findall(r"^parent (\w+)$", header, re.MULTILINE)
        return RawCommit(header.split()[1], parents, message)

    @cached_property
    def git_folder(self) -> str:
        return self.run("rev-parse", "--absolute-git-dir")

    def is_shallow(self) -> bool:
        return self.run("rev-parse", "--is-shallow-repository") == "true"

    def is_ancestor(self, commit: str, descendant: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", commit, descendant) is not None

    def head(self) -> str:
        if (commit := self.commit_of("HEAD")) is None:
            raise BotError("this repository has no commit yet", hint="Commit the config and its inputs first.")
        return commit


def repository_at(root: Path) -> Repository:
    if not (root / ".git").exists():
        raise BotError("this command needs a git repository", hint="Run `git init`, and commit.")
    return Repository(root)


def config_variables(settings: Iterable[tuple[str, str]], env: Mapping[str, str]) -> dict[str, str]:
    """Git config as environment variables, after those that `env` or this process already has."""
    count = int(env.get("GIT_CONFIG_COUNT") or os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables: dict[str, str] = {}
    for key, value in settings:
        variables |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    return variables | {"GIT_CONFIG_COUNT": str(count)}


def nul_split(output: str) -> list[str]:
    return output.split("\0")[:-1]


def nul_joined(items: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)
