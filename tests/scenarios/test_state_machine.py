"""Builds, broken templates, people's actions and failing git calls, in a seeded random order."""

import itertools
import random

import pytest

from tests.support.project import BRANCH, PROJECT, pinned, services
from tests.support.traffic import is_api, is_push_to

TEMPLATE = "templates/services.j2"
PROPOSED = ("created", "updated", "unchanged")


class Machine:
    def __init__(self, world, rng):
        self.world = world.start()
        self.rng = rng
        self.numbers = itertools.count(2)
        self.peoples_commits = []
        # The image of the newest commit's build, until a person says no to it.
        self.wanted_image = pinned(1)
        self.is_broken = False
        self.statuses = set()

    def change_data(self):
        self.world.push(services(web=self.rng.randint(1, 3), api=1))

    def break_or_repair_the_template(self):
        self.is_broken = not self.is_broken
        self.world.push({TEMPLATE: "{% if %}" if self.is_broken else PROJECT[TEMPLATE]})

    def build(self):
        self.world.push({"source.txt": str(next(self.numbers))})
        self.wanted_image = pinned(next(self.numbers))
        self.world.fault = self.rng.choice([None, self.one_bad_gateway(), self.refuse_the_branch])
        self.world.build({"runner-image": self.wanted_image}, status=None)
        self.world.fault = None

    def builds_end_out_of_order(self):
        older = self.world.clone()
        self.build()
        self.world.build({"runner-image": pinned(next(self.numbers))}, older, status=None)

    def one_bad_gateway(self):
        calls_left = itertools.count(self.rng.randrange(10), -1)
        arrives = self.rng.choice([False, True])

        def fault(request):
            if is_api(request) or next(calls_left):
                return None
            if arrives:
                self.world.forge.answer(request)
            return 502, b"Bad Gateway"

        return fault

    @staticmethod
    def refuse_the_branch(request):
        return is_push_to(request, "refs/heads/") and (400, b"Refused")

    def push_to_the_branch(self):
        if self.world.tip():
            self.peoples_commits.append(self.world.push({f"fix-{next(self.numbers)}": "mine"}, BRANCH))

    def close(self):
        pulls = self.world.pulls()
        if not pulls:
            return
        (pull,) = pulls
        if self.world.read("runner-image") == self.wanted_image:
            self.wanted_image = None
        self.world.edit(pull, state="closed")

    def reopen(self):
        closed = [pull for pull in self.world.pulls("closed") if not pull["merged_at"]]
        if closed and not self.world.pulls():
            # The forge may refuse, as where the branch is gone.
            self.world.api("PATCH", f"/pulls/{self.rng.choice(closed)['number']}", {"state": "open"}, check=False)

    def merge(self):
        pulls = self.world.pulls()
        if pulls:
            (pull,) = pulls
            self.world.merge(self.rng.choice(["merge", "squash"]), pull)

    def run_the_bot(self):
        world = self.world
        status = world.propose(status=2 if self.is_broken else 0).json["status"]
        self.statuses.add(status)
        self.check_nothing_is_lost(status)
        self.check_a_stale_base_is_told(status)
        world.propose(status=None)
        assert world.writes == []

    def check_nothing_is_lost(self, status):
        for commit in self.peoples_commits:
            assert self.world.refs_that_hold(commit)
        if self.wanted_image and status not in ("edited", "error"):
            assert self.world.read("runner-image", BRANCH if status in PROPOSED else "main") == self.wanted_image

    def check_a_stale_base_is_told(self, status):
        world = self.world
        if status in PROPOSED:
            assert len(world.pulls()) == 1
            assert world.issues() == []
            world.switch("main").git("merge", "--quiet", "--no-edit", f"origin/{BRANCH}")
            world.maintainer.bot("check")
        elif status in ("edited", "error") or world.switch("main").bot("check", status=None).returncode:
            assert len(world.issues()) == 1
        else:
            assert world.issues() == []

    def let_everything_through(self):
        """With the template repaired and the branch out of the way, whatever waited is proposed."""
        if self.is_broken:
            self.break_or_repair_the_template()
        if self.world.propose().json["status"] == "edited":
            # Deleting the branch is these people's own decision about their commits.
            self.peoples_commits = []
            self.world.delete_branch()
        self.run_the_bot()


def play(world, seed, rounds):
    machine = Machine(world, random.Random(seed))
    weights = {
        machine.change_data: 4,
        machine.build: 3,
        machine.builds_end_out_of_order: 1,
        machine.break_or_repair_the_template: 1,
        machine.push_to_the_branch: 2,
        machine.close: 3,
        machine.reopen: 2,
        machine.merge: 3,
    }
    for _ in range(rounds):
        moves = machine.rng.choices(list(weights), list(weights.values()), k=2)
        if machine.is_broken and machine.rng.random() < 0.5:
            moves.append(machine.break_or_repair_the_template)
        for move in moves:
            print(move.__name__)
            move()
        machine.run_the_bot()
    machine.let_everything_through()
    return machine


@pytest.mark.parametrize(("world", "seed", "rounds"), [("on_github", 1, 12), ("on_gitea", 3, 4)], indirect=["world"])
def test_no_commit_or_build_is_lost_and_a_stale_base_is_always_told(world, seed, rounds):
    machine = play(world, seed, rounds)

    assert len(machine.statuses) >= 3
    for pull in world.pulls("all"):
        comments = world.comments(pull["number"])
        assert len(comments) == len(set(comments))
