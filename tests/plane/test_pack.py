"""A recorded measurement, rendered to a plane."""

import json
import re
import shutil
import unicodedata

import pytest
import yaml

from tests.plane.compare import expected, rendered
from tests.plane.make_inputs import OLD_IMAGE
from tests.support.plane import (
    CANDIDATES,
    CASE,
    LOOP,
    PLAIN,
    REPOS,
    TRIAGE,
    edit,
    task_template,
)
from tests.support.project import pinned

(OTHER_TASK,) = task_template("other").values()


@pytest.mark.parametrize(("name", "config"), [("plain", PLAIN), ("loop", PLAIN + REPOS + LOOP)])
def test_the_documents_equal_the_references(plane, name, config):
    plane.write({"manifest-bot.yml": config}).bot("render")
    assert rendered(plane) == expected(name)
    shutil.rmtree(plane.path / "repos")
    plane.bot("check")


def test_a_case_that_leaves_the_set_is_pruned(plane):
    plane.bot("render")
    chosen = json.loads(plane.read("data/validation.json"))
    del chosen[CASE]
    plane.write({"data/validation.json": "\ufeff" + json.dumps(chosen)})
    assert f"1 case removed: {CASE}" in plane.bot("diff").stdout
    removed = plane.bot("render", "--json").json["files"]["removed"]
    assert removed == [f"plane/workspaces/{CASE}-{side}.yaml" for side in ("inputs", "vulnerable")]


def test_repinning_keeps_a_comment_and_a_blank_line(plane):
    edit(plane, "plane/tasks/agree.yaml", '"\n  command', '"  # note\n\n  command')
    before = plane.read("plane/tasks/agree.yaml")
    plane.write({"plane/runner-image": pinned(5)}).bot("render")
    assert plane.read("plane/tasks/agree.yaml") == re.sub(r"localhost[^\"]+", pinned(5), before)


@pytest.mark.parametrize(
    ("name", "old", "new", "says"),
    [
        ("data/population-v1.toml", CASE, "other", [CASE, "validation.json", "is not in"]),
        (f"data/candidates/{CASE}.json", "handle", "other", [CASE, "candidates/", "::handle"]),
        (TRIAGE, "432", "433", [CASE, TRIAGE, "differ"]),
        (TRIAGE, '"usd"', '"unverified": 1, "usd"', [CASE, "no completed triage row"]),
        (TRIAGE, '"usd": ', '"usd": "x", "was": ', [CASE, f"{TRIAGE}:", "usd"]),
        ("manifest-bot.yml", "data/triage", "data/nowhere", ["case Shop_v2", "data/nowhere/"]),
        ("manifest-bot.yml", "nightly", "verify", ["cannot be named"]),
        ("manifest-bot.yml", "    image: runner\n", "    image: runner\n" + LOOP, ["`loop` needs `repos`"]),
        ("manifest-bot.yml", "    image: runner\n", "    repos: none\n", ["case Shop_v2", "no clone"]),
        ("plane/tasks/agree.yaml", "debug", "debugging", ["Task agree: spec.debugging: unknown key"]),
        ("plane/tasks/agree.yaml", 'cpu: "1"', "cpu: 1", ["Task agree: spec.resources.limits.cpu"]),
        ("plane/tasks/alerts.yaml", '"true"', "on", ["Task alerts: spec.env.0.value"]),
        ("plane/tasks/agree.yaml", "name: agree", "name: other", ["no task template is a Task named agree"]),
        ("plane/tasks/agree.yaml", "enough\n", f"\n---\n{OTHER_TASK}", ["exactly one `image:`"]),
    ],
)
def test_errors_write_nothing_even_with_a_new_image(plane, name, old, new, says):
    edit(plane, name, old, new).refuses("render", says=says)


def test_numbers_may_be_spelled_in_any_way(plane):
    edit(plane, TRIAGE, "0.087824", "8.78240e-2")
    plane.write({TRIAGE: re.sub(r'(_tokens": \d+)', r"\1.0", plane.read(TRIAGE))}).bot("render")
    assert rendered(plane) == expected("plain")


def test_an_unpinned_template_is_refused(plane):
    edit(plane, "manifest-bot.yml", "    image: runner\n", "")
    edit(plane, "plane/tasks/verify.yaml", "@sha256:" + "0" * 64, ":latest").refuses("render", says="not pinned")


