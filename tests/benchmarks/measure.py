"""Timing whole processes, in turn."""

import os
import statistics
import subprocess
import sys
from typing import NamedTuple

RUNS = int(os.environ.get("RUNS", 7))
# A small process does the starting, since a child's peak memory counts from its parent's.
TIMER = """
import os, subprocess, sys, time
with open(sys.argv[1], "w") as output:
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(sys.argv[2:], stdout=output).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), status)
"""


class Job(NamedTuple):
    command: list
    # Runs before each timed run.
    prepare: object = None


class Figure(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def in_turn(sandbox, **jobs):
    """The median of each job, after one round to warm up. A job's output is left in `<name>.out` beside the folder."""
    samples = {name: [] for name in jobs}
    for _ in range(RUNS + 1):
        for name, job in jobs.items():
            if job.prepare:
                job.prepare()
            result = sandbox.run(sys.executable, "-S", "-c", TIMER, sandbox.path.parent / f"{name}.out", *job.command)
            seconds, megabytes, status = map(float, result.stdout.split())
            if status:
                raise subprocess.CalledProcessError(int(status), job.command, stderr=print(result.stderr))
            samples[name].append((seconds, megabytes))
    return {name: Figure(*map(statistics.median, zip(*runs[1:], strict=True))) for name, runs in samples.items()}
