"""Markdown and commit messages, from the templates in templates/review. Whatever they print is escaped."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bot import TEMPLATES
from bot.review.escaping import Markdown, fenced, inline, plain
from bot.review.model import Review
from bot.text import Code, counted

BODY_LIMIT = 65_536
SUMMARY_LIMIT = 1_000_000
_MOST_ITEMS, _FEWEST_ROWS, _MOST_FILES = 256, 8, 50


@cache
def _environment(is_markdown: bool) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES / "review"),
        undefined=StrictUndefined,
        finalize=inline if is_markdown else lambda value: plain(value if isinstance(value, list) else [str(value)]),
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
    )
    environment.filters |= {
        "code": Code,
        "cell": lambda value: inline(value, in_table=True),
        "fenced": fenced,
        "counted": counted,
        "node": lambda name: re.sub(r"\W", "_", name, flags=re.ASCII),
    }
    return environment


def write(template: str, **values: Any) -> Markdown:
    """`template` is a name such as `edited.md` or `commit.txt`."""
    return Markdown(_environment(template.endswith(".md")).get_template(f"{template}.j2").render(values).strip())


def size(text: str) -> int:
    """In the units that count highest at any forge."""
    return len(text.encode("utf-16-le")) // 2


def fitted(template: str, room: int, **values: Any) -> Markdown:
    """A text whose lists are cut to `most` items each, as many as fit."""
    most = _MOST_ITEMS
    while size(text := write(template, most=most, most_rows=min(most, _FEWEST_ROWS), **values)) > room and most:
        most //= 2
    return text


def review_markdown(review: Review, limit: int = BODY_LIMIT, *, in_pull_request: bool = False) -> Markdown:
    """Cut from the bottom up: line diffs go first, a whole file at a time, then rows, then the tails of the lists."""
    values = {"review": review, "in_pull_request": in_pull_request}
    room = limit - size(write("line-diffs.md", diffs=[""], **values)) - 100
    scale = max(limit // BODY_LIMIT, 1)
    rows = _MOST_ITEMS * scale
    while size(text := write("review.md", most=_MOST_ITEMS, most_rows=rows, **values)) > room and rows > _FEWEST_ROWS:
        rows //= 2
    if size(text) > room:
        text = fitted("review.md", room, **values)
    room -= size(text)
    diffs: list[Markdown] = []
    for diff in review.line_diffs():
        room -= size(written := write("line-diff.md", diff=diff)) + 2
        if room < 0 or len(diffs) == _MOST_FILES * scale:
            break
        diffs.append(written)
    return Markdown(f"{text}\n\n{write('line-diffs.md', diffs=diffs, **values)}".strip())
