"""A forked process that works ahead on a second core.

Nothing waits for it or depends on it. Whoever finds that a result has not arrived does that work themselves, so
results and errors are the same on one core, and when the helper fails.
"""

import os
import pickle
import select
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, NoReturn, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
# The pace of some work is judged after this long, since its first items are slow.
_TRIAL_SECONDS = 0.015
# With less left to do, starting a helper takes about as long as it saves.
_SECONDS_WORTH_A_HELPER = 0.05


def _can_help() -> bool:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # A fork could inherit a lock that another thread holds.
    return (cores or 1) > 1 and threading.active_count() == 1


def _send(results: Iterable[Any], pipe: BinaryIO) -> NoReturn:
    """The helper's whole life. It ends quietly at the first error, and runs none of its parent's clean-up."""
    try:
        for result in results:
            pickle.dump(result, pipe)
            pipe.flush()
    finally:
        os._exit(0)


def _end(helper: int) -> None:
    # Where the bot was started with SIGCHLD ignored, a helper that has ended is already gone.
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(helper, signal.SIGKILL)
        os.waitpid(helper, 0)


class _Arrivals:
    """Each pass over it gives the results that have arrived since the last."""

    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe

    def _has_more(self) -> bool:
        readable, _, _ = select.select([self._pipe], [], [], 0)
        return bool(readable)

    def __iter__(self) -> Iterator[Any]:
        while self._has_more():
            try:
                yield pickle.load(self._pipe)
            except (EOFError, pickle.UnpicklingError):
                # The helper has ended, perhaps in the middle of a result.
                return


@contextmanager
def working_ahead(results: Iterable[Any]) -> Iterator[Iterable[Any]]:
    """Has a helper go through `results`, which must be lazy and touch no file. It ends with the block."""
    if not _can_help():
        yield ()
        return
    reading_end, writing_end = os.pipe()
    with open(reading_end, "rb") as reader, open(writing_end, "wb") as writer:
        try:
            helper = os.fork()
        except OSError:
            helper = None
        if helper == 0:
            reader.close()
            _send(results, writer)
        writer.close()
        try:
            yield _Arrivals(reader)
        finally:
            if helper:
                _end(helper)


def map_with_help(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map` for a function with no side effects. A helper works from the last item on, until the two meet."""
    last_first = reversed(range(len(items)))
    done: dict[int, Result] = {}
    with working_ahead((index, function(items[index])) for index in last_first) as arrivals:
        index = 0
        while index < len(items) and index not in done:
            yield function(items[index])
            index += 1
            done.update(arrivals)
    for remaining in range(index, len(items)):
        yield done.pop(remaining)


def map_with_help_if_slow(
    function: Callable[[Item], Result], items: Sequence[Item], sizes: Sequence[int]
) -> Iterator[Result]:
    """`map_with_help` for work whose pace is not known ahead. It begins alone. `sizes` say which items are large."""
    started = time.monotonic()
    total_size = sum(sizes)
    size_done = 0
    for index, item in enumerate(items):
        spent = time.monotonic() - started
        is_pace_known = spent > _TRIAL_SECONDS and size_done > 0
        can_be_shared = len(items) - index > 1
        if is_pace_known and can_be_shared:
            seconds_left = spent * (total_size - size_done) / size_done
            if seconds_left > _SECONDS_WORTH_A_HELPER:
                yield from map_with_help(function, items[index:])
                return
        yield function(item)
        size_done += sizes[index]
