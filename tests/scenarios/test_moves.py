"""A branch is renamed, a config moves, or a target moves to another config."""

import pytest

from tests.support.project import BRANCH, CONFIG, pinned, services
from tests.support.world import built, opened

IMAGES, TARGETS = CONFIG.split("targets:")
RENAMED = {"manifest-bot.yml": CONFIG + "pull_request: {branch: bot/fleet}"}
SPLIT = {
    "manifest-bot.yml": IMAGES,
    "fleet.yml": "images: {runner: {file: runner-image}}\ntargets:" + TARGETS,
}


def open_branches(world):
    return [pull["head"]["ref"] for pull in world.pulls()]


def test_a_new_branch_name_supersedes_the_old_pull_request(on_github):
    old = opened(on_github).pull["number"]
    on_github.push(RENAMED)

    on_github.propose(expect="created")

    assert open_branches(on_github) == ["bot/fleet"]
    assert len(on_github.comments(old)) == 1
    assert on_github.tip(BRANCH) is None


def test_going_back_to_the_old_name_is_no_decline(on_github):
    opened(on_github).push(RENAMED)
    on_github.propose(expect="created")
    on_github.push({"manifest-bot.yml": CONFIG})

    on_github.propose(expect="created")

    assert open_branches(on_github) == [BRANCH]


def test_a_persons_commit_under_the_old_name_is_kept(on_github):
    commit = opened(on_github).push({"fix.txt": "mine"}, BRANCH)
    on_github.push(RENAMED)

    on_github.propose(expect="created")

    assert any(not ref.startswith("refs/pull/") for ref in on_github.refs_that_hold(commit))


def move_into_a_folder(maintainer):
    (maintainer.path / "deploy").mkdir()
    maintainer.git("mv", *maintainer.git("ls-tree", "--name-only", "HEAD").split(), "deploy")
    return "deploy/manifest-bot.yml"


def rename(maintainer):
    maintainer.git("mv", "manifest-bot.yml", "fleet.yml")
    maintainer.git("mv", "manifest-bot.lock", "fleet.lock")
    return "fleet.yml"


@pytest.mark.parametrize("move", [move_into_a_folder, rename])
def test_a_config_that_moved_supersedes_its_old_pull_request(on_github, move):
    old = opened(on_github).pull["number"]
    config = move(on_github.switch("main"))
    on_github.maintainer.commit()
    on_github.push_head("main")

    result = on_github.propose("--config", config, checkout=on_github.clone(), expect="created")

    assert on_github.pull["number"] != old
    assert result.json["files"]["removed"] == []
    assert "out/web.yaml" in result.json["files"]["changed"]


def test_a_build_goes_on_under_a_new_branch_name(on_github):
    built(on_github).push(RENAMED)

    on_github.propose(expect="created")

    assert on_github.read("runner-image", "bot/fleet") == pinned(2)


@pytest.mark.parametrize("order", [list(SPLIT), list(reversed(SPLIT))], ids=["old owner first", "new owner first"])
def test_a_moved_targets_outputs_change_owner_in_pull_requests(on_github, order):
    opened(on_github).push(SPLIT)

    for config in order * 2:
        result = on_github.propose("--config", config, checkout=on_github.clone())
        assert result.json["files"]["removed"] == []
        if "pull_request" in result.json and result.json["status"] != "superseded":
            number = result.json["pull_request"]["number"]
            assert on_github.merge(pull=on_github.api("GET", f"/pulls/{number}").json())

    assert on_github.pulls() == []
    assert "replicas: 2\n" in on_github.read("out/web.yaml", "main")
    assert "out/web.yaml" in on_github.maintainer.read("fleet.lock")
    for config in order:
        on_github.maintainer.bot("check", "--config", config)


@pytest.mark.parametrize("order", [list(SPLIT), list(reversed(SPLIT))], ids=["old owner first", "new owner first"])
def test_a_moved_targets_outputs_change_owner_in_a_render(project, order):
    project.commit({**SPLIT, **services(web=2, api=1)})

    for config in order:
        removed = project.bot("render", "--json", "--config", config).json["files"]["removed"]
        assert removed in ([], ["manifest-bot.lock"])

    assert "replicas: 2\n" in project.read("out/web.yaml")
    assert "out/web.yaml" in project.read("fleet.lock")
    for config in order:
        project.bot("check", "--config", config)


def test_a_build_that_waits_goes_on_when_the_config_is_renamed(on_github):
    on_github.start().push({"templates/broken.j2": "{% if %}"})
    on_github.build({"runner-image": pinned(2)}, status=2)
    config = rename(on_github.switch("main"))
    on_github.maintainer.commit({"templates/broken.j2": None})
    on_github.push_head("main")

    on_github.propose("--config", config, checkout=on_github.clone(), expect="created")

    assert on_github.read("runner-image", on_github.pull["head"]["ref"]) == pinned(2)
    assert on_github.issues() == []
