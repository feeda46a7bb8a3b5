"""Twelve services whose images are in a real registry, with their manifests for manifest-bot and for Renovate."""

import json
from contextlib import contextmanager

from tests.support.registry import push_index
from tests.support.tools import free_port, serving, tool

NAMES = [f"app-{letter}" for letter in "abcdefghijkl"]
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
spec:
  template:
    spec:
      containers:
        - name: app
          image: IMAGE
"""


@contextmanager
def running_registry(folder):
    host = f"127.0.0.1:{free_port()}"
    config = folder / "registry.yml"
    config.write_text(json.dumps({"version": 0.1, "storage": {"inmemory": {}}, "http": {"addr": host}}))
    with serving([tool("distribution"), "serve", config], f"http://{host}", folder / "registry.log"):
        yield host


def release(registry, owner, version):
    """Push this version of each of an owner's images, and return their pinned references by name."""
    pins = {}
    for name in NAMES:
        digest = push_index(f"http://{registry}", f"{owner}/{name}", [version], auth=None)
        pins[name] = f"{registry}/{owner}/{name}:{version}@{digest}"
    return pins


def manifest(name, image):
    return DEPLOYMENT.replace("NAME", name).replace("IMAGE", image)


def hand_written(pins):
    return {f"apps/{name}.yaml": manifest(name, pin) for name, pin in pins.items()}


def templated(registry, owner, *, images, environments=()):
    """A project with a template for each image. `images` is `together` or `apart`."""
    target = {"templates": "templates", "output": "apps"}
    config = {
        "images": {name: {"track": f"{registry}/{owner}/{name}", "semver": "^1"} for name in NAMES},
        "targets": {"apps": target},
        "pull_request": {"images": images},
    }
    if environments:
        config["environments"] = {name: {} for name in environments}
        target |= {"matrix": {"environment": environments}, "output": "apps/{environment}"}
    templates = {f"templates/{name}.yaml.j2": manifest(name, f'{{{{ images["{name}"] }}}}') for name in NAMES}
    return {"manifest-bot.yml": json.dumps(config), **templates}
