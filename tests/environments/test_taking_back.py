"""A pin that was taken back stays out, wherever it could come in again, and nothing else does."""

import pytest

from tests.support.fleet import (
    ENVIRONMENTS,
    FROM_A_FILE,
    backdate,
    deployed,
    fleet,
    lanes,
    promote,
    publish,
    reconfigure,
    stages,
    start,
)
from tests.support.world import pinned


@pytest.fixture
def cluster(repo, registry):
    repo.write(fleet(registry, {"web": "", "api": ""}, after=None)).bot("render", "--update")
    repo.commit()
    return repo


def release(repository, registry, version, environments=ENVIRONMENTS):
    publish(registry, web=version)
    for environment in environments:
        promote(repository, environment)


def roll_back(repository, environment):
    repository.bot("rollback", "web", "--environment", environment)
    repository.commit()


def revert_the_last_merge(world):
    world.switch("main").git("revert", "--no-edit", "--mainline=1", "HEAD")
    world.push_head("main")


def test_a_rollback_passes_over_a_pin_that_an_earlier_environment_took_back(cluster, registry):
    release(cluster, registry, "1.1.0", ["dev"])
    release(cluster, registry, "1.2.0", ["dev", "staging"])
    roll_back(cluster, "dev")
    promote(cluster, "staging")

    roll_back(cluster, "staging")

    assert stages(cluster, "web") == ["1.1.0", "1.0.0", "1.0.0"]


def test_the_way_back_does_not_wait_even_two_environments_later(cluster, registry):
    cluster.commit(reconfigure(cluster, "from: staging,", "from: staging, after: 1d,"))
    release(cluster, registry, "1.1.0", ["dev"])
    release(cluster, registry, "1.2.0")
    roll_back(cluster, "dev")
    promote(cluster, "staging")

    result = cluster.bot("propose", "--local", "--json")

    assert lanes(result) == {"prod web": "created"}
    assert "downgrade" in result.stderr


def test_a_renamed_environment_does_not_get_the_pin_that_it_took_back(cluster, registry):
    release(cluster, registry, "1.1.0")
    roll_back(cluster, "prod")
    cluster.git("mv", "data/prod.yaml", "data/live.yaml")
    cluster.write({"manifest-bot.yml": cluster.read("manifest-bot.yml").replace("prod", "live")})

    result = cluster.bot("render")

    assert deployed(cluster, cluster.commit())["live", "web"] == "1.0.0"
    assert "live keeps the pins of prod" in result.stderr


def test_a_first_pin_is_not_one_that_was_taken_back(cluster, registry):
    cluster.write({"data/prod.yaml": "replicas: {}\nservices: [api]\n"}).bot("render")
    release(cluster, registry, "1.1.0", ["dev", "staging"])
    roll_back(cluster, "dev")

    cluster.write({"data/prod.yaml": "replicas: {}\n"}).bot("render")

    assert stages(cluster, "web", cluster.commit()) == ["1.0.0", "1.1.0", "1.0.0"]


def test_a_group_waits_until_all_of_it_has_stood(repo, registry):
    repo.write(fleet(registry, {"web": "group: shop", "api": "group: shop"})).bot("render", "--update")
    repo.commit()
    publish(registry, web="1.1.0", api="1.1.0")
    promote(repo, "dev")
    backdate(repo, hours=3)
    publish(registry, api="1.2.0")
    promote(repo, "dev")

    assert lanes(repo.bot("propose", "--local", "--json")) == {"staging api web": "waiting"}


def test_a_committed_file_does_not_bring_back_a_reverted_merge(on_github):
    start(on_github, FROM_A_FILE).push({"images/web": pinned(2)})
    on_github.propose()
    revert_the_last_merge(on_github)

    on_github.propose()

    assert pinned(1) in on_github.read("out/dev/web.yaml", "main")
    assert on_github.pulls() == []
    assert "`images/web` still names" in on_github.issue["body"]


def test_following_the_source_back_takes_nothing_back(on_github):
    start(on_github, FROM_A_FILE)

    for number in (2, 1, 2):
        on_github.build({"images/web": pinned(number)})

        assert pinned(number) in on_github.read("out/dev/web.yaml", "main")


def test_a_revert_is_remembered_after_the_project_has_moved(on_github, registry):
    start(on_github, fleet(registry, {"web": "automerge: [dev]"}))
    publish(registry, web="1.1.0")
    on_github.propose()
    revert_the_last_merge(on_github)
    maintainer = on_github.maintainer
    (maintainer.path / "deploy").mkdir()
    maintainer.git("mv", "manifest-bot.yml", "manifest-bot.lock", "data", "templates", "clusters", "deploy")
    maintainer.commit()
    on_github.push_head("main")

    result = on_github.propose("--config", "deploy/manifest-bot.yml", checkout=on_github.clone())

    assert lanes(result) == {}


def test_the_issue_names_a_bad_pin_that_has_no_way_back(on_github, registry):
    maintainer = start(on_github, fleet(registry, {"web": ""}, after=None)).switch("main")
    release(maintainer, registry, "1.1.0")
    roll_back(maintainer, "prod")
    release(maintainer, registry, "1.2.0")
    roll_back(maintainer, "staging")
    on_github.push_head("main")

    on_github.propose()

    assert "`web` is still at `1.2.0`" in on_github.issue["body"]


def test_an_image_does_not_wait_for_another_image_in_the_same_file(cluster, registry):
    together = reconfigure(cluster, "images: apart", "images: together")
    config = together["manifest-bot.yml"].replace("semver: '>=1'", "semver: '>=1', group: front", 1)
    one_file = '{% file "all.yaml" %}\na: {{ images.web }}\nb: {{ images.api }}\n{% endfile %}\n'
    cluster.write({"manifest-bot.yml": config, "templates/services.j2": one_file}).bot("render")
    cluster.commit()
    publish(registry, web="1.1.0", api="1.1.0")

    result = cluster.bot("propose", "--local", "--json")

    assert lanes(result) == {"dev": "created", "dev web": "created"}
    proposed = cluster.git("show", "manifest-bot/regenerate--dev.front:clusters/dev/eu/all.yaml")
    assert ("web:1.1.0" in proposed, "api:1.0.0" in proposed) == (True, True)


def test_updating_an_image_takes_a_pin_again_only_in_an_environment_that_is_named(cluster, registry):
    release(cluster, registry, "1.1.0")
    roll_back(cluster, "prod")
    publish(registry, web="1.2.0")

    cluster.bot("render", "--update", "web")
    cluster.commit()
    assert stages(cluster, "web") == ["1.2.0", "1.1.0", "1.0.0"]

    result = cluster.bot("render", "--update", "web", "--environment", "prod")
    cluster.commit()
    assert stages(cluster, "web") == ["1.2.0", "1.1.0", "1.1.0"]
    assert "1.1.0 in prod again, which had been taken back" in result.output


def test_the_pin_in_a_file_can_be_taken_again(project):
    project.write({"runner-image": pinned(2)}).bot("render")
    project.commit()
    project.bot("rollback", "runner")
    project.commit()

    project.bot("render", "--update", "runner")

    assert pinned(2) in project.read("out/web.yaml")
    project.bot("check")


def test_an_update_in_a_shallow_clone_says_what_it_cannot_know(on_github, registry):
    world = start(on_github, fleet(registry, {"web": ""}))
    world.push({"README.md": "more history"})
    publish(registry, web="1.1.0")

    assert "This clone is shallow" in world.clone("--depth=1").bot("render", "--update").output
