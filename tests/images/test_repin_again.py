"""Each lane re-pins the same files with a few other pins. A file is parsed again only where that can matter."""

import random

import pytest

from bot.images import listed_file
from bot.images.editing import EditableYaml
from bot.images.pins import Pin
from bot.images.repin import repin_listed
from tests.support.images import configured, inputs_of
from tests.support.project import digest

REPOSITORIES = ["reg.test/web", "reg.test/api", "mirror.test/web", "redis"]
FORMS = [
    "image: REPOSITORY:1.0",
    "image: {repository: REPOSITORY, tag: '1.0'}",
    "image: {repository: web, tag: '1.0'}",
    "images: [{name: REPOSITORY, newTag: '1.0'}]",
    "args: [--image=REPOSITORY:1.0]",
    "{{ if x }}\nimage: REPOSITORY:1.0",
]


def repin(folder, files, pins):
    """The new bytes of each file, and the report."""
    inputs = inputs_of(folder, files)
    images = configured(**{name: {"file": "pin", "repin": ["*.yaml"]} for name in pins})
    report = repin_listed(images, inputs, pins, {}, lambda _: False, "manifest-bot.yml", must_match=False)
    return inputs.edits, report


def pin_of(repository, version):
    return Pin(f"{repository}:1.{version}@{digest(version)}")


def test_only_the_files_of_a_moved_image_are_parsed_again(tmp_path, monkeypatch):
    files = {"web.yaml": "image: reg.test/web", "api.yaml": "image: reg.test/api"}
    pins = {"web": pin_of("reg.test/web", 1), "api": pin_of("reg.test/api", 1)}
    repin(tmp_path, files, pins)
    parsed = []

    def parse(content, name):
        parsed.append(name)
        return EditableYaml(content, name)

    monkeypatch.setattr(listed_file, "EditableYaml", parse)

    edits, _ = repin(tmp_path, files, pins | {"web": pin_of("reg.test/web", 2)})

    assert parsed == ["web.yaml"]
    assert edits["api.yaml"] == f"image: {pins['api'].pin}".encode()


@pytest.mark.parametrize("seed", range(5))
def test_earlier_pins_have_no_bearing_on_the_result(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    files = {}
    for step in range(20):
        for number in rng.sample(range(8), 2 if step else 8):
            files[f"{number}.yaml"] = rng.choice(FORMS).replace("REPOSITORY", rng.choice(REPOSITORIES))
        repositories = dict(zip("ab", rng.sample(REPOSITORIES, 2), strict=True))
        pins = {name: pin_of(repository, rng.randint(1, 2)) for name, repository in repositories.items()}

        after_others = repin(tmp_path, files, pins)
        with monkeypatch.context() as forgetting:
            forgetting.setattr(listed_file, "_last_repinned", {})
            afresh = repin(tmp_path, files, pins)

        assert after_others == afresh
