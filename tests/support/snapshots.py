"""Many tests on the stand-in begin with the same steps. Those run once, and later tests get a copy."""

import os
import pickle
import subprocess
import tempfile
from functools import wraps
from pathlib import Path

# These choose the bot's code, and whether Git LFS is set up.
DECISIVE_VARIABLES = ("PYTHONPATH", "GIT_CONFIG_GLOBAL")
_snapshots = {}


def _copy(folders, destination):
    """With the files' times, by which the bot tells what a build has written."""
    subprocess.run(["cp", "-Rpf", *folders, destination], check=True)


class Snapshot:
    """A world's repositories, and what its forge holds."""

    def __init__(self, world):
        self._folder = tempfile.TemporaryDirectory(prefix="snapshot-")
        self._hosts = (world.front.host, world.direct.host)
        self._holdings = pickle.dumps(world.forge.holdings())
        self._checkout_name = world.checkout.path.name
        _copy([world.forge.folder, world.maintainer.path, world.checkout.path], self._folder.name)

    def restore(self, world):
        _copy(Path(self._folder.name).iterdir(), world.folder)
        vars(world.forge).update(pickle.loads(self._holdings))
        world.checkout = world.as_checkout(world.folder / self._checkout_name)
        old_front, old_direct = self._hosts
        for copy, old, new in ((world.checkout, old_front, world.front), (world.maintainer, old_direct, world.direct)):
            copy.write({".git/config": copy.read(".git/config").replace(old, new.host).encode()})


def _is_new(world):
    return not (world.is_gitea or world.fault or world.maintainer.snapshot() or world.forge.refs())


def done_once(steps):
    """For a function that takes a new world to a state that only its arguments and the forge's settings decide."""

    @wraps(steps)
    def arranged(world, *arguments):
        if not _is_new(world):
            return steps(world, *arguments)
        variables = [os.environ.get(name) for name in DECISIVE_VARIABLES]
        key = repr((steps, arguments, variables, world.forge.holdings()))
        if key in _snapshots:
            _snapshots[key].restore(world)
        else:
            steps(world, *arguments)
            _snapshots[key] = Snapshot(world)
        return world

    return arranged
