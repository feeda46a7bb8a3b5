"""The names that a plane gives its manifests and memory keys."""

import hashlib

import pytest
import yaml

from bot.plane.names import ax_name, repository_key
from tests.support.plane import (
    entries_of,
    rename_case,
)


def test_names_that_ax_would_spell_alike_are_refused(plane):
    rename_case(plane, "gallery_cors-1").refuses("render", says=["gallery-cors", "gallery_cors"])


@pytest.mark.parametrize(
    ("name", "start"), [("x" * 64, "x" * 54), ("x" * 52 + "--" + "y" * 10, "x" * 52), ("X_" * 40, "x-" * 26 + "x")]
)
def test_a_long_name_ends_in_a_hash(name, start):
    whole = name.lower().replace("_", "-").strip("-")
    assert ax_name(name) == f"{start}-{hashlib.sha1(whole.encode()).hexdigest()[:8]}"


def test_a_name_of_63_characters_stays():
    assert ax_name("x" * 61, "y") == "x" * 61 + "-y"


@pytest.mark.parametrize("length", [53, 62])
def test_a_long_case_id_renders(plane, length):
    case = "x" * length
    rename_case(plane, case).bot("render")
    whole_hash = hashlib.sha1(f"{case}-vulnerable".encode()).hexdigest()
    name = f"{case[:54]}-{whole_hash[:8]}"
    assert yaml.safe_load(plane.read(f"plane/workspaces/{name}.yaml"))["metadata"]["name"] == name
    assert f"- name: {name}\n" in plane.read("plane/tasks/nightly.yaml")


def test_an_awkward_id_stays_text(plane):
    rename_case(plane, "a: b #1").bot("render")
    assert entries_of(plane)["a: b #1-vc"]["dependsOn"] == ["a: b #1-agree"]


@pytest.mark.parametrize(
    "url", ["https://u:p@Host.test:8443/A/b.git/", "git@host.test:A/b.git", "ssh://git@host.test:22/A/b"]
)
def test_the_repository_in_a_memory_key(url):
    assert repository_key(url) == "host.test/A/b"
