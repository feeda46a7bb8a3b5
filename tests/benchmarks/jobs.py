"""The installed bot, and the jobs that several parts of the benchmark give it."""

import json
import os
import tempfile
from pathlib import Path

from tests.benchmarks.measure import Job
from tests.support.sandbox import Sandbox
from tests.support.tools import ROOT, wait_until

PEERS = ROOT / ".tools/peers/bin"
# Installed beside makejinja, so that both run on one Python.
BOT = os.environ.get("BOT") or PEERS / "manifest-bot"


def committed(path, files):
    """A new repository with these files, and with any that lie there already."""
    folder = Sandbox(path)
    folder.git("init", "--quiet")
    folder.commit({".gitignore": "makejinja-out\nrepos", **files})
    return folder


def render(folder, *options):
    """Render without timing it."""
    Job(folder, [BOT, "render", *options])()


def discard(folder, *names):
    for name in names:
        path = folder.path / name
        if path.exists():
            # Moved aside: a file system that has just freed thousands of inodes is slow to hand out new ones.
            path.rename(Path(tempfile.mkdtemp(dir=folder.path.parent), "discarded"))


def cold_render(folder, outputs=("out",)):
    """A `render` that finds no output, no lock and no cache."""

    def prepare():
        discard(folder, "manifest-bot.lock", *outputs)
        folder.env["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=folder.path.parent)

    return Job(folder, [BOT, "render"], prepare)


def publish(world, files):
    """Push a project whose outputs are up to date."""
    render(world.maintainer.write(files), "--update")
    world.maintainer.commit(message="Start")
    world.push_head("main")
    # Gitea learns a moment after the push that the repository is no longer empty.
    wait_until(lambda: world.api("GET", "/pulls", check=False).ok)


def propose(checkout, expect=None):
    """The figure of one `propose`, which must end with the status `expect`."""

    def check(output):
        assert expect in (None, json.loads(output)["status"]), output

    return Job(checkout, [BOT, "propose", "--json"], check=check)()
