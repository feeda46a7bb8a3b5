"""Following a line from one version of a file to another."""

from collections.abc import Sequence


def lines_in(content: bytes) -> list[str]:
    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def line_after(index: int, drift: Sequence[tuple[range, range]]) -> int | None:
    """The number that the line at an index has after some edits. None where no one line takes its place."""
    shift = 0
    for gone, come in drift:
        if index in gone and len(gone) != len(come):
            return None
        if gone.stop <= index:
            shift = come.stop - gone.stop
    return index + shift + 1
