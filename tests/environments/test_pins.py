"""Each environment has pins of its own."""

import re

import pytest

from tests.environments.releases import BROKEN_DEV, changed, proposed, release
from tests.support.fleet import (
    ENVIRONMENTS,
    backdate,
    deployed,
    fleet,
    outputs,
    promote,
    publish,
    reconfigure,
    stages,
)
from tests.support.project import pinned


def test_an_update_moves_only_the_environment_that_follows_the_source(cluster, registry):
    publish(registry, web="1.1.0")

    cluster.bot("render", "--update")

    assert changed(cluster) == [*outputs("dev", "web"), "manifest-bot.lock"]


def test_a_persons_promotion_does_not_wait_and_moves_one_image_one_step(cluster, registry):
    release(cluster, registry, ["dev"], web="1.1.0", api="1.1.0")
    publish(registry, web="1.2.0")

    promote(cluster, "prod", "web")
    promote(cluster, "staging", "web")

    assert stages(cluster, "web") == ["1.1.0", "1.1.0", "1.0.0"]
    assert stages(cluster, "api") == ["1.1.0", "1.0.0", "1.0.0"]


def test_without_update_no_pin_moves(cluster, registry):
    release(cluster, registry, ["dev"], web="1.1.0")
    backdate(cluster, hours=3)
    publish(registry, api="1.1.0")
    before = deployed(cluster)
    cluster.bot("check")

    cluster.write({"data/staging.yaml": "replicas: {web: 2}"}).bot("render")

    cluster.commit()
    assert deployed(cluster) == before


@pytest.mark.parametrize(("hours", "status"), [(1.9, "waiting"), (2.1, "created")])
def test_a_promotion_is_offered_once_the_pin_has_stood_for_long_enough(cluster, registry, hours, status):
    release(cluster, registry, ["dev"], web="1.1.0")
    backdate(cluster, hours)
    cluster.commit({"README.md": "a later commit"})

    assert proposed(cluster) == {"staging web": status}


def test_the_wait_starts_with_the_merge_and_not_with_the_commit(cluster, registry):
    cluster.git("checkout", "--quiet", "-b", "topic")
    release(cluster, registry, ["dev"], web="1.1.0")
    backdate(cluster, hours=3)
    cluster.git("checkout", "--quiet", "-B", "main", "topic^")
    cluster.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")

    assert proposed(cluster) == {"staging web": "waiting"}


def test_an_environment_that_does_not_use_an_image_is_passed_over(cluster, registry):
    cluster.write({"data/staging.yaml": "{services: [api], replicas: {}}"}).bot("render")
    cluster.commit()
    release(cluster, registry, ["dev", "prod"], web="1.1.0")

    assert deployed(cluster)["prod", "web"] == "1.1.0"


@pytest.mark.parametrize(
    ("hold", "expected"), [("[prod]", ["1.1.0", "1.1.0", "1.0.0"]), ("true", ["1.0.0", "1.0.0", "1.0.0"])]
)
def test_a_held_pin_stays(cluster, registry, hold, expected):
    cluster.commit(reconfigure(cluster, "'>=1'", f"'>=1', hold: {hold}"))
    publish(registry, web="1.1.0")

    for environment in ENVIRONMENTS:
        cluster.bot("render", "--update", "--environment", environment)
        cluster.commit()

    assert stages(cluster, "web") == expected


def test_environments_that_are_added_start_from_todays_pins(repo, registry):
    files = fleet(registry, {"web": ""})
    images = re.search(r"images:\n.*\n", files["manifest-bot.yml"])[0]
    plain = images + "targets: {t: {templates: plain, output: clusters/dev/eu}}"
    repo.write({"manifest-bot.yml": plain, "plain/a.txt.j2": "{{ images.web }}"}).bot("render", "--update")
    repo.commit()
    publish(registry, web="1.1.0")

    repo.write(files).bot("render")

    repo.commit()
    assert stages(repo, "web") == ["1.0.0"] * 3


def test_a_first_pin_that_no_earlier_environment_has_needs_a_look(cluster, registry):
    publish(registry, mail="1.0.0")
    config = reconfigure(cluster, "images:\n", f"images:\n  mail: {{track: '{registry.host}/mail:1.0.0'}}\n")
    cluster.commit({**config, "data/prod.yaml": "{services: [web, api, mail], replicas: {}}"})

    body = cluster.bot("propose", "--local").stdout

    assert "mail" in body.partition("Needs a look")[2].partition("###")[0]


def test_a_file_image_is_promoted_and_repinned_by_environment(repo):
    config = """
        environments: {dev: {}, prod: {from: dev}}
        images:
          worker: {file: image, repin: ["overlays/{environment}/job.yaml"]}
    """
    first = pinned(1)
    second = pinned(2)
    jobs = {f"overlays/{environment}/job.yaml": f"image: {first}\n" for environment in ("dev", "prod")}
    repo.write({"manifest-bot.yml": config, "image": first, **jobs}).bot("render")
    repo.commit()

    repo.write({"image": second}).bot("render")

    assert second in repo.read("overlays/dev/job.yaml")
    assert first in repo.read("overlays/prod/job.yaml")
    repo.commit()
    promote(repo, "prod", "worker")
    assert second in repo.read("overlays/prod/job.yaml")


def test_images_prints_a_row_for_each_image_without_the_network(cluster, registry):
    release(cluster, registry, ["dev"], web="1.1.0")
    registry.requests.clear()

    lines = cluster.write(BROKEN_DEV).bot("images").stdout.splitlines()

    rows = {line.split()[0]: line for line in lines if line.strip()}
    assert re.search("dev.*staging.*prod", lines[0])
    assert re.findall(r"\d\.\d\.\d", rows["web"]) == ["1.1.0", "1.0.0", "1.0.0"]
    assert "behind" in rows["web"]
    assert "behind" not in rows["api"]
    assert registry.requests == []


def test_a_file_image_with_hold_keeps_its_pin(project):
    project.write(reconfigure(project, "file: runner-image", "file: runner-image, hold: true"))

    project.write({"runner-image": pinned(2)}).bot("render")

    assert pinned(1) in project.read("out/web.yaml")


def test_a_lock_that_conflicts_is_repaired_without_moving_a_pin(cluster, registry):
    cluster.git("checkout", "--quiet", "-b", "topic")
    cluster.write({"data/dev.yaml": "replicas: {web: 2}"}).bot("render")
    cluster.commit()
    cluster.git("checkout", "--quiet", "main")
    release(cluster, registry, ["dev"], web="1.1.0")
    assert cluster.run("git", "merge", "topic").returncode

    cluster.bot("render")

    cluster.commit()
    assert stages(cluster, "web") == ["1.1.0", "1.0.0", "1.0.0"]
    assert "replicas: 2" in cluster.read("clusters/dev/eu/web.yaml")
