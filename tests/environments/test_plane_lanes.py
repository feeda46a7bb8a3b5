"""Where several lanes write into one plane, the consumer can load it after each merge."""

import pytest

from tests.environments.releases import merge, propose
from tests.support.fleet import lanes
from tests.support.plane import PLAIN, edit, make_inputs
from tests.support.project import pinned
from tests.support.sandbox import Sandbox

HAND_WRITTEN = "plane/models/deepseek-flash.yaml"
TEMPLATE = "models/flash.yaml"
ENVIRONMENTS = "environments: {dev: {}, prod: {}}\n"
MODELS = "  models: {matrix: {environment: [dev]}, templates: models, output: plane/models}\n"


@pytest.fixture(scope="module")
def _first_plane(tmp_path_factory):
    repo = Sandbox(make_inputs(tmp_path_factory.mktemp("plane")))
    repo.git("init", "--quiet")
    config = {"manifest-bot.yml": ENVIRONMENTS + PLAIN + MODELS, ".gitignore": "repos/"}
    repo.commit({**config, TEMPLATE: repo.read(HAND_WRITTEN), HAND_WRITTEN: None})
    return repo


@pytest.fixture
def unrendered(repo, _first_plane):
    """The Run is outside every environment, and dev makes the only Model."""
    return repo.copy_from(_first_plane)


@pytest.fixture
def plane(unrendered):
    unrendered.bot("render")
    unrendered.commit()
    return unrendered


def model(plane, name):
    return plane.read(TEMPLATE).replace("  name: deepseek-flash", f"  name: {name}")


def use_model(plane, name):
    return edit(plane, "plane/tasks/verify.yaml", "model: deepseek-flash", f"model: {name}")


def assert_merged_in_turn(plane, first, second):
    assert lanes(propose(plane)) == {str(first): "created", str(second): "waiting"}
    merge(plane, first)
    assert lanes(propose(plane)) == {str(second): "created"}
    merge(plane, second)
    plane.bot("check")


def test_a_run_waits_for_the_first_model(unrendered):
    assert_merged_in_turn(unrendered, "dev", None)


def test_a_run_waits_for_a_further_model(plane):
    use_model(plane, "pro").commit({"models/pro.yaml": model(plane, "pro")})

    assert_merged_in_turn(plane, "dev", None)


def test_a_model_stays_until_no_run_names_it(plane):
    plane.write({"models/pro.yaml": model(plane, "pro")}).bot("render")
    use_model(plane, "pro").commit({TEMPLATE: None})

    assert_merged_in_turn(plane, None, "dev")


def test_changes_that_do_not_need_each_other_do_not_wait(plane):
    plane.commit({"models/pro.yaml": model(plane, "pro"), "plane/runner-image": pinned(2)})

    assert lanes(propose(plane)) == {"None": "created", "dev": "created"}


def rename_the_model(plane):
    use_model(plane, "pro").commit({TEMPLATE: model(plane, "pro")})


def move_the_model_to_another_file_and_lane(plane):
    plane.write({"models/pro.yaml": model(plane, "pro")}).bot("render")
    config = ENVIRONMENTS + PLAIN + MODELS + "  shared: {templates: shared, output: plane/models}\n"
    plane.commit({"manifest-bot.yml": config, "shared/moved.yaml": plane.read(TEMPLATE), TEMPLATE: None})


@pytest.mark.parametrize("change", [rename_the_model, move_the_model_to_another_file_and_lane])
def test_a_change_that_no_lane_can_begin_names_the_cure(plane, change):
    change(plane)

    result = propose(plane)
    plane.bot("render")
    plane.commit()

    assert set(lanes(result).values()) == {"waiting"}
    assert "`manifest-bot render`" in result.stdout
    assert lanes(propose(plane)) == {}


def test_no_lane_changes_the_plane_while_it_cannot_be_checked(plane):
    other = "  apps: {matrix: {environment: [prod]}, templates: apps, output: out}\n"
    config = {"manifest-bot.yml": plane.read("manifest-bot.yml") + other, "apps/a.yaml": "a: 1\n"}
    plane.commit({**config, TEMPLATE: model(plane, "pro"), "plane/runner-image": "no image"})

    result = propose(plane, status=2)

    assert lanes(result) == {"None": "error", "dev": "waiting", "prod": "created"}
    assert "cannot be checked" in result.stdout
