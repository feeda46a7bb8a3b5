"""Each environment has pins of its own. `render`, `images` and `rollback`, with no forge."""

import re

import pytest

from tests.support.fleet import (
    ENVIRONMENTS,
    backdate,
    deployed,
    fleet,
    lanes,
    outputs,
    promote,
    publish,
    reconfigure,
    stages,
)
from tests.support.world import digest, pinned

BROKEN_DEV = {"data/dev.yaml": "replicas: ["}


@pytest.fixture
def cluster(repo, registry):
    repo.write(fleet(registry, {"web": "", "api": ""})).bot("render", "--update")
    repo.commit(message="Start")
    return repo


def release(cluster, registry, environments=ENVIRONMENTS, **versions):
    publish(registry, **versions)
    for environment in environments:
        promote(cluster, environment, *versions)


def proposed(cluster, *options, status=0):
    return lanes(cluster.bot("propose", "--local", "--json", *options, status=status))


def changed(cluster):
    return [line.split()[-1] for line in cluster.git("status", "--short").splitlines()]


def test_a_matrix_makes_a_target_for_each_combination(cluster):
    assert len(cluster.git("ls-files", "clusters").split()) == 12
    assert "namespace: staging-us\n" in cluster.read("clusters/staging/us/web.yaml")
    assert set(deployed(cluster).values()) == {"1.0.0"}
    cluster.bot("check")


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


@pytest.mark.parametrize(("hours", "offered"), [(1.9, False), (2.1, True)])
def test_a_promotion_is_offered_once_the_pin_has_stood_for_long_enough(cluster, registry, hours, offered):
    release(cluster, registry, ["dev"], web="1.1.0")
    backdate(cluster, hours)
    cluster.commit({"README.md": "a later commit"})

    assert (proposed(cluster).get("staging web") == "created") == offered


def test_the_wait_starts_with_the_merge_and_not_with_the_commit(cluster, registry):
    cluster.git("checkout", "--quiet", "-b", "topic")
    release(cluster, registry, ["dev"], web="1.1.0")
    backdate(cluster, hours=3)
    cluster.git("checkout", "--quiet", "-B", "main", "topic^")
    cluster.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")

    assert proposed(cluster).get("staging web") != "created"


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
    first, second = (f"r.example.test/worker@{digest(number)}" for number in (1, 2))
    jobs = {f"overlays/{environment}/job.yaml": f"image: {first}\n" for environment in ("dev", "prod")}
    repo.write({"manifest-bot.yml": config, "image": first, **jobs}).bot("render")
    repo.commit()

    repo.write({"image": second}).bot("render")

    assert second in repo.read("overlays/dev/job.yaml")
    assert first in repo.read("overlays/prod/job.yaml")
    repo.commit()
    promote(repo, "prod", "worker")
    assert second in repo.read("overlays/prod/job.yaml")


def test_the_option_limits_a_command_to_one_environment(cluster):
    cluster.commit({**BROKEN_DEV, "data/staging.yaml": "replicas: {web: 2}", "data/prod.yaml": "replicas: {web: 3}"})
    expected = [*outputs("prod", "web"), "manifest-bot.lock"]

    for command, status in {"check": 1, "diff": 0, "render": 0}.items():
        result = cluster.bot(command, "--json", "--environment", "prod", status=status)
        assert result.json["files"] == {"added": [], "changed": expected, "removed": []}

    assert proposed(cluster, "--environment", "prod") == {"prod": "created"}
    cluster.bot("check", "--environment", "prod")
    cluster.bot("check", "--environment", "staging", status=1)


def test_a_limited_render_leaves_the_rest_to_the_next(cluster):
    cluster.write({"data/common.yaml": "services: [web]"}).bot("render", "--environment", "dev")

    result = cluster.bot("render", "--json")

    assert result.json["files"]["removed"] == [*outputs("prod", "api"), *outputs("staging", "api")]


@pytest.mark.parametrize("command", ["render", "check", "diff", "propose --local", "rollback web"])
def test_an_unknown_environment_is_refused(cluster, command):
    cluster.refuses(*command.split(), "--environment", "prdo", says=["prdo", "prod"])


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("dev: {}", "dev: {from: prod}", "dev"),
        ("dev: {}", "dev: {from: dev}", "dev"),
        ("from: dev", "from: deev", "deev"),
        ("after: 2h", "after: soon", "after"),
        ("after: 2h", "after: -2h", "after"),
        ("after: 2h", "after: 2", "after"),
        ("dev: {}", "dev: {after: 2h}", "after"),
        ("'>=1'", "'>=1', automerge: [qa]", "qa"),
        ("'>=1'", "'>=1', hold: [qa]", "qa"),
        ("[dev, staging, prod]", "[dev, staging, qa]", "qa"),
        ("{environment}/{region}", "{environment}/{zone}", "zone"),
        ("images: apart", "images: alone", "images"),
    ],
)
def test_a_mistake_in_the_config_is_named_with_its_line(repo, registry, old, new, says):
    repo.write(fleet(registry, {"web": ""}))
    repo.write(reconfigure(repo, old, new))

    result = repo.refuses("check", "--json", says=says)

    assert result.json["error"]["file"] == "manifest-bot.yml"
    assert result.json["error"]["line"]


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


