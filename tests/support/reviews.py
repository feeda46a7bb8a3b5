"""The review of a change between two sets of files, in this process."""

from pathlib import Path

import click

from bot.config.diff import DiffOptions
from bot.config.project import Project
from bot.config.schema import Config
from bot.plan.lock import Lock
from bot.plan.model import Change, Plan
from bot.render.output import Output
from bot.review.build import build_review
from bot.review.markdown import review_markdown, write
from bot.review.terminal import terminal


def review(before, after, **options):
    """Each side is a dict of path to text, or the text of one YAML file."""
    before, after = ({"a.yaml": side} if isinstance(side, str) else side for side in (before, after))
    before, after = ({path: text.encode() for path, text in side.items()} for side in (before, after))
    changes = [
        Change(path=path, old=before.get(path), new=after.get(path), target="t")
        for path in sorted(before | after)
        if before.get(path) != after.get(path)
    ]
    project = Project(Config(diff=DiffOptions(**options)), Path("/r/manifest-bot.yml"), Path("/r"))
    outputs = {"t": {path: Output(content, "") for path, content in after.items()}}
    plan = Plan(
        project=project, changes=changes, outputs=outputs, old_lock=Lock(), lock=Lock(), inputs=project.inputs()
    )
    return build_review(plan)


def rows(made):
    return [("".join(row.where), row.field, " / ".join(map("".join, row.change))) for row in made.rows]


def everything_written(made):
    return "\n".join(
        [click.unstyle(terminal(made)), review_markdown(made), write("commit.txt", title="", review=made, images=[])]
    )
