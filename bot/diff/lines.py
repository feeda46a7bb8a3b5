"""The line diff of one file, with its secrets masked."""

import re
from collections.abc import Iterator

from msgspec import Struct

from bot.diff.compare import edits
from bot.diff.documents import as_text, is_structured, parse_file
from bot.diff.masking import Masker, shown
from bot.plan.model import Change
from bot.text import clipped
from bot.yaml.dump import to_yaml

_CONTEXT = 3
_MOST_LINES, _WIDEST_LINE = 150, 240


class LineDiff(Struct, frozen=True):
    path: str
    lines: list[str]
    note: str = ""


def _hunks(old: list[str], new: list[str], shown_old: list[str], shown_new: list[str]) -> Iterator[str]:
    stretches = edits(old, new)
    done = -1
    for index, (gone, come) in enumerate(stretches):
        start = max(gone.start - _CONTEXT, done, 0)
        if start > done:
            yield f"@@ line {come.start - (gone.start - start) + 1} @@"
        yield from (f" {line}" for line in shown_old[start : gone.start])
        yield from (f"-{shown_old[at]}" for at in gone)
        yield from (f"+{shown_new[at]}" for at in come)
        done = min(gone.stop + _CONTEXT, stretches[index + 1][0].start if index + 1 < len(stretches) else len(old))
        yield from (f" {line}" for line in shown_old[gone.stop : done])


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def line_diff(change: Change, masker: Masker) -> LineDiff:
    old, new, note = as_text(change.old), as_text(change.new), ""
    if old is None or new is None:
        return LineDiff(change.path, [], "binary")
    texts = visible = [old, new]
    if not (is_structured(change.path, old) or is_structured(change.path, new)):
        visible = [masker.text(text) for text in texts]
    elif masker.concerns(old) or masker.concerns(new):
        before = masker.count
        sides = [parse_file(change.path, text) for text in texts]
        if None in sides:
            return LineDiff(change.path, [], "not shown: it does not parse, and may hold secrets")
        masked = [[masker.document(document) for document in side or ()] for side in sides]
        if masker.count > before:
            # Written anew from the masked documents, so that no comment, anchor or odd layout can leak a value.
            texts = visible = [
                "\n---\n".join(to_yaml(shown(document)).rstrip("\n") for document in side) for side in masked
            ]
            note = "masked, and laid out anew"
        else:
            visible = [
                re.sub(r"(?:^| )#.*", lambda comment: masker.text(comment[0]), text, flags=re.M) for text in texts
            ]
    lines = list(_hunks(*map(_lines, (*texts, *visible))))
    kept = [clipped(masker.scrub(line), _WIDEST_LINE) for line in lines[:_MOST_LINES]]
    cut = [f"… {len(lines) - _MOST_LINES:,} more lines"] if len(lines) > _MOST_LINES else []
    return LineDiff(change.path, kept + cut, note)