def roll_back(cluster, environment):
    cluster.bot("rollback", "web", "--environment", environment)
    cluster.commit()


def revert(cluster, environment):
    commit = cluster.git("log", "--max-count=1", "--format=%H", "--", f"clusters/{environment}")
    cluster.git("revert", "--no-edit", commit)


@pytest.mark.parametrize("take_back", [roll_back, revert])
def test_a_pin_that_was_taken_back_is_not_proposed_again_and_its_successor_is(cluster, registry, take_back):
    release(cluster, registry, ["dev"], web="1.1.0")
    take_back(cluster, "dev")
    backdate(cluster, hours=3)

    assert proposed(cluster) == {}

    publish(registry, web="1.2.0")
    assert proposed(cluster) == {"dev web": "created"}


@pytest.mark.parametrize("take_back", [roll_back, revert])
def test_a_later_environment_that_has_it_is_offered_the_way_back(cluster, registry, take_back):
    release(cluster, registry, web="1.1.0")
    take_back(cluster, "staging")
    backdate(cluster, hours=3)

    result = cluster.bot("propose", "--local", "--json")

    assert lanes(result) == {"prod web": "created"}
    assert stages(cluster, "web", result.json["pull_requests"][0]["branch"]) == ["1.1.0", "1.0.0", "1.0.0"]
    assert "downgrade" in result.stderr.lower()


def test_a_pin_that_dev_took_back_goes_no_further_than_it_got(cluster, registry):
    release(cluster, registry, ["dev", "staging"], web="1.1.0")
    roll_back(cluster, "dev")
    backdate(cluster, hours=3)

    assert proposed(cluster) == {"staging web": "created"}


def test_the_successor_of_a_pin_that_was_taken_back_waits_like_any_other(cluster, registry):
    release(cluster, registry, ["dev", "staging"], web="1.1.0")
    roll_back(cluster, "dev")
    backdate(cluster, hours=3)
    release(cluster, registry, ["dev"], web="1.2.0")

    early = cluster.bot("propose", "--local", "--json", "--environment", "staging")

    for lane in early.json["pull_requests"]:
        assert lane["status"] == "waiting" or stages(cluster, "web", lane["branch"])[1] == "1.0.0"
    backdate(cluster, hours=3)
    late = cluster.bot("propose", "--local", "--json", "--environment", "staging")
    assert stages(cluster, "web", late.json["pull_requests"][0]["branch"])[1] == "1.2.0"
    assert "downgrade" not in late.stderr.lower()


@pytest.mark.parametrize("take_back", [roll_back, revert])
def test_a_release_that_was_passed_over_is_not_proposed_in_place_of_one_taken_back(cluster, registry, take_back):
    publish(registry, web="1.1.0")
    release(cluster, registry, ["dev"], web="1.2.0")

    take_back(cluster, "dev")

    assert proposed(cluster) == {}


@pytest.mark.parametrize("take_back", [roll_back, revert])
def test_an_update_of_everything_does_not_bring_it_back(cluster, registry, take_back):
    release(cluster, registry, ["dev"], web="1.1.0")
    take_back(cluster, "dev")

    cluster.bot("render", "--update")

    assert changed(cluster) == []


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


def test_a_file_image_with_hold_keeps_its_pin(project):
    project.write(reconfigure(project, "file: runner-image", "file: runner-image, hold: true"))

    project.write({"runner-image": pinned(2)}).bot("render")

    assert pinned(1) in project.read("out/web.yaml")


def test_an_environment_that_is_removed_takes_its_outputs_and_pins_along(cluster):
    cluster.write(reconfigure(cluster, "  prod: {from: staging, labels: [prod]}\n", ""))
    cluster.commit(reconfigure(cluster, "[dev, staging, prod]", "[dev, staging]"))

    proposal = cluster.bot("propose", "--local", "--json")
    result = cluster.bot("render", "--json")

    removed = sorted([*outputs("prod", "api"), *outputs("prod", "web")])
    assert proposal.json["files"]["removed"] == removed
    assert result.json["files"]["removed"] == removed
    assert "prod" not in cluster.read("manifest-bot.lock")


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


def test_rollback_asks_which_environment(cluster, registry):
    release(cluster, registry, web="1.1.0")

    cluster.refuses("rollback", "web", says=["--environment", "dev", "staging", "prod"])


@pytest.mark.parametrize("command", [("render",), ("render", "--environment", "prod")], ids=" ".join)
def test_two_environments_cannot_write_one_file(cluster, command):
    target = "  one: {matrix: {environment: [dev]}, templates: one, output: shared}\n"
    cluster.write({**reconfigure(cluster, "targets:\n", f"targets:\n{target}"), "one/a.txt.j2": "{{ environment }}"})
    cluster.bot("render")
    other = target.replace("one:", "two:").replace("dev", "prod")
    cluster.commit(reconfigure(cluster, "targets:\n", f"targets:\n{other}"))

    cluster.refuses(*command, says="a.txt")


def test_a_repin_glob_that_names_the_image_in_no_environment_is_an_error(cluster):
    cluster.write(reconfigure(cluster, "'>=1'", "'>=1', repin: ['overlays/{environment}/*.yaml']"))

    cluster.refuses("render", says="images.web.repin")
