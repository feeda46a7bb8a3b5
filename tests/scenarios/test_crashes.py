"""The bot fails or dies at each write in turn, and two run at once. The next run puts things right."""

import itertools

import pytest

from tests.support.project import BRANCH, services
from tests.support.traffic import is_write

CONFIG = "pull_request: {labels: [bot], reviewers: [owner]}\n"


def interrupted(world, step, how):
    """Whether the run got as far as this step."""
    steps = itertools.count()

    def is_the_step(request):
        return is_write(request) and next(steps) == step

    def fault(request):
        if not is_the_step(request):
            return None
        if how == "refused":
            return 400, {"message": "injected"}
        world.forge.answer(request)
        return 502, {"message": "injected"}

    if how == "killed":
        world.kill_the_bot(is_the_step)
    else:
        world.fault = fault
        world.propose(status=None)
        world.fault = None
    return next(steps) > step


class Creating:
    config = CONFIG + "gates: {fine: {run: 'true'}}"

    def arrange(self, world, replicas):
        if world.pulls():
            world.edit(state="closed")
        world.push(services(web=replicas))

    def check(self, world, replicas):
        pull = world.pull
        assert f"replicas: {replicas}\n" in world.read("out/web.yaml")
        assert f"replicas: {replicas}\n" in pull["body"]
        assert "**passed**" in pull["body"]
        assert {label["name"] for label in pull["labels"]} == {"bot"}
        assert {user["login"] for user in pull["requested_reviewers"]} == {"owner"}
        assert world.statuses()[-1] == "success"


class Superseding:
    config = ""

    def arrange(self, world, replicas):
        world.push(services(web=2, api=1))
        self.pull_number = world.propose(expect="created").json["pull_request"]["number"]
        world.push(services(web=1, api=1))

    def check(self, world, replicas):
        assert world.pulls() == []
        assert world.tip() is None
        assert len(world.comments(self.pull_number)) == 1


class Editing:
    config = ""

    def arrange(self, world, replicas):
        if world.pulls():
            world.edit(state="closed")
        world.push(services(web=replicas))
        world.propose(expect="created")
        self.tip = world.push({"fix.txt": "mine"}, BRANCH)

    def check(self, world, replicas):
        assert world.tip() == self.tip
        assert len(world.comments(world.pull["number"])) == 1
        assert len(world.issues()) == 1


@pytest.mark.parametrize(("job", "how"), [(Creating, "killed"), (Superseding, "answer lost"), (Editing, "refused")])
def test_the_next_run_heals(on_github, job, how):
    job = job()
    on_github.start(config=job.config)
    for step in itertools.count():
        job.arrange(on_github, step + 2)
        if not interrupted(on_github, step, how):
            break
        on_github.propose()
        job.check(on_github, step + 2)
    assert step >= 2


@pytest.mark.parametrize(
    ("world", "job"), [("on_gitea", Creating), ("on_github", Creating), ("on_github", Superseding)], indirect=["world"]
)
def test_two_bots_at_once_end_as_one_would(world, job):
    job = job()
    world.start(config=job.config)
    job.arrange(world, 2)

    world.run_two_bots()
    world.propose()

    job.check(world, 2)
