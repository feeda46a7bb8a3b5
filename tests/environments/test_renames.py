"""An environment that is renamed goes on running the images that it runs today."""

import re

import pytest

from bot.plan.renames import match_renames
from tests.environments.releases import merge, propose, revert, roll_back
from tests.support.fleet import backdate, deployed, fleet, lanes, promote, publish
from tests.support.project import pinned
from tests.support.sandbox import Sandbox

CONFIG = """\
environments: {dev: {}, staging: {from: dev}, prod: {from: staging}}
images: {web: {file: image, hold: []}}
targets:
  app: {matrix: {environment: [dev, staging, prod]}, templates: t, output: 'out/{environment}'}
"""
LONG_NAMES = {"dev": "development", "staging": "staging-eu", "prod": "production"}


@pytest.fixture(scope="module")
def _released(tmp_path_factory):
    repo = Sandbox(tmp_path_factory.mktemp("released"))
    repo.git("init", "--quiet")
    repo.write({"manifest-bot.yml": CONFIG, "t/web.yaml.j2": "image: {{ images.web }}\n"})
    for number, environments in {1: "dev staging prod", 2: "dev staging prod", 3: "dev staging", 4: "dev"}.items():
        repo.write({"image": pinned(number)})
        for environment in environments.split():
            repo.bot("render", "--update", "--environment", environment)
            repo.commit()
    return repo


@pytest.fixture
def stages(repo, _released):
    """Image 4 runs in dev, 3 in staging and 2 in prod. Each has had the lower ones before."""
    return repo.copy_from(_released)


def renamed(config=CONFIG, **names):
    for old, new in names.items():
        config = re.sub(rf"\b{old}\b", new, config)
    return {"manifest-bot.yml": config}


def running(repo):
    """The number of the image in each folder of outputs."""
    outputs = repo.path.glob("out/*/web.yaml")
    return {path.parent.name: int(path.read_text().rpartition(":")[2], 16) for path in outputs}


def propose_and_merge(repo, environment=None):
    propose(repo)
    merge(repo, environment)


@pytest.mark.parametrize(
    ("gone", "new", "expected"),
    [
        ("prod", "live", {"live": "prod"}),
        ("", "live", {}),
        ("prod", "production qa", {"production": "prod"}),
        ("production", "prod qa", {"prod": "production"}),
        ("prod", "prod-eu prod-us", {"prod-eu": "prod", "prod-us": "prod"}),
        ("prod staging", "production preprod", {"production": "prod", "preprod": "staging"}),
    ],
)
def test_names_that_tell_what_was_renamed(gone, new, expected):
    renames = match_renames(gone.split(), new.split())

    assert renames.former == expected
    assert renames.doubtful == {}


@pytest.mark.parametrize(
    ("gone", "new"),
    [("prod", "live qa"), ("prod qa", "live"), ("prod-eu prod-us", "prod"), ("prod staging", "production prod-canary")],
)
def test_names_that_do_not(gone, new):
    renames = match_renames(gone.split(), new.split())

    assert renames.former == {}
    assert renames.doubtful == {name: set(gone.split()) for name in new.split()}


@pytest.mark.parametrize(("hold", "command"), [("[]", "render"), ("[prod]", "render --update")])
def test_a_renamed_environment_keeps_its_pin_and_says_so(stages, hold, command):
    stages.write(renamed(CONFIG.replace("[]", hold), prod="production"))

    result = stages.bot(*command.split())

    assert running(stages)["production"] == 2
    assert "production keeps the pins of prod" in result.stderr


def test_a_held_environment_that_follows_the_source_keeps_its_pin(stages):
    stages.write({**renamed(CONFIG.replace("[]", "[dev]"), dev="edge"), "image": pinned(5)}).bot("render")

    assert running(stages) == {"edge": 4, "staging": 3, "prod": 2}


