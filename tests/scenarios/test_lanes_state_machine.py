"""New images, data changes, merges in any order, rollbacks, crashes and two bots at once, in a seeded random order."""

import itertools
import random

import pytest

from tests.support.fleet import ENVIRONMENTS, deployed, fleet, outputs, publish, start
from tests.support.traffic import is_write

GRANTS = {"web": ["dev", "staging"], "api": ["dev"], "cart": []}


class Machine:
    def __init__(self, world, registry, rng):
        images = {name: f"automerge: [{', '.join(where)}]" if where else "" for name, where in GRANTS.items()}
        self.world = start(world, fleet(registry, images, after=None))
        self.registry = registry
        self.rng = rng
        self.numbers = itertools.count(2)
        self.by_people = set()

    def publish(self):
        publish(self.registry, **{self.rng.choice(list(GRANTS)): f"1.{next(self.numbers)}.0"})

    def change_data(self):
        replicas = f"replicas: {{{self.rng.choice(list(GRANTS))}: {next(self.numbers)}}}"
        self.by_people.add(self.world.push({f"data/{self.rng.choice(ENVIRONMENTS)}.yaml": replicas}))

    def merge_some(self):
        pulls = self.world.pulls()
        for pull in self.rng.sample(pulls, min(len(pulls), 3)):
            self.merge(pull)

    def merge(self, pull):
        if self.world.merge(self.rng.choice(["merge", "squash"]), pull):
            self.by_people.add(self.world.tip("main"))

    def close_one(self):
        pulls = self.world.pulls()
        if pulls:
            self.world.edit(self.rng.choice(pulls), state="closed")

    def roll_back(self):
        maintainer = self.world.switch("main")
        moved = [place for place, version in deployed(maintainer).items() if version != "1.0.0"]
        if not moved:
            return
        environment, name = self.rng.choice(moved)
        # A rollback changes nothing else, so it needs the data's own change to be rendered first.
        maintainer.bot("render", "--environment", environment)
        maintainer.bot("rollback", name, "--environment", environment)
        self.by_people.add(maintainer.commit())
        self.world.push_head("main")

    def kill_a_bot(self):
        """It dies just after one of its writes."""
        writes_left = itertools.count(self.rng.randrange(4), -1)
        self.world.kill_the_bot(lambda request: is_write(request) and next(writes_left) == 0, self.world.clone())

    def merge_every_lane(self):
        for _ in range(12):
            self.world.propose("--retry")
            pulls = self.world.pulls()
            if not pulls:
                return
            for pull in pulls:
                self.merge(pull)
        pytest.fail("the lanes never end")


def history(world):
    return world.switch("main").git("rev-list", "--first-parent", "--reverse", "HEAD").split()


def assert_pins_came_from_the_environment_before(world):
    had = set()
    for index, commit in enumerate(history(world)):
        versions = deployed(world.maintainer, commit)
        now = {(*place, version) for place, version in versions.items()}
        for environment, name, version in now - had:
            before = {"staging": "dev", "prod": "staging"}.get(environment)
            assert index == 0 or before is None or (before, name, version) in had
        had |= now


def assert_merged_by_grant(world, commit):
    allowed = {path for name, where in GRANTS.items() for environment in where for path in outputs(environment, name)}
    changed = world.maintainer.git("diff", "--name-only", f"{commit}^", commit).split()
    assert set(changed) <= {*allowed, "manifest-bot.lock"}
    assert "replicas" not in world.maintainer.git("diff", "--unified=0", f"{commit}^", commit)


@pytest.mark.parametrize("seed", [1])
def test_promotions_keep_their_order_and_nothing_merges_without_its_grant(on_github, registry, seed):
    rng = random.Random(seed)
    machine = Machine(on_github, registry, rng)
    moves = [machine.publish] * 4 + [machine.merge_some] * 3
    moves += [machine.change_data, machine.close_one, machine.roll_back]
    runs = [on_github.propose, on_github.propose, on_github.run_two_bots, machine.kill_a_bot]

    for _ in range(8):
        for step in (*rng.choices(moves, k=3), rng.choice(runs)):
            print(step.__name__)
            step()
        branches = [pull["head"]["ref"] for pull in on_github.pulls()]
        assert len(branches) == len(set(branches))
    machine.merge_every_lane()

    assert_pins_came_from_the_environment_before(on_github)
    by_the_bot = set(history(on_github)[1:]) - machine.by_people
    assert by_the_bot
    for commit in by_the_bot:
        assert_merged_by_grant(on_github, commit)
    assert any(version != "1.0.0" for (where, _), version in deployed(on_github.maintainer).items() if where == "prod")
    on_github.maintainer.bot("check")
    assert on_github.issues() == []
