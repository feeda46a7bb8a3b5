"""Projects with one gate, named `g`, and the processes that it starts."""

import json
import subprocess

from tests.support.project import CONFIG, services


def one_gate(run, **settings):
    return f"gates: {json.dumps({'g': {'run': run, **settings}})}"


def gated(project, run, **settings):
    """The project with this gate, and with `web` scaled to 2 and not rendered yet."""
    project.commit({"manifest-bot.yml": CONFIG + one_gate(run, **settings), **services(web=2, api=1)})
    return project


def on_a_pull_request(base, folder):
    """The variables of a workflow for a pull request into this commit. The event's file goes in `folder`."""
    event = folder / "event.json"
    event.write_text(json.dumps({"pull_request": {"head": {}, "base": {"sha": base}}}))
    return {"GITHUB_EVENT_PATH": str(event)}


def hang(pid_file):
    """A command that writes its process id, all at once, and waits."""
    return f"echo $$ > {pid_file}.new; mv {pid_file}.new {pid_file}; exec sleep 60"


def is_running(pid_file):
    pid = pid_file.read_text().strip()
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state != "" and not state.startswith("Z")
