"""A git command that keeps running, and answers one question after the other."""

import selectors
from contextlib import suppress
from functools import cached_property
from typing import Any

from bot.git.repository import GitError, Repository


class Dialogue:
    """One git process, started by the first question. An answer takes a hundredth of the time of a new process."""

    def __init__(self, repository: Repository, command: str, *options: str) -> None:
        self._repository = repository.with_env({"GIT_FLUSH": "1"})
        self._command = command
        self._options = options

    @cached_property
    def _git(self) -> Any:
        return self._repository.start(self._command, *self._options)

    def answer(self, question: bytes, field_count: int, field_end: bytes) -> list[bytes]:
        """The fields of git's answer, without their ends."""
        git = self._git
        # If git has stopped, its own message says why.
        with suppress(BrokenPipeError):
            git.stdin.write(question)
            git.stdin.flush()
        received = b""
        messages = b""
        while received.count(field_end) < field_count:
            # Git may warn at every question, and would wait for ever once that pipe is full.
            pipe = _first_readable(git.stdout, git.stderr)
            piece = pipe.read1()
            if not piece:
                raise self._failure(messages)
            if pipe is git.stdout:
                received += piece
            else:
                messages += piece
        return received.split(field_end)[:field_count]

    def _failure(self, messages: bytes) -> GitError:
        git = self._git
        # The next question may be one that a new git can answer.
        del self._git
        reason = messages + git.stderr.read()
        return GitError(self._command, git.proc.wait(), reason.decode(errors="replace"))


def _first_readable(*pipes: Any) -> Any:
    """Waits until one of these pipes has bytes, or has ended."""
    with selectors.DefaultSelector() as selector:
        for pipe in pipes:
            selector.register(pipe, selectors.EVENT_READ)
        ready, _ = selector.select()[0]
    return ready.fileobj
