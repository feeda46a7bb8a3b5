"""Running one gate's command, with no token, and leaving no process behind."""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from bot.redact import TOKEN_VARIABLES, redact

# The runner's files would let a gate set the variables, path and outputs of later steps, which do have the token.
_WITHHELD = re.compile(
    r"GIT_CONFIG.*|ACTIONS_.*|INPUT_.*|.*TOKEN|(GIT|SSH)_ASKPASS|GITHUB_(ENV|PATH|OUTPUT|STATE|STEP_SUMMARY)"
)
_LOG_BYTES = 64_000
# Kills the gate's process group when the pipe on its standard input closes, which it does even if the bot is killed.
_SUPERVISED = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec sh -c "$1" 3<&-'


def gate_environment() -> dict[str, str]:
    has_token = any(os.environ.get(name) for name in TOKEN_VARIABLES)
    environment = {}
    for name, value in os.environ.items():
        holds_token = has_token and redact(value, urls=False) != value
        if not (holds_token or _WITHHELD.fullmatch(name)):
            environment[name] = value
    return environment


def _kill_descendants(pid: int) -> None:
    """Also those that left the process group, as `timeout` and `setsid` do."""
    with suppress(OSError):
        table = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True, check=False).stdout
        parents = {int(child): int(parent) for child, parent in map(bytes.split, table.splitlines())}
        family = [pid]
        for member in family:
            family += [child for child, parent in parents.items() if parent == member]
        for member in family:
            with suppress(OSError):
                os.kill(member, signal.SIGKILL)


def run_command(command: str, folder: Path, timeout: float, environment: dict[str, str]) -> tuple[int | None, str]:
    """The exit status, or None after a timeout, and the end of the output."""
    with tempfile.TemporaryFile() as log:
        arguments = ["sh", "-c", _SUPERVISED, "gate", command]
        with subprocess.Popen(
            arguments,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process:
            status = None
            try:
                status = process.wait(timeout)
            except subprocess.TimeoutExpired:
                _kill_descendants(process.pid)
            finally:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
        size = log.seek(0, os.SEEK_END)
        log.seek(max(size - _LOG_BYTES, 0))
        if size > _LOG_BYTES:
            log.readline()  # Half a line could be half a secret, which masking would miss.
        return status, log.read().decode(errors="replace")
