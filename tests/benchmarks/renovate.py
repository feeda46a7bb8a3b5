"""Twelve new images to twelve pull requests on Gitea, beside Renovate.

Renovate may call public services of its own accord, so all of this runs in a network namespace that has only loopback.
"""

import itertools
import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks.jobs import propose
from tests.benchmarks.lanes import PAGE_SIZE, behind_the_registry, direct_clone, quiet_run
from tests.benchmarks.make_images import NAMES, hand_written, release, running_registry
from tests.benchmarks.measure import Job, in_turn
from tests.benchmarks.table import row, speed_up
from tests.support.gitea import running_gitea
from tests.support.sandbox import Sandbox
from tests.support.tools import ROOT, wait_until
from tests.support.world import World

PROGRAMS = ROOT / ".tools/renovate/bin"
ISOLATED = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
SETTINGS = {
    "platform": "gitea",
    "onboarding": False,
    "requireConfig": "optional",
    "fetchChangeLogs": "off",
    "prHourlyLimit": 0,
    "prConcurrentLimit": 0,
    "enabledManagers": ["kubernetes"],
    "kubernetes": {"managerFilePatterns": ["apps/*.yaml"]},
}


class Race:
    """Each tool opens its pull requests in a new repository, and makes its quiet run in the last of those."""

    def __init__(self, top, stack):
        self.stack = stack
        self.folders = (top / f"world-{number}" for number in itertools.count())
        self.gitea = stack.enter_context(running_gitea(PAGE_SIZE, is_quick=False))
        self.registry = stack.enter_context(running_registry(top))
        self.ours = None
        self.theirs = None

    def bot_opens(self):
        world = behind_the_registry(next(self.folders), self.gitea, self.registry, images="apart")
        self.ours = self.stack.enter_context(world)
        figure = propose(direct_clone(self.ours), "created")
        assert len(self.ours.pulls()) == len(NAMES)
        return figure

    def bot_is_quiet(self):
        return quiet_run(self.ours)

    def renovate_opens(self):
        folder = next(self.folders)
        self.theirs = self.stack.enter_context(World(folder, self.gitea))
        self.theirs.maintainer.commit(hand_written(release(self.registry, folder.name, "1.0.0")))
        self.theirs.push_head("main")
        wait_until(lambda: self.theirs.api("GET", "/pulls", check=False).ok)
        release(self.registry, folder.name, "1.1.0")
        return self.renovate()

    def renovate(self):
        """One run, with no cache from another, as on a new runner."""
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "Renovate must have no way off this machine"
        home = Sandbox(next(self.folders))
        settings = SETTINGS | {
            "endpoint": self.gitea.url,
            "token": self.theirs.token,
            "repositories": [self.theirs.name],
            "baseDir": str(home.path),
            "hostRules": [{"hostType": "docker", "matchHost": self.registry, "insecureRegistry": True}],
        }
        home.env = {"RENOVATE_CONFIG": json.dumps(settings), "PATH": f"{PROGRAMS}:{os.defpath}", "HOME": str(home.path)}
        figure = Job(home, ["renovate"])()
        assert len(self.theirs.pulls()) == len(NAMES), Job(home, []).output.read_text()
        return figure


def race(top):
    with ExitStack() as stack:
        tools = Race(top, stack)
        jobs = (tools.bot_opens, tools.bot_is_quiet, tools.renovate_opens, tools.renovate)
        we_open, we_are_quiet, they_open, they_are_quiet = in_turn(*jobs, runs=3, warm_up=False)
    row("12 new images to 12 pull requests", we_open, speed_up(we_open, "Renovate", they_open))
    row("The same with nothing to do", we_are_quiet, speed_up(we_are_quiet, "Renovate", they_are_quiet))


def renovate(top):
    if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        row("Beside Renovate", "not measured", "a network namespace needs root, `unshare` and `ip`")
        return
    subprocess.run([*ISOLATED, sys.executable, "-m", __name__, top], check=True)


if __name__ == "__main__":
    race(Path(sys.argv[1]))
