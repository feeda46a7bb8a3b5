"""A git command that keeps running, and answers one question after the other."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from bot.git.repository import GitError, Repository


class Dialogue:
    """Git starts with the first question. An answer takes a hundredth of the time of a new process."""

    def __init__(self, repository: Repository, command: str, *options: str) -> None:
        self._repository = repository.with_env({"GIT_FLUSH": "1"})
        self._command = command
        self._options = options

    @cached_property
    def _git(self) -> Any:
        return self._repository.start(self._command, *self._options)

    def answer(self, question: bytes, line_count: int = 1) -> list[bytes]:
        git = self._git
        # If git has stopped, its own message says why.
        with suppress(BrokenPipeError):
            git.stdin.write(question)
            git.stdin.flush()
        lines = [git.stdout.readline() for _ in range(line_count)]
        if all(lines):
            return lines
        # The next question may be one that a new git can answer.
        del self._git
        reason = git.stderr.read().decode(errors="replace")
        raise GitError(self._command, git.proc.wait(), reason)
