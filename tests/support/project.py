"""The small project that most tests begin with, and changes to it."""

import json
import os
import time

BRANCH = "manifest-bot/regenerate"
CONFIG = """\
images:
  runner: {file: runner-image, repin: [jobs/*.yaml]}
targets:
  fleet: {templates: templates, output: out, data: [data.yaml]}
"""


def digest(number):
    return f"sha256:{number:064x}"


def pinned(number):
    return f"registry.example.test/runner@{digest(number)}"


def services(**replicas):
    return {"data.yaml": json.dumps({"services": replicas})}


PROJECT = {
    "manifest-bot.yml": CONFIG,
    "runner-image": pinned(1),
    "jobs/nightly.yaml": f"image: {pinned(1)}  # by hand\n",
    **services(web=1, api=1),
    "templates/services.j2": """
        {% for name, replicas in services.items() %}
        {% file name ~ ".yaml" %}
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: {{ name }}
        spec:
          replicas: {{ replicas }}
          image: {{ images.runner }}
        {% endfile %}
        {% endfor %}
    """,
}


def as_a_build(checkout, files):
    """Write files as a build does: a while after the checkout, so that their times differ from the index's."""
    checkout.write(files)
    later = time.time() + 5
    for name, content in files.items():
        if content is not None:
            os.utime(checkout.path / name, (later, later))
    return checkout


def propose_from_a_build(checkout, files, *options):
    """Propose what a build wrote, then put the tracked files back, as the next build finds them."""
    result = as_a_build(checkout, files).bot("propose", "--local", *options)
    checkout.git("checkout", "--", ".")
    checkout.git("update-index", "--really-refresh")
    return result
