"""Data changes, image moves, runs of the bot and people's actions, in a seeded random order."""

import random

import pytest

from tests.support.world import BRANCH, pinned, services


class Machine:
    def __init__(self, world, rng):
        self.world, self.rng = world.start(), rng
        self.precious, self.seen = None, set()

    def change_data(self):
        self.world.push(services(web=self.rng.randint(1, 3), api=1))

    def move_image(self):
        self.world.push({"runner-image": pinned(self.rng.randint(1, 2))})

    def commit_elsewhere(self):
        self.world.push({"README.md": str(self.rng.random())})

    def push_to_the_branch(self):
        if self.world.pulls():
            self.precious = self.world.push({f"fix-{self.rng.random()}": "mine"}, BRANCH)

    def close(self):
        if self.world.pulls():
            self.world.edit(state="closed")
            self.precious = None

    def merge(self):
        if self.world.pulls() and self.world.merge(self.rng.choice(["merge", "squash"])):
            self.precious = None

    def run_the_bot(self):
        world = self.world
        self.seen.add(status := world.propose().json["status"])
        assert (status == "edited") == bool(self.precious) == bool(world.issues())
        assert len(world.pulls()) == (status in ("created", "updated", "unchanged", "edited"))
        if status == "edited":
            assert world.tip() == self.precious
        elif world.pulls():
            merged = world.switch("main")
            merged.git("merge", "--quiet", "--no-edit", f"origin/{BRANCH}")
            merged.bot("check")
        else:
            world.switch("main").bot("check", status=int(status == "declined") if status != "superseded" else None)
        world.propose()
        assert world.writes == []


@pytest.mark.parametrize("seed", [1, 2])
def test_invariants_hold(world, seed):
    machine = Machine(world, rng := random.Random(seed))
    moves = [machine.change_data] * 3 + [machine.move_image, machine.commit_elsewhere]
    moves += [machine.push_to_the_branch, machine.close, machine.merge, machine.merge]
    for _ in range(14):
        for move in rng.choices(moves, k=rng.randint(1, 2)):
            move()
        machine.run_the_bot()
    assert len(machine.seen) >= 4
    for pull in world.pulls("all"):
        assert len(comments := world.comments(pull["number"])) == len(set(comments))
