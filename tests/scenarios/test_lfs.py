"""Git LFS and submodules, in a private repository on Gitea."""

import pytest

from tests.support.project import BRANCH, PROJECT, pinned, services

pytestmark = pytest.mark.usefixtures("lfs")

IN_LFS = "filter=lfs diff=lfs merge=lfs -text"
POINTER = "version https://git-lfs"
UNRELATED = {".gitattributes": f"*.bin {IN_LFS}", "model.bin": bytes(range(256))}


@pytest.fixture
def world(on_gitea, monkeypatch):
    """Clones hold pointers, as with actions/checkout, until they ask for the objects."""
    on_gitea.maintainer.git("lfs", "install", "--local")
    on_gitea.maintainer.git("config", "lfs.locksverify", "false")
    clone = on_gitea.clone

    def clone_with_pointers(*options):
        with monkeypatch.context() as patch:
            patch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
            return clone(*options)

    on_gitea.clone = clone_with_pointers
    return on_gitea


def lfs_requests(world):
    return [request.path for request in world.front.requests if "/info/lfs" in request.path]


def test_an_output_is_uploaded_and_then_stays_as_it_is(world):
    gates = "gates: {reads: {run: grep -q Deployment out/web.yaml && grep -q Deployment out/api.yaml}}"
    world.start({".gitattributes": f"out/*.yaml {IN_LFS}"}, gates).push(services(web=2, api=1))

    result = world.propose(expect="created")

    assert result.json["files"]["changed"] == ["manifest-bot.lock", "out/web.yaml"]
    assert result.json["gates"] == {"reads": "passed"}
    pull = world.pull
    assert "hand" not in pull["body"]
    assert "replicas: 2\n" in world.read("out/web.yaml")
    assert world.maintainer.git("show", "HEAD:out/web.yaml").startswith(POINTER)
    world.maintainer.bot("check")
    world.checkout = world.clone()
    world.propose(expect="unchanged")
    assert world.merge(pull=pull)
    world.propose(expect="clean")


def test_data_is_downloaded_and_a_carried_file_is_uploaded_and_reaches_a_later_runs_gate(world):
    config = "carry: [up/*]\ngates: {reads: {run: grep -q built up/report.bin}}"
    world.start({".gitattributes": f"data.yaml {IN_LFS}\nup/* {IN_LFS}"}, config)
    world.push(services(web=2, api=1))
    world.build({"up/report.bin": b"\0built"}, expect="created")
    world.push(services(web=3, api=1))

    result = world.propose(expect="updated")

    assert result.json["gates"] == {"reads": "passed"}
    assert "replicas: 3\n" in world.read("out/web.yaml")
    assert world.maintainer.read("up/report.bin") == "\0built"
    assert world.maintainer.git("show", "HEAD:up/report.bin").startswith(POINTER)


def test_a_build_replaces_a_carried_file_that_its_checkout_did_not_download(world):
    world.start({".gitattributes": f"up/* {IN_LFS}", "up/report": "old"}, "carry: [up/*]")

    world.build({"up/report": "new"}, expect="created")

    assert world.read("up/report") == "new"


def test_a_file_that_an_early_gate_objects_to_is_not_uploaded(world):
    config = "carry: [up/*]\ngates: {reads: {run: grep -q sound up/report, before_push: true}}"
    world.start({".gitattributes": f"up/* {IN_LFS}", "up/report": "sound"}, config)

    world.build({"up/report": "leaked"}, expect="blocked", status=1)

    assert [write for write in world.writes if write.startswith("PUT")] == []
    assert not any(ref.startswith("refs/manifest-bot/inbox") for ref in world.refs())


def test_an_unrelated_file_is_not_downloaded_even_for_a_gate(world):
    world.start(UNRELATED, "gates: {fine: {run: 'true'}}").push(services(web=2))

    assert world.propose(expect="created").json["gates"] == {"fine": "passed"}
    assert lfs_requests(world) == []

    result = world.clone().bot("check", "--allow-stale", "--gates", "--json")

    assert result.json["gates"] == {"fine": "passed"}
    assert lfs_requests(world) == []


def test_a_shallow_clone_with_a_submodule_gives_one_right_pull_request_without_a_checkout(world, tmp_path):
    name = world.forge.new_repository()
    library = world.new_working_copy("library", name)
    library.commit({"services.j2": PROJECT["templates/services.j2"]})
    library.git("push", "--quiet", "origin", "main")
    world.maintainer.git("clone", "--quiet", library.path, "templates")
    world.maintainer.git("submodule", "--quiet", "add", f"../{name.split('/')[1]}.git", "templates")
    attributes = UNRELATED[".gitattributes"] + "\nREADME.md filter=watched"
    world.start({**UNRELATED, ".gitattributes": attributes, "README.md": "hello"})
    world.push(services(web=2, api=1), message="Scale web")
    checkout = world.clone("--depth=1", "--recurse-submodules", "--shallow-submodules")
    # Git runs this filter whenever it writes README.md to a folder.
    watcher = {"GIT_CONFIG_KEY_0": "filter.watched.smudge", "GIT_CONFIG_VALUE_0": f"tee {tmp_path}/checked-out"}
    checkout.env |= {"GIT_CONFIG_COUNT": "1", **watcher}

    result = world.build({"runner-image": pinned(2)}, checkout, expect="created")

    changed = ["jobs/nightly.yaml", "manifest-bot.lock", "out/api.yaml", "out/web.yaml", "runner-image"]
    assert result.json["files"] == {"added": [], "changed": changed, "removed": []}
    assert not (tmp_path / "checked-out").exists()
    assert lfs_requests(world) == []
    assert "Scale web" in world.pull["body"]
    assert world.switch(BRANCH).git("diff", "--name-only", "origin/main").split() == changed
    assert f"replicas: 2\n  image: {pinned(2)}\n" in world.maintainer.read("out/web.yaml")
    world.maintainer.bot("check")
    checkout.write({"README.md": None}).git("checkout", "README.md")
    assert (tmp_path / "checked-out").exists()
