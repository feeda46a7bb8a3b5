"""`rollback` changes one pin, and leaves the commit to the person."""

from tests.environments.releases import BROKEN_DEV, changed, release
from tests.support.fleet import (
    outputs,
    publish,
    stages,
)
from tests.support.project import pinned


def test_rollback_changes_one_pin_and_its_files_and_leaves_the_commit_to_the_person(cluster, registry):
    release(cluster, registry, web="1.1.0")
    release(cluster, registry, web="1.2.0", api="1.1.0")
    head = cluster.commit({**BROKEN_DEV, "data/prod.yaml": "replicas: {api: 5}"})
    registry.requests.clear()

    cluster.bot("rollback", "web", "--environment", "prod")

    assert changed(cluster) == [*outputs("prod", "web"), "manifest-bot.lock"]
    assert cluster.git("rev-parse", "HEAD") == head
    assert registry.requests == []
    cluster.commit()
    assert stages(cluster, "web") == ["1.2.0", "1.2.0", "1.1.0"]


def test_a_second_rollback_goes_further_back(cluster, registry):
    release(cluster, registry, ["dev"], web="1.1.0")
    release(cluster, registry, ["dev"], web="1.2.0")

    for _ in range(2):
        cluster.bot("rollback", "web", "--environment", "dev")
        cluster.commit()

    assert stages(cluster, "web") == ["1.0.0"] * 3


def test_rollback_needs_no_environment_where_there_are_none(repo, registry):
    config = f"images: {{web: {{track: {registry.host}/web, semver: ^1}}}}\ntargets: {{t: {{templates: t, output: o}}}}"
    repo.write({"manifest-bot.yml": config, "t/a.txt.j2": "{{ images.web }}"})
    for version in ("1.0.0", "1.1.0"):
        publish(registry, web=version)
        repo.bot("render", "--update")
        repo.commit()

    repo.bot("rollback", "web")

    assert ":1.0.0@" in repo.read("o/a.txt")
    repo.commit()
    assert repo.bot("propose", "--local", "--json").json["status"] == "clean"


def test_rollback_refuses_an_unknown_image_and_a_first_pin(cluster):
    cluster.refuses("rollback", "wbe", "--environment", "prod", says=["wbe", "web"])
    cluster.refuses("rollback", "web", "--environment", "prod", says="web")


def test_rollback_keeps_uncommitted_work(cluster, registry):
    release(cluster, registry, ["dev"], web="1.1.0")
    cluster.write({"clusters/dev/eu/web.yaml": "mine: true"})

    cluster.refuses("rollback", "web", "--environment", "dev", says="clusters/dev/eu/web.yaml")


def test_a_file_image_stays_rolled_back_until_the_file_changes(project):
    project.write({"runner-image": pinned(2)}).bot("render")
    project.commit()

    project.bot("rollback", "runner")

    assert pinned(1) in project.read("out/web.yaml")
    assert pinned(1) in project.read("jobs/nightly.yaml")
    project.commit()
    project.bot("check")
    assert project.bot("propose", "--local", "--json").json["status"] == "clean"
    project.write({"runner-image": pinned(3)}).bot("render")
    assert pinned(3) in project.read("out/web.yaml")


def test_rollback_asks_which_environment(cluster, registry):
    release(cluster, registry, web="1.1.0")

    cluster.refuses("rollback", "web", says=["--environment", "dev", "staging", "prod"])
