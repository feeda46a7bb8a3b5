"""A folder in which tests run real git and the real command."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from tests.support.forks import ForkedRun, start_up_settings

BOT = str(Path(sys.executable).with_name("manifest-bot"))


class Result(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def output(self):
        return self.stdout + self.stderr


class Sandbox:
    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.env = {}

    def write(self, files):
        """Name to text (dedented), to bytes, or to None to delete."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return self

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def snapshot(self):
        """Every file outside .git, to show that a run changed nothing."""
        paths = (path for path in self.path.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path.relative_to(self.path).as_posix(): path.read_bytes() for path in paths}

    def copy_from(self, other):
        """Take over another repository's files and history. The index learns the new files' times."""
        shutil.copytree(other.path, self.path, dirs_exist_ok=True)
        self.git("update-index", "--refresh")
        return self

    def variables(self):
        return os.environ | self.env

    def run(self, *command, env=None, cwd=".", stdin="", **options):
        variables = self.variables() | (env or {})
        done = subprocess.run(
            command, cwd=self.path / cwd, env=variables, input=stdin, capture_output=True, text=True, **options
        )
        return Result(command, done.returncode, done.stdout, done.stderr)

    def git(self, *args, env=None):
        result = self.run("git", *args, env=env)
        assert result.returncode == 0, result.output
        return result.stdout.strip()

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def refuses(self, *args, says, status=2, **options):
        """Run manifest-bot, and require that it fails with these words and changes no file."""
        before = self.snapshot()
        result = self.bot(*args, status=status, **options)
        phrases = [says] if isinstance(says, str) else says
        for phrase in phrases:
            assert phrase in result.output
        assert self.snapshot() == before
        return result

    def fork(self, *command, env=None, cwd=".", stdin=""):
        variables = self.variables() | (env or {})
        return Result(command, *ForkedRun(command, self.path / cwd, variables, stdin).start().wait())

    def bot(self, *args, status=0, fresh=False, **options):
        """Run manifest-bot and require this exit status, or any with None.

        The run is a fork of a process that has the bot imported. It starts a new Python with `fresh`, for a test of
        what happens at start-up, with an `env` that Python reads as it starts, such as a locale, and with any option
        that only `subprocess.run` knows, such as `timeout`.
        """
        other_options = options.keys() - {"env", "cwd", "stdin"}
        if fresh or other_options or start_up_settings(options.get("env") or {}):
            result = self.run(BOT, *args, **options)
        else:
            result = self.fork(BOT, *args, **options)
        assert "--verbose" in args or "Traceback" not in result.output, result.output
        assert status in (None, result.returncode), f"exit {result.returncode}\n{result.output}"
        return result