def test_a_rename_alone_takes_nothing_from_the_registry(repo, registry):
    repo.write(fleet(registry, {"web": "hold: [dev]"})).bot("render", "--update")
    publish(registry, web="1.1.0")
    repo.commit({**renamed(repo.read("manifest-bot.yml"), dev="edge"), "data/edge.yaml": "replicas: {}"})

    propose_and_merge(repo, "edge")

    assert deployed(repo)["edge", "web"] == "1.0.0"


def test_several_are_renamed_by_pull_requests_that_merge_one_by_one(stages):
    stages.commit(renamed(**LONG_NAMES))

    for environment in ("production", "staging-eu", "development", None):
        propose_and_merge(stages, environment)

    assert running(stages) == {"development": 4, "staging-eu": 3, "production": 2}
    stages.bot("check")


def test_each_half_of_a_split_environment_keeps_the_pin(stages):
    config = CONFIG.replace("prod: {from: staging}", "prod-eu: {from: staging}, prod-us: {from: staging}")
    stages.commit({"manifest-bot.yml": config.replace("prod]", "prod-eu, prod-us]")})

    for environment in ("prod-eu", "prod-us", None):
        propose_and_merge(stages, environment)

    assert running(stages) == {"dev": 4, "staging": 3, "prod-eu": 2, "prod-us": 2}


def test_an_environment_that_is_added_after_a_rename_is_new(stages):
    stages.commit(renamed(prod="production"))
    propose_and_merge(stages, "production")
    config = stages.read("manifest-bot.yml").replace("dev: {}", "dev: {}, qa: {from: dev}")

    stages.write({"manifest-bot.yml": config.replace("[dev,", "[dev, qa,")}).bot("render")

    assert running(stages)["qa"] == 4


def test_renames_that_cannot_be_told_apart_are_refused_until_the_lock_has_them(stages):
    stages.write(renamed(staging="blue", prod="green"))

    stages.refuses("render", says=["blue", "prod or staging", "rename its key in the lock"])
    lock = stages.read("manifest-bot.lock").replace('"staging":', '"blue":').replace('"prod":', '"green":')
    stages.write({"manifest-bot.lock": lock}).bot("render")

    assert running(stages) == {"dev": 4, "blue": 3, "green": 2}
    stages.commit()
    stages.bot("rollback", "web", "--environment", "green")
    assert running(stages)["green"] == 1


def test_outputs_that_stay_in_their_folders_tell_which_is_which(stages):
    config = CONFIG.replace("dev, staging, prod]", "dev]")
    for environment, folder in {"blue": "staging", "green": "prod"}.items():
        config += f"  {environment}: {{matrix: {{environment: [{environment}]}}, templates: t, output: out/{folder}}}\n"
    config = config.replace("staging: {from: dev}, prod: {from: staging}", "blue: {from: dev}, green: {from: blue}")

    stages.write({"manifest-bot.yml": config}).bot("render")

    assert running(stages) == {"dev": 4, "staging": 3, "prod": 2}


def test_a_held_target_that_leaves_its_environment_keeps_the_pin_of_its_outputs(stages):
    config = CONFIG.replace("staging, prod]", "staging]").replace("hold: []", "hold: true")
    stages.commit({"manifest-bot.yml": config + "  alone: {templates: t, output: out/prod}\n"})

    propose_and_merge(stages)
    propose_and_merge(stages, "prod")

    assert running(stages)["prod"] == 2
    stages.bot("check")


def test_rollback_reaches_back_before_a_rename(stages):
    stages.write(renamed(prod="production")).bot("render")
    stages.commit()

    stages.bot("rollback", "web", "--environment", "production")

    assert running(stages)["production"] == 1


@pytest.mark.parametrize("take_back", [roll_back, revert])
def test_a_pin_that_was_taken_back_stays_out_after_a_rename(stages, take_back):
    promote(stages, "prod")
    take_back(stages, "prod")
    stages.write(renamed(prod="production")).bot("render")
    stages.commit()

    stages.bot("render", "--update", "--environment", "production")

    assert running(stages)["production"] == 2