def test_commits_are_written_in_lower_case(plane):
    population = re.sub("[0-9a-f]{40}", lambda commit: commit[0].upper(), plane.read("data/population-v1.toml"))
    config = PLAIN + REPOS + LOOP.replace("c0ffee", "C0FFEE")
    plane.write({"data/population-v1.toml": population, "manifest-bot.yml": config}).bot("render")
    assert rendered(plane) == expected("loop")


def test_ranges_that_the_lock_keeps_under_capitals_need_no_clone(plane):
    plane.write({"manifest-bot.yml": PLAIN + REPOS}).bot("render")
    lock = re.sub(r" \w{40}\.\.\w{40}", lambda commits: commits[0].upper(), plane.read("manifest-bot.lock"))
    shutil.rmtree(plane.path / "repos")
    plane.write({"manifest-bot.lock": lock}).bot("render")
    assert plane.read("manifest-bot.lock") != lock


@pytest.mark.parametrize("decomposed", ["data/validation.json", TRIAGE, CANDIDATES])
def test_names_match_however_their_accents_are_encoded(plane, decomposed):
    only_case = {CASE: json.loads(plane.read("data/validation.json"))[CASE]}
    plane.write({"data/validation.json": json.dumps(only_case)})
    for name in ("data/validation.json", TRIAGE, CANDIDATES):
        function = unicodedata.normalize("NFD" if name == decomposed else "NFC", "entrée")
        edit(plane, name, "handle", function)
    plane.bot("render")
    files = yaml.safe_load(plane.read(f"plane/workspaces/{CASE}-inputs.yaml"))["spec"]["files"]
    spelling = unicodedata.normalize("NFD" if decomposed == CANDIDATES else "NFC", "entrée")
    assert spelling in [function for _, function, _ in json.loads(files[-1]["content"])["candidates"]]


def test_workspaces_take_the_targets_atespace(plane):
    plane.write({"manifest-bot.yml": PLAIN + REPOS + LOOP + "    atespace: research"}).bot("render")
    workspaces = [yaml.safe_load(path.read_text()) for path in plane.path.glob("plane/workspaces/*")]
    assert {workspace["metadata"]["atespace"] for workspace in workspaces} == {"research"}


def test_every_template_on_the_runners_image_is_repinned(plane):
    elsewhere = task_template("engine", "registry.example.test/acme/engine@sha256:" + "e" * 64)
    plane.write(task_template("roles") | elsewhere).bot("render")
    assert plane.read("plane/runner-image").strip() in plane.read("plane/tasks/roles.yaml")
    plane.write({"plane/runner-image": pinned(5)}).bot("render")
    assert pinned(5) in plane.read("plane/tasks/roles.yaml")
    assert plane.read("plane/tasks/engine.yaml") == elsewhere["plane/tasks/engine.yaml"]


@pytest.mark.parametrize(("tag", "follows"), [("1.2.0", True), ("gpu", False), ("1.2.0-gpu", False)])
def test_a_tag_of_its_own_marks_another_image(plane, tag, follows):
    plane.write(task_template("roles", OLD_IMAGE.replace("@", f":{tag}@"))).bot("render")
    assert (plane.read("plane/runner-image").strip() in plane.read("plane/tasks/roles.yaml")) == follows


def test_a_template_that_another_tool_wrote_is_still_a_template(plane):
    edit(plane, "plane/tasks/agree.yaml", "# The agree step.", "# generated by cue.").bot("render")
    assert rendered(plane) == expected("plain")


def test_prices_and_headroom_can_be_overridden(plane):
    plane.write(
        {"manifest-bot.yml": PLAIN + "    headroom: 3\n    prices: {cache_hit: 0, cache_miss: 0, completion: 0}"}
    )
    plane.bot("render")
    assert "usd: 0.14, calls: 8" in plane.read("plane/runs/nightly.yaml")
    assert '"recorded_triage_usd": 0.087824' in plane.read(f"plane/workspaces/{CASE}-inputs.yaml")


def test_the_bundled_templates_pass_when_their_outputs_are_read_back(plane):
    plane.write({"manifest-bot.yml": PLAIN + REPOS + LOOP + "    templates: mine", "mine/_unused.j2": ""}).bot("render")
    assert rendered(plane) == expected("loop")
