"""Several images in one file: a build brings only the keys that it changed, however the file is spelled."""

import json

import pytest
import yaml

from bot.images.maps import with_entries
from tests.support.world import as_a_build, digest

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


def escaped(entries):
    return {"images.yaml": json.dumps(entries).replace("/", "\\/")}


def propose_from_a_build(repo, files):
    as_a_build(repo, files).bot("propose", "--local")
    repo.git("checkout", "--", ".")
    repo.git("update-index", "--really-refresh")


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
