"""Small projects that track images or re-pin them."""

import base64
import json

from bot.config.load import read_config
from bot.data.inputs import Inputs

_TEMPLATE = "{% for name, image in images.items() %}\n{{ name }}: {{ image.tag }} {{ image.digest }}\n{% endfor %}"


def tracking(repo, **images):
    """Write a config whose one output lists these images' pins."""
    config = {"images": images, "targets": {"t": {"templates": "t", "output": ".", "header": False}}}
    return repo.write({"manifest-bot.yml": json.dumps(config), "t/pins.txt.j2": _TEMPLATE})


def rendered_pins(repo):
    """Each image's tag and digest, as the last render printed them."""
    return dict(line.split(": ") for line in repo.read("pins.txt").splitlines())


def update(repo, *names, status=0):
    repo.bot("render", "--update", *names, status=status)
    return rendered_pins(repo)


def log_in(repo, config):
    repo.write({"docker/config.json": json.dumps(config)})
    repo.env["DOCKER_CONFIG"] = str(repo.path / "docker")


def as_user(host, credentials="user:secret"):
    """A Docker config with one login."""
    return {"auths": {host: {"auth": base64.b64encode(credentials.encode()).decode()}}}


def configured(**images):
    """The `Image` values of these entries."""
    return read_config(json.dumps({"images": images}), "manifest-bot.yml").images


def inputs_of(folder, files):
    """Write the files, which are text or bytes, with a config for errors to point at."""
    for name, content in {"manifest-bot.yml": "{}", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Inputs.of_folder(folder)
