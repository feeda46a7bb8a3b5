"""The Action on a new runner: its set-up, and one `propose`. Packages come from a folder, so no download is timed."""

import itertools
import os
import resource
import shutil
import subprocess
import time
from functools import partial

from tests.benchmarks.jobs import PEERS, publish
from tests.benchmarks.measure import Figure, in_turn
from tests.benchmarks.table import row
from tests.support.action import Job
from tests.support.github import GitHub
from tests.support.tools import ROOT
from tests.support.world import PROJECT, World, services

# It stands for the one that setup-python installs.
PYTHON = PEERS / "python"
PACKAGES = ["--require-hashes", "--requirement", ROOT / ".github/action/requirements.txt"]
INSTALLER = ["--require-hashes", "--requirement", ROOT / ".github/action/installer.txt"]
NOT_SHIPPED = ["__pycache__", ".git", ".tools", ".venv", ".*_cache"]


def cpu_seconds_so_far():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(work):
    """The time of some work that other processes do. Their memory is not measured."""
    cpu_before = cpu_seconds_so_far()
    start = time.perf_counter()
    work()
    return Figure(time.perf_counter() - start, cpu_seconds_so_far() - cpu_before, megabytes=0)


def pip(*arguments):
    subprocess.run([PYTHON, "-m", "pip", *arguments], check=True, capture_output=True)


class Runners:
    """New runners for one repository. None has a cache, or the developer's settings for pip."""

    def __init__(self, top, world):
        self.world = world
        self.numbers = itertools.count(2)
        self.top = top
        self.job = None
        # A runner's copy has no bytecode.
        self.action = shutil.copytree(ROOT, top / "action", ignore=shutil.ignore_patterns(*NOT_SHIPPED))
        wheels = top / "wheels"
        pip("download", *PACKAGES, "--dest", wheels)
        pip("download", *INSTALLER, "--dest", wheels)
        pip("install", *INSTALLER, "--no-index", "--find-links", wheels, "--target", top / "uv")
        self.offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels, "UV_OFFLINE": "1", "UV_FIND_LINKS": wheels}

    def new_job(self, variables):
        number = next(self.numbers)
        self.world.push(services(web=number, api=1))
        home = self.top / f"runner-{number}"
        private = {"PATH": os.defpath, "HOME": home, "XDG_CACHE_HOME": home, "XDG_CONFIG_HOME": home}
        self.job = Job(self.world.clone(), home, private | self.offline | variables, python=PYTHON, action=self.action)

    def step(self):
        result = self.job.use()
        assert result.returncode == 0, result.output

    def first_step(self, variables, installer):
        self.new_job(variables)
        figure = timed(self.step)
        assert self.job.outputs["status"] in ("created", "updated")
        assert ("with pip" in self.job.install_log) == (installer == "pip")
        return figure

    def plain_install(self):
        """The usual way to run a Python program on a new runner: a `venv`, `pip install`, and the same `propose`."""
        self.new_job({})
        folder = self.job.temp.path
        shutil.copytree(self.action / "bot", folder / "source/bot")
        variables = self.job.variables | {"PYTHONPATH": folder / "source"}
        commands = [
            [PYTHON, "-m", "venv", folder / "venv"],
            [folder / "venv/bin/pip", "install", *PACKAGES],
            [folder / "venv/bin/python", "-m", "bot", "propose"],
        ]

        def run_all():
            for command in commands:
                self.job.workspace.run(*command, env=variables).check_returncode()

        return timed(run_all)


def action(top):
    with World(top, GitHub(top / "github")) as world:
        publish(world, PROJECT)
        runners = Runners(top, world)
        with_uv = {"PATH": f"{top}/uv/bin:{os.defpath}"}
        with_mirror = {"PIP_INDEX_URL": (top / "wheels").as_uri()}
        jobs = {
            "The Action on a new runner": partial(runners.first_step, {}, "uv"),
            "The same where uv is on the `PATH`": partial(runners.first_step, with_uv, "uv"),
            "The same where pip has a mirror": partial(runners.first_step, with_mirror, "pip"),
            "A second step in the same job": partial(timed, runners.step),
        }
        *figures, plain = in_turn(*jobs.values(), runners.plain_install, runs=3, warm_up=False)
    for work, figure in zip(jobs, figures, strict=True):
        share = f"{figure.cpu_seconds / plain.cpu_seconds:.0%} of the {plain.cpu_seconds:.2f} CPU s with `venv` and pip"
        row(work, f"{figure.seconds:.2f} s ({figure.cpu_seconds:.2f} CPU)", share)
