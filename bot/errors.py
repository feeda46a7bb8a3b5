"""Failures that a user can act on. The command line prints them with no traceback."""


class BotError(Exception):
    """Bad input, bad config or a refusal. `cause` never quotes a data value, which could be a secret."""

    exit_status = 2

    def __init__(self, cause: str, file: str | None = None, line: int | None = None, *, hint: str = "") -> None:
        super().__init__(cause)
        self.cause, self.file, self.line, self.hint = cause, file, line, hint

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        message = f"{place}: {self.cause}" if place else self.cause
        return f"{message}\n{self.hint}" if self.hint else message


class PathError(BotError):
    """An error whose `file` is a path from the top of the repository. Any other names it as the config does."""


class ServiceError(BotError):
    """The forge or git failed."""

    exit_status = 3


class UnresolvedError(BotError):
    """An image has no pin, and none could be looked up."""

    exit_status = 1


class RaceLost(ServiceError):
    """Someone else acted first, or it is unclear whether a write took effect. Looking again settles it."""
