"""From a wheel and from a git URL, in a fresh environment outside the checkout."""

import shutil
import sys

import pytest

from bot.starters.install import STARTERS
from tests.support.sandbox import Sandbox
from tests.support.tools import ROOT, tool


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_works(tmp_path, source):
    here = Sandbox(tmp_path / "here")
    copy = Sandbox(tmp_path / "copy")
    shutil.copytree(
        ROOT,
        copy.path,
        symlinks=True,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".git", ".venv", ".tools", "tests"),
    )
    copy.git("init", "--quiet")
    commit = copy.commit()
    copy.git("remote", "add", "origin", "https://github.com/acme/manifest-bot.git")

    def run(*command, **options):
        result = here.run(*command, env={"TMPDIR": str(tmp_path)}, **options)
        assert result.returncode == 0, result.output
        return result.stdout

    offline = ("--quiet", "--no-index", "--find-links", tool("wheels"))
    package = f"git+file://{copy.path}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", *offline, "--no-deps", copy.path)
        (package,) = here.path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", "--no-compile", *offline, package)
    bot = here.path / "venv/bin/manifest-bot"
    assert "awaiting adoption" in run(bot, "demo")
    for starter in STARTERS:
        (here.path / starter).mkdir()
        run(bot, "init", starter, cwd=starter)
        here.write({f"{starter}/manifest-bot.lock": None})
        run(bot, "render", cwd=starter)
        run(bot, "check", cwd=starter)
    assert (f"acme/manifest-bot@{commit}" in here.read("plane/.github/workflows/manifest-bot.yml")) == (source == "git")
