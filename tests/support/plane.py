"""A synthetic measurement, and configs for it."""

import subprocess
import sys

from tests.support.tools import ROOT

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


def make_inputs(folder, *options):
    subprocess.run([sys.executable, ROOT / "tests/plane/make_inputs.py", folder, *options], check=True)
    return folder
