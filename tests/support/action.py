"""The Action's two scripts, run with the variables that action.yml gives them, and with no runner around them."""

import sys

import yaml

from tests.support.sandbox import Sandbox
from tests.support.tools import ROOT, tool


def offline():
    """The variables with which pip and uv install from the tests' own folder of wheels."""
    wheels = str(tool("wheels"))
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels, "UV_OFFLINE": "1", "UV_FIND_LINKS": wheels}


class Job:
    """One job on a new runner. Its steps share a workspace, and whatever the Action has installed."""

    def __init__(self, workspace, folder, variables, *, python=sys.executable, action=ROOT):
        self.workspace = workspace
        self.temp = Sandbox(folder)
        self.python = python
        self.action = action
        self.install_log = ""
        self.variables = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(action),
            "GITHUB_OUTPUT": str(folder / "outputs"),
            "GITHUB_WORKSPACE": str(workspace.path),
            "RUNNER_TEMP": str(folder),
            **variables,
        }

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in self.temp.read("outputs").splitlines())

    def use(self, **inputs):
        """The result of the last script that ran."""
        description = yaml.safe_load((self.action / "action.yml").read_text())
        values = {"${{ steps.python.outputs.python-path }}": str(self.python)}
        for name, declared in description["inputs"].items():
            values[f"${{{{ inputs.{name} }}}}"] = inputs.get(name.replace("-", "_"), declared["default"])
        _, install, run = description["runs"]["steps"]
        installed = self._run(install, values)
        if installed.returncode:
            return installed
        self.install_log = installed.output
        return self._run(run, values | {"${{ steps.install.outputs.python }}": self.outputs["python"]})

    def _run(self, step, values):
        # The token is the workspace's own.
        variables = {name: values[text] for name, text in step["env"].items() if name != "GITHUB_TOKEN"}
        return self.workspace.run("bash", "-c", step["run"], env=self.variables | variables)
