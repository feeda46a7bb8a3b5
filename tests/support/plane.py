"""A synthetic measurement, and configs for it."""

import subprocess
import sys

import yaml

from tests.plane.make_inputs import OLD_IMAGE
from tests.support.tools import ROOT

CASE = "forum-cmdi-3"
CANDIDATES = f"data/candidates/{CASE}.json"
TRIAGE = f"data/triage/{CASE}--vulnerable_a.jsonl"
PLAIN = """\
images:
  runner: {file: plane/runner-image}
targets:
  nightly:
    pack: plane
    population: data/population-v1.toml
    validation_set: data/validation.json
    candidates: data/candidates
    triage: data/triage
    output: plane
    image: runner
"""
REPOS = "    repos: repos\n"
LOOP = """\
    loop:
      repo: https://git.example.test/acme/scanner
      commit: c0ffeec0ffeec0ffeec0ffeec0ffeec0ffee1234
      populations: [population-v3, population-v1]
"""
FEATURES = """\
    steps:
      features:
        workspaces: [vulnerable]
        env: {OUSAST_WORKSPACE_DIR: /workspace/case/repo}
        inputs: {agreed: final/agreed.json}
        outputs: [features.jsonl, summary.json]
      remember:
        inputs: {features: features/features.jsonl}
"""


def make_inputs(folder, *options):
    subprocess.run([sys.executable, ROOT / "tests/plane/make_inputs.py", folder, *options], check=True)
    return folder


def task_template(name, image=OLD_IMAGE):
    """The file of one more hand-written Task."""
    spec = f"spec:\n  image: {image}\n  command: [{name}]\n"
    return {f"plane/tasks/{name}.yaml": f"apiVersion: ax.io/v1alpha1\nkind: Task\nmetadata:\n  name: {name}\n{spec}"}


def edit(plane, name, old, new):
    assert old in plane.read(name)
    return plane.write({name: plane.read(name).replace(old, new)})


def rename_case(plane, new):
    for name in ("data/population-v1.toml", "data/validation.json"):
        edit(plane, name, CASE, new)
    for name in (CANDIDATES, TRIAGE):
        (plane.path / name).rename(plane.path / name.replace(CASE, new))
    return plane


def entries_of(plane, run="nightly"):
    entries = yaml.safe_load(plane.read(f"plane/runs/{run}.yaml"))["spec"]["tasks"]
    return {entry["name"]: entry for entry in entries}


def tasks_of(plane, run="nightly"):
    return {task["metadata"]["name"]: task for task in yaml.safe_load_all(plane.read(f"plane/tasks/{run}.yaml"))}
