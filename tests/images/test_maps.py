"""Several images in one file: reading their pins, and joining the keys that builds changed."""

import json

import pytest
import yaml

from bot.images.maps import with_entries
from tests.support.images import rendered_pins, tracking
from tests.support.project import digest, propose_from_a_build

CONFIG = """\
images:
  api: {file: images.yaml, key: api}
  web: {file: images.yaml, key: web}
  held: {file: images.yaml, key: held, hold: true}
targets: {all: {templates: templates, output: out}}
"""
OLD = {name: f"reg.test/{name}@{digest(1)}" for name in ("api", "web", "held")}
NEW = {name: f"reg.test/{name}@{digest(2)}" for name in ("api", "web")}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("images.json", '{{"web": "{}", "1": "{}"}}'),
        ("images.yaml", "\ufeff# built\r\nweb: {}\r\n1: oci://{}\r\n"),
    ],
)
def test_a_key_picks_an_image_from_a_map(repo, name, text):
    tracking(repo, a={"file": name, "key": "web"}, b={"file": name, "key": "1"})
    repo.write({name: text.format(f"reg.test/a:v1@{digest(1)}", f"reg.test/b:v2@{digest(2)}").encode()})

    repo.bot("render")

    assert rendered_pins(repo) == {"a": f"v1 {digest(1)}", "b": f"v2 {digest(2)}"}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("webb: x", ["manifest-bot.yml:4: images.a.key: map.yaml has no key `web`", "Did you mean `webb`?"]),
        ("api: x\nweb: reg.test/a:v1", ["map.yaml:2: `web` is not an image reference pinned"]),
        ("- web", ["map.yaml:1: not a map"]),
        ("", ["map.yaml:1: not a map"]),
    ],
)
def test_a_map_that_lacks_the_pin_is_an_error_with_its_line(repo, text, says):
    repo.write({"manifest-bot.yml": "images:\n  a:\n    file: map.yaml\n    key: web\n", "map.yaml": text})

    repo.refuses("render", says=says)


@pytest.mark.parametrize(
    ("file", "base", "built", "expected"),
    [
        ("m.yaml", "a: 'old' # mine\nb: x\n", "{a: new, b: z}", "a: 'new' # mine\nb: x\n"),
        ("m.yaml", "b: x\n", "{a: new}", "b: x\na: new\n"),
        ("m.json", "{}", '{"a":"other"}', '{"a":"new"}'),
        ("m.json", "{}", '{"a": "new", "b": "z"}', '{\n  "a": "new"\n}\n'),
        ("m.json", '{"a": "r\\/old", "n": 1.10}', '{"a": "r\\/z"}', '{\n  "a": "new",\n  "n": 1.10\n}\n'),
        ("m.yaml", "a: &both old\nb: *both\n", "# built\na: new\nb: z\n", "# built\na: new\nb: old\n"),
        ("m.yaml", "a: &both old\nb: *both\nn: [1]\n", "a: new\n", 'a: new\nb: old\n"n":\n  - 1\n'),
        ("m.yaml", "a: [old]\nb: x\n", "{a: new, b: z}", "{a: new, b: x}"),
    ],
)
def test_one_key_changes_and_a_layout_stays_where_it_can(file, base, built, expected):
    combined = with_entries(base.encode(), built.encode(), file, {"a": "new"})

    assert combined.decode() == expected


def test_keys_that_are_alike_as_numbers_stay_apart():
    combined = with_entries(b"3.1: old\n3.10: old\n", b"3.1: other\n3.10: new\n", "m.yaml", {"3.10": "new"})

    assert yaml.load(combined, yaml.BaseLoader) == {"3.1": "old", "3.10": "new"}


def escaped(entries):
    return {"images.yaml": json.dumps(entries).replace("/", "\\/")}


@pytest.mark.parametrize(
    ("second_build", "expected"),
    [
        (OLD | {"api": NEW["api"]}, OLD | NEW),
        ({"api": NEW["api"], "web": OLD["web"]}, NEW),
    ],
    ids=["changes a key", "also removes one"],
)
def test_a_build_does_not_undo_the_key_of_another(repo, second_build, expected):
    repo.write({"manifest-bot.yml": CONFIG, "templates/a.txt.j2": "{{ images.web }}", **escaped(OLD)}).bot("render")
    repo.commit()
    propose_from_a_build(repo, escaped(OLD | {"web": NEW["web"]}))

    propose_from_a_build(repo, escaped(second_build))

    assert yaml.safe_load(repo.git("show", "manifest-bot/regenerate:images.yaml")) == expected
