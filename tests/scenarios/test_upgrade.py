"""What release 0.1.0 left in a repository and on a forge goes on as before. That release's own code writes it."""

import json
from contextlib import contextmanager

import pytest

from tests.support.project import BRANCH, CONFIG, PROJECT, digest, pinned, services
from tests.support.release import unpack_release
from tests.support.world import built, opened


@pytest.fixture(scope="session")
def released_code(tmp_path_factory, private_environment):
    return unpack_release(tmp_path_factory.mktemp("release"))


@pytest.fixture
def with_the_release(released_code, monkeypatch):
    """Inside this context, manifest-bot is the release."""

    @contextmanager
    def context():
        with monkeypatch.context() as patch:
            patch.setenv("PYTHONPATH", str(released_code))
            yield

    return context


def test_these_tests_run_the_release(repo, with_the_release):
    with with_the_release():
        assert "--verbose" not in repo.bot("render", "--help").stdout
    assert "--verbose" in repo.bot("render", "--help").stdout


def test_its_lock_is_not_drift_and_still_owns_its_outputs(repo, registry, with_the_release):
    registry.images = {"proxy:1.2.0": digest(7)}
    config = CONFIG.replace("images:", f"images:\n  proxy: {{track: '{registry.host}/proxy', semver: '>=1,<2'}}")
    copied = {"templates/proxy.txt.j2": "{{ images.proxy }}", "templates/start.bat": b"a\r\n"}
    with with_the_release():
        repo.write({**PROJECT, "manifest-bot.yml": config, **copied}).bot("render", "--update")
    repo.commit()

    repo.bot("check")
    assert repo.bot("render", "--update", "--json").json["status"] == "clean"
    assert repo.bot("propose", "--local", "--json").json["status"] == "clean"

    result = repo.write(services(web=2)).bot("render", "--json")

    assert result.json["files"]["removed"] == ["out/api.yaml"]
    assert "hand-written" not in result.output
    assert digest(7) in repo.read("manifest-bot.lock")


def test_its_pull_request_goes_on(world, tmp_path, with_the_release):
    gates = json.dumps({"count": {"run": f"echo >> {tmp_path}/runs"}})
    with with_the_release():
        opened(world, f"gates: {gates}\npull_request: {{labels: [bot], reviewers: [owner]}}")
    pull = world.pull
    tip = world.tip()
    world.edit(pull, body=f"- [x] mine\n\n{pull['body']}")

    result = world.propose(expect="unchanged")

    assert result.json["gates"] == {"count": "passed"}
    assert (tmp_path / "runs").read_text() == "\n"
    assert world.tip() == tip
    assert not any(write.endswith("requested_reviewers") for write in world.writes)
    world.push(services(web=3, api=1))
    assert world.propose(expect="updated").json["pull_request"]["number"] == pull["number"]
    assert "- [x] mine" in world.pull["body"]


def test_its_decline_holds(on_github, with_the_release):
    with with_the_release():
        opened(on_github).edit(state="closed")

    on_github.propose(expect="declined")

    on_github.push(services(web=3, api=1))
    on_github.propose(expect="created")


def test_its_decline_holds_without_the_branch(on_github, with_the_release):
    with with_the_release():
        opened(on_github).edit(state="closed")
    on_github.delete_branch()
    on_github.push({"README.md": "hello"})

    on_github.propose(expect="declined")


def test_what_it_superseded_is_no_decline(on_github, with_the_release):
    with with_the_release():
        opened(on_github).push(services(web=1, api=1))
        on_github.propose(expect="superseded")
    on_github.push(services(web=2, api=1))

    on_github.propose(expect="created")


def test_its_carried_image_stays(on_github, with_the_release):
    with with_the_release():
        built(on_github)

    on_github.propose(expect="unchanged")
    on_github.push(services(web=2))
    on_github.propose(expect="updated")
    on_github.propose(checkout=on_github.clone(), expect="unchanged")

    assert on_github.read("runner-image") == pinned(2)
    on_github.build({"runner-image": pinned(3)}, expect="updated")
    assert on_github.read("runner-image") == pinned(3)


def test_its_carried_image_stays_beside_a_later_builds_other_file(on_github, with_the_release):
    with with_the_release():
        built(on_github, "carry: [up/*]")

    on_github.build({"up/a": "a"}, expect="updated")

    assert on_github.read("runner-image") == pinned(2)


def test_its_issue_and_its_comment_are_not_doubled(on_github, with_the_release):
    with with_the_release():
        opened(on_github).push({"fix.txt": "mine"}, BRANCH)
        on_github.propose(expect="edited")

    on_github.propose(expect="edited")

    assert len(on_github.issues("all")) == 1
    assert len(on_github.comments(on_github.pull["number"])) == 1
