"""With many images or targets, work and messages that they have in common are not repeated."""

import json
from collections import Counter

import pytest

from bot.data.inputs import Inputs
from bot.trees.working import WorkingTree
from tests.support.project import digest, pinned
from tests.support.tools import free_port

NAMES = [f"app-{number}" for number in range(8)]


class CountingTree(WorkingTree):
    def __init__(self, root):
        super().__init__(root)
        self.listed = Counter()

    def entries(self, folder):
        self.listed[folder] += 1
        return super().entries(folder)


@pytest.mark.parametrize("pattern", ["apps/*/NAME/*.yaml", "apps/**/NAME/main.yaml", "**/NAME/*"])
def test_a_glob_for_each_image_lists_each_folder_once(repo, pattern):
    repo.write({f"apps/dev/{name}/main.yaml": "" for name in NAMES})
    tree = CountingTree(repo.path)
    inputs = Inputs(tree)

    found = [inputs.glob(pattern.replace("NAME", name)) for name in NAMES]

    assert found == [[f"apps/dev/{name}/main.yaml"] for name in NAMES]
    assert set(tree.listed.values()) == {1}


def test_one_git_tells_every_target_what_is_ignored(repo):
    targets = {name: {"templates": f"apps/{name}", "output": f"out/{name}"} for name in NAMES}
    repo.write({f"apps/{name}/kept.txt": "" for name in NAMES})
    repo.write({"manifest-bot.yml": json.dumps({"targets": targets}), ".gitignore": "*.env", "apps/app-5/a.env": ""})

    result = repo.bot("render", "--verbose")

    assert result.stderr.count("git check-ignore") == 1
    assert [path.name for path in (repo.path / "out/app-5").iterdir()] == ["kept.txt"]


def test_first_pins_of_one_origin_share_a_warning(repo):
    config = {
        "environments": {"dev": {}, "prod": {"from": "dev"}},
        "images": {name: {"file": "pin"} for name in NAMES},
        "targets": {"t": {"matrix": {"environment": ["dev", "prod"]}, "templates": "t", "output": "{environment}"}},
    }
    template = "{% for image in images.values() %}{{ image }}\n{% endfor %}"
    repo.write({"manifest-bot.yml": json.dumps(config), "pin": pinned(1), "t/all.txt.j2": template})

    result = repo.bot("render")

    assert result.stderr.splitlines() == [
        "warning: The first pin of each of app-0, app-1, app-2, app-3, app-4 and 3 more in prod comes from its source, "
        "because no earlier environment has one."
    ]


def test_images_of_a_registry_that_is_down_share_an_error(repo):
    registry = f"127.0.0.1:{free_port()}"
    images = {name: {"track": f"{registry}/{name}:1"} for name in NAMES}
    pins = {name: {"pin": f"{image['track']}@{digest(1)}", **image} for name, image in images.items()}
    lock = {"version": 1, "images": pins}
    repo.write({"manifest-bot.yml": json.dumps({"images": images}), "manifest-bot.lock": json.dumps(lock)})

    result = repo.bot("render", "--update", status=1)

    (error,) = result.stderr.splitlines()
    assert error.startswith("error: images app-0, app-1, app-2, app-3, app-4 and 3 more keep their pins, because")
