"""The CPU time of the Action on a new runner: its set-up from the package index, and one `propose`.

    python -m tests.benchmarks.action PYTHON [CHECKOUT...]

PYTHON stands for the one that setup-python installs. Each CHECKOUT is another copy of the bot to compare with.
"""

import os
import resource
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from tests.benchmarks.measure import RUNS
from tests.support.action import Job
from tests.support.gitea import running_gitea
from tests.support.tools import ROOT
from tests.support.world import World, services


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_of_a_step(job):
    before = children_seconds()
    result = job.use()
    assert result.returncode == 0, result.output
    return children_seconds() - before


def measure(gitea, top, python, action):
    """The seconds of a step that opens a pull request, and of a second step in the same job."""
    with World(top, gitea) as world:
        world.start().push(services(web=2, api=1))
        no_caches = {"PIP_CACHE_DIR": str(top / "pip"), "UV_CACHE_DIR": str(top / "uv")}
        job = Job(world.clone(), top / "temp", no_caches, python=python, action=action)
        first = seconds_of_a_step(job)
        assert job.outputs["status"] == "created"
        return first, seconds_of_a_step(job)


def main(python, *checkouts):
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "benchmark", f"GIT_{role}_EMAIL": "benchmark@example.test"}
    os.environ |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "init.defaultBranch", "GIT_CONFIG_VALUE_0": "main"}
    samples = defaultdict(list)
    with running_gitea() as gitea:
        for _ in range(RUNS):
            for action in (ROOT, *map(Path, checkouts)):
                with tempfile.TemporaryDirectory() as top:
                    samples[action].append(measure(gitea, Path(top), python, action))
    print("| Copy | Set-up and `propose` | A second step |\n|---|---|---|")
    for action, runs in samples.items():
        first, second = map(statistics.median, zip(*runs, strict=True))
        print(f"| {action} | {first:.2f} CPU s | {second:.2f} CPU s |")


if __name__ == "__main__":
    main(*sys.argv[1:])
