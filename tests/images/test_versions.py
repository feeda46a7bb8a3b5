"""References, ranges and tag patterns."""

import json
import random

import pytest

from bot.reference import parse_reference
from bot.versions.ranges import Range
from bot.versions.tags import TagRule
from bot.versions.version import parse_version
from tests.support.project import digest
from tests.support.tools import tool

OPERATORS = ["", "=", "!=", ">", "<", ">=", "=>", "<=", "=<", "~", "~>", "^"]
SUFFIXES = [""] * 8 + ["-0", "-1", "-rc.2", "-rc.10", "-rc", "-alpha", "+build"]


@pytest.mark.parametrize(
    ("text", "location", "tag"),
    [
        ("nginx", ("docker.io", "library/nginx"), None),
        ("nginx:5000", ("docker.io", "library/nginx"), "5000"),
        ("index.docker.io/library/nginx:1", ("docker.io", "library/nginx"), "1"),
        ("acme/app", ("docker.io", "acme/app"), None),
        ("localhost/app", ("localhost", "app"), None),
        (f"reg.test:5000/a/b:v1@{digest(1)}", ("reg.test:5000", "a/b"), "v1"),
        (f"[::1]:5000/a@{digest(1)}", ("[::1]:5000", "a"), None),
    ],
)
def test_references(text, location, tag):
    reference = parse_reference(text)

    assert (reference.location, reference.tag, str(reference)) == (location, tag, text)


def random_version(chance, parts="0012"):
    numbers = chance.choices(parts, k=chance.choice([1, 2, 3, 3]))
    return chance.choice(["", "", "v"]) + ".".join(numbers) + chance.choice(SUFFIXES)


def random_comparison(chance):
    bound = random_version(chance, "00011122xX*")
    return chance.choice(OPERATORS) + chance.choice(["", "", " "]) + bound


def random_range(chance):
    alternatives = []
    for _ in range(chance.choice([1, 1, 2])):
        comparisons = [random_comparison(chance) for _ in range(chance.choice([1, 1, 2]))]
        # Helm refuses a span after another comparison, and garbles one that touches `||`.
        if chance.random() < 0.15:
            comparisons[0] = f" {random_version(chance, '0012x')} - {random_version(chance, '0122x')} "
        alternatives.append(chance.choice([" ", ",", ", "]).join(comparisons))
    return chance.choice(["||", " || "]).join(alternatives)


def differences_from_helm(repo, seed, count):
    chance = random.Random(seed)
    versions = sorted({random_version(chance) for _ in range(120)})
    ranges = [random_range(chance) for _ in range(count)]
    template = """
        {{- range $range := .Values.ranges }}
        # {{ range $.Values.versions }}{{ ternary "y" "n" (semverCompare $range .) }}{{ end }}
        {{- end }}
        kind: Answers
    """
    repo.write({"Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0}", "templates/a.yaml": template})
    repo.write({"values.yaml": json.dumps({"ranges": ranges, "versions": versions})})
    result = repo.run(tool("helm"), "template", ".")
    assert result.returncode == 0, result.output
    rows = [line[2:] for line in result.stdout.splitlines() if line.startswith(("# y", "# n"))]
    differences = []
    for text, row in zip(ranges, rows, strict=True):
        ours = Range(text)
        for version, answer in zip(versions, row, strict=True):
            if (parse_version(version) in ours) != (answer == "y"):
                differences.append((text, version, answer))
    return differences


def test_random_ranges_hold_what_helm_says_they_hold(repo):
    assert differences_from_helm(repo, seed=1, count=400) == []


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("~=1.2", "1.9.0", "2.0.0"),
        ("~= 1.2.3", "1.2.9", "1.3.0"),
        ("==1.2.*", "1.2.9", "1.3.0"),
        ("==1.2", "1.2.0", "1.2.1"),
        (">= 1.2 , < 2 ,", "1.2.0", "2.0.0"),
        (">=1.2rc1", "1.2.0", "1.3.0-rc1"),
        (">1.2.3.4", "1.2.3.5", "1.2.3.4"),
    ],
)
def test_forms_that_helm_lacks(text, inside, outside):
    assert parse_version(inside) in Range(text)
    assert parse_version(outside) not in Range(text)


@pytest.mark.parametrize(
    ("pattern", "semver", "best_first", "left_out"),
    [
        (None, "*", "v1.10.0 1.10 1.9.0", "2 20270102 latest 2.0.0-rc1 2.0.0-alpine 2.0.0_arm64 1.2.3.4"),
        (
            "^(.+)-alpine$",
            None,
            "3.10.0-alpine 3.10-alpine 3.9.1-alpine 3-alpine",
            "4.0.0 stable-alpine 4.0.0-rc1-alpine 4.0.0a1-alpine 3.10.0-node18-alpine",
        ),
        ("(.+)-alpine", ">=4.0.0-0", "4.0.0-alpine 4.0.0-rc10-alpine 4.0.0rc9-alpine", "3.0-alpine 4.1-alpine-slim"),
        (None, ">=1.0.0-0", "2.0.0-rc1 1.1.0-main.5 1.0.0 1.0.0-rc1", "2.0.0-rc1-alpine 1.0.0-alpine"),
        (r"^main-\w+-(\d+)$", None, "main-0ab-100 main-fff-99", "pr-abc-200"),
        (r"^main-\w+-(?P<build>\d+)$", "<100", "main-fff-99", "main-0ab-100"),
        ("^(.+)$", None, "2027-01-02T10-00Z 2027-01-02 2026-12-31", "latest"),
        (r"(\d{8}\.\d+)", ">=20270101", "20270102.1 20270101.10 20270101.9", "20261231.5"),
        (r"(.+-r\d+)", "^1", "1.2.4-r0 1.2.3-r10 1.2.3-r9", "2.0.0-r0"),
        (r"([\d.]+(?:-rc\d+)?)", None, "1.1.0 1.1.0-rc10 1.1.0-rc9 1.0.0", "2.0.0-beta1"),
        (r"(?:(\d+)|latest)", None, "2 1", "latest"),
    ],
)
def test_tags_order_by_their_numbers(pattern, semver, best_first, left_out):
    tags = sorted(f"{best_first} {left_out}".split())

    assert TagRule(semver, pattern).best_first(tags) == best_first.split()