def replaced_by_an_unrelated_one(repo, old):
    """`old` follows the source and runs image 5. It goes, and `eu` comes, which takes its pins from staging."""
    config = CONFIG.replace("dev: {}", f"{old}: {{}}, dev: {{}}").replace("[dev,", f"[{old}, dev,")
    for number in (6, 5):
        repo.write({"manifest-bot.yml": config, "image": pinned(number)}).bot("render")
        repo.commit()
    return config.replace(f"{old}: {{}}", "eu: {from: staging}").replace(f"[{old},", "[eu,")


@pytest.mark.parametrize("old", ["sandbox", "eu-canary"])
def test_a_guess_gives_no_pin_that_has_not_passed_the_environment_before(stages, old):
    stages.commit({"manifest-bot.yml": replaced_by_an_unrelated_one(stages, old)})

    stages.refuses("render", says=f"eu is either new, or {old} under another name")
    statuses = lanes(propose(stages, status=2))
    assert (statuses["None"], statuses["eu"]) == ("waiting", "error")


def test_a_folder_above_the_outputs_of_a_removed_environment_is_not_its_place(stages):
    config = replaced_by_an_unrelated_one(stages, "sandbox").replace("[eu, ", "[")
    config += "  eu: {matrix: {environment: [eu]}, templates: t, output: out}\n"

    stages.write({"manifest-bot.yml": config}).refuses("render", says="eu is either new, or sandbox")


def test_an_environment_that_starts_from_other_pins_has_a_history_of_its_own(stages):
    config = replaced_by_an_unrelated_one(stages, "sandbox")
    stages.write({"manifest-bot.yml": CONFIG}).bot("render")
    stages.write({"manifest-bot.yml": config}).bot("render")
    stages.commit()

    stages.bot("rollback", "web", "--environment", "eu", status=2)

    assert running(stages)["eu"] == 3


@pytest.mark.parametrize("leaving", ["prod", "staging, prod"])
def test_a_held_target_that_leaves_for_another_folder_keeps_the_pin_promoted_furthest(stages, leaving):
    config = CONFIG.replace(f", {leaving}]", "]").replace("hold: []", "hold: true")
    stages.commit({"manifest-bot.yml": config + "  alone: {templates: t, output: out/alone}\n"})

    for environment in (None, *leaving.split(", ")):
        propose_and_merge(stages, environment)

    assert running(stages)["alone"] == 2
    stages.bot("check")


def test_rollback_after_a_guessed_rename_gives_no_pin_that_the_environment_before_never_had(stages):
    config = replaced_by_an_unrelated_one(stages, "sandbox")
    stages.write({"image": pinned(7)}).bot("render")
    stages.commit()
    promote(stages, "staging")
    stages.write({"manifest-bot.yml": config}).bot("render")
    stages.commit()

    stages.bot("rollback", "web", "--environment", "eu", status=2)

    assert running(stages)["eu"] == 7


def followed_by_prod(first):
    """Prod is held, and takes its pins from `first` two hours after they arrive there."""
    return f"""
        environments: {{{first}: {{}}, prod: {{from: {first}, after: 2h}}}}
        images: {{web: {{file: image, hold: [prod]}}}}
        targets:
          app: {{matrix: {{environment: [{first}, prod]}}, templates: t, output: 'out/{{environment}}'}}
    """


@pytest.mark.parametrize("earlier", ["sandbox", "qa"], ids=["it replaces another", "it was there before"])
def test_the_wait_after_an_added_environment_starts_when_it_is_added(repo, earlier):
    repo.write({"t/web.yaml.j2": "image: {{ images.web }}\n"})
    for name, number in [(earlier, 1), (earlier, 2), ("sandbox", 2)]:
        repo.write({"manifest-bot.yml": followed_by_prod(name), "image": pinned(number)}).bot("render")
        repo.commit()
    backdate(repo, hours=3)
    repo.write({"manifest-bot.yml": followed_by_prod("qa").replace(", hold: [prod]", "")}).bot("render")
    repo.commit()

    assert lanes(propose(repo)) == {"prod": "waiting"}
    backdate(repo, hours=3)
    assert lanes(propose(repo)) == {"prod": "created"}
