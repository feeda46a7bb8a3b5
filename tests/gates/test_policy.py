"""The changes to a config that weaken a safeguard."""

import pytest
import yaml

from bot.config.load import read_config
from bot.config.project import Project
from bot.gates.policy import policy_warnings
from bot.trees.working import WorkingTree

BASE = """
    environments: {dev: {}, staging: {from: dev, after: 2h}, prod: {from: staging, after: 1d}}
    images:
      web: {track: registry.test/web, semver: ^1.2, automerge: [dev, staging]}
      api: {file: images/api}
    targets: {all: {templates: templates, output: out}}
    gates:
      schema: {run: "sh ci/check.sh --rules=rules out .", before_push: true, allow_inherited: false}
    ledgers: {rules: {path: policy.json, candidate: a.json, verdict: b.json}}
    protected: [secrets, "*.pem"]
"""
SKIPPED = "sha256:" + "0" * 64


@pytest.fixture
def warnings(tmp_path):
    def project(edits):
        """`edits` maps dotted keys to new values. None removes a key."""
        config = yaml.safe_load(BASE)
        for dotted, value in edits.items():
            *parents, last = dotted.split(".")
            section = config
            for key in parents:
                section = section[key]
            section[last] = value
            if value is None:
                del section[last]
        return Project(
            read_config(yaml.safe_dump(config), "x"), "team/manifest-bot.yml", WorkingTree(tmp_path), tmp_path
        )

    def between(before, after, changed=()):
        earlier = None if before is None else project(before)
        return ["".join(line) for line in policy_warnings(earlier, project(after), changed)]

    return between


@pytest.mark.parametrize(
    ("edits", "says"),
    [
        ({"gates.schema": None}, "Gate schema is removed."),
        ({"gates.schema.run": "true"}, "Gate schema has another run"),
        ({"gates.schema.timeout": 5}, "Gate schema has another timeout"),
        ({"gates.schema.allow_inherited": True}, "Gate schema is weakened: a failure that the base has too"),
        ({"gates.schema.before_push": False}, "Gate schema is weakened: it no longer runs before the push."),
        ({"ledgers": None}, "policy.json is no longer ledger rules"),
        ({"ledgers.rules.path": "other.json"}, "policy.json is no longer ledger rules"),
        ({"protected": ["secrets"]}, "No longer in protected: *.pem"),
        ({"images.api.automerge": True}, "New automerge: the bot may merge api in dev, staging, prod with"),
        ({"images.web.automerge": ["dev", "prod"]}, "New automerge: the bot may merge web in prod with"),
        ({"images.db": {"file": "db", "automerge": ["dev"]}}, "New automerge: the bot may merge db in dev with"),
        ({"images.web.track": "registry.test/other"}, "covers more in dev, staging, by a change of its track."),
        ({"images.web": {"file": "web", "automerge": ["dev"]}}, "by a change of its track, file"),
        ({"images.web.tags": "^v(.+)$"}, "by a change of its tags."),
        ({"images.web.repin": ["jobs/*.yaml"]}, "by a change of its repin."),
        ({"environments.staging.after": "1h"}, "covers more in staging: by a change of environments"),
        ({"environments.staging": {}}, "covers more in staging: by a change of environments"),
    ],
)
def test_a_change_of_the_config_that_is_flagged(warnings, edits, says):
    (line,) = warnings({}, edits)
    assert says in line


@pytest.mark.parametrize(
    "edits",
    [
        {},
        {"gates.lint": {"run": "true"}},
        {"protected": ["secrets", "*.pem", "keys"]},
        {"images.web.automerge": ["dev"]},
        {"images.web.hold": True},
        {"images.web.skip": [SKIPPED]},
        {"images.api.file": "elsewhere"},
        {"environments.staging.after": "3h"},
        {"environments.prod.after": "1m"},
        {"environments.qa": {"from": "dev", "after": "2h"}, "environments.staging.from": "qa"},
    ],
)
def test_a_change_of_the_config_that_grants_nothing(warnings, edits):
    assert warnings({}, edits) == []


@pytest.mark.parametrize(
    ("before", "after", "says"),
    [
        ({"images.web.hold": ["dev"]}, {}, "the bot may merge web in dev with"),
        ({"images.web.skip": [SKIPPED]}, {}, "by a change of its skip"),
        ({"images.api.automerge": True}, {"images.api.automerge": True, "environments.qa": {}}, "merge api in qa with"),
        (None, {}, "the bot may merge web in dev, staging with"),
    ],
)
def test_other_ways_to_gain_a_grant(warnings, before, after, says):
    (line,) = warnings(before, after)
    assert says in line


@pytest.mark.parametrize(
    ("semver", "widens"),
    [
        ("~1.2", False),
        (">=1.2, <2", False),
        ("^1.3 || 1.2.5", False),
        ("^1", True),
        (">=1.2", True),
        (">=1.2 <=2.0.0", True),
        ("^1.2 || >3.0.0 <3.0.2", True),
        ("^1.2.0-0", True),
        ("*", True),
    ],
)
def test_a_range_is_flagged_if_it_takes_a_new_version(warnings, semver, widens):
    assert bool(warnings({}, {"images.web.semver": semver})) == widens


@pytest.mark.parametrize(
    ("path", "lines"),
    [
        ("team/policy.json", ["Ledger rules is edited: policy.json"]),
        ("team/secrets/.env", ["Edited, and protected: secrets/.env"]),
        ("team/KEY.pem", ["Edited, and protected: KEY.pem"]),
        ("team/ci/check.sh", ["Gate schema may have changed, since its command names ci/check.sh"]),
        ("team/rules/a.rego", ["Gate schema may have changed, since its command names rules/a.rego"]),
        ("team/out/web.yaml", []),
        ("team/data.yaml", []),
        ("policy.json", []),
    ],
)
def test_a_changed_file(warnings, path, lines):
    assert warnings({}, {}, [path]) == lines


def test_either_sides_config_guards_a_file(warnings):
    unguarded = {"ledgers": None, "protected": None}
    edits = {"Ledger rules is edited: policy.json", "Edited, and protected: a.pem"}
    assert edits <= set(warnings({}, unguarded, ["team/policy.json", "team/a.pem"]))
    assert edits <= set(warnings(unguarded, {}, ["team/policy.json", "team/a.pem"]))


def test_a_ledger_behind_a_symlink(warnings, tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team/policy.json").symlink_to("../shared.json")
    assert warnings({}, {}, ["shared.json"]) == ["Ledger rules is edited: ../shared.json"]


def test_a_link_or_submodule_that_holds_the_ledger(warnings):
    nested = {"ledgers.rules.path": "vendor/policy.json"}
    assert warnings(nested, nested, ["team/vendor"]) == ["Ledger rules is edited: vendor"]
