"""A progress bar for work that turns out to be long. Quiet unless standard error is a terminal."""

import sys
import time
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

import click

T = TypeVar("T")
_PATIENCE_SECONDS = 0.3


def progress(items: Collection[T], label: str) -> Iterable[T]:
    return _with_bar(items, label) if sys.stderr.isatty() else items


def _with_bar(items: Collection[T], label: str) -> Iterator[T]:
    deadline, remaining = time.monotonic() + _PATIENCE_SECONDS, iter(items)
    for done, item in enumerate(remaining, 1):
        yield item
        if time.monotonic() > deadline and done < len(items):
            with click.progressbar(remaining, length=len(items), label=label, file=sys.stderr) as bar:
                bar.update(done)
                yield from bar
