"""The review of a change between two sets of files, in this process."""

from pathlib import Path

import click

from bot.config.diff import DiffOptions
from bot.config.project import Project
from bot.config.schema import Config
from bot.plan.lock import Lock
from bot.plan.model import Change, Plan
from bot.plan.rendering import Rendering
from bot.render.output import Output
from bot.review.build import build_review
from bot.review.markdown import review_markdown, write
from bot.review.terminal import terminal
from bot.trees.working import WorkingTree


def review(before, after, **options):
    """Each side is a dict of path to text, or the text of one YAML file."""
    before, after = ({"a.yaml": side} if isinstance(side, str) else side for side in (before, after))
    before, after = ({path: text.encode() for path, text in side.items()} for side in (before, after))
    changes = [
        Change(path=path, old=before.get(path), new=after.get(path), target="t")
        for path in sorted(before | after)
        if before.get(path) != after.get(path)
    ]
    tree = WorkingTree(Path("/nonexistent"))
    project = Project(Config(diff=DiffOptions(**options)), "manifest-bot.yml", tree, tree.root)
    outputs = {"t": {path: Output(content, "") for path, content in after.items()}}
    rendering = Rendering(project, project.inputs(), [], {}, Lock(), Lock(), [])
    vars(rendering)["outputs"] = outputs
    return build_review(rendering, Plan(tree, tree, changes))


def rows(made):
    return [("".join(row.where), row.field, " / ".join(map("".join, row.change))) for row in made.rows]


def everything_written(made):
    return "\n".join(
        [click.unstyle(terminal(made)), review_markdown(made), write("commit.txt", title="", review=made, images=[])]
    )
