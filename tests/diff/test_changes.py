import copy
import json
import random

import pytest
import yaml

from tests.support.reviews import review, rows


def resource(name, kind="Deployment", **spec):
    return yaml.safe_dump({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})


def test_documents_that_swap_places_are_one_change():
    a, b = (resource("a", containers=[{"name": "x", "image": "1"}, {"name": "y", "image": n}]) for n in "23")
    assert rows(review(f"{a}---\nnameless: 1\n---\n{resource('b')}", f"{resource('b')}---\n{b}---\nnameless: 1\n")) == [
        ("Deployment a in a.yaml", "spec.containers[y].image", '"2" → "3"')
    ]


def test_a_wave_and_one_line_are_two_rows():
    def side(label, line):
        text = "".join(f"line {line if n == 150 else n}\n" for n in range(300))
        return {f"apps/{n}.yaml": resource(f"s{n}", label=label) for n in range(50)} | {
            "c.yaml": resource("c", "ConfigMap", text=text)
        }

    assert rows(review(side("a", 150), side("b", "new"))) == [
        ("50 Deployments in apps/", "spec.label", "a → b"),
        ("ConfigMap c in c.yaml", "spec.text", "- line 150 / + line new"),
    ]


def test_a_move_is_followed_only_where_the_identity_is_unique():
    moved = review({"a.yaml": resource("a", n=1)}, {"b.yaml": resource("a", n=2)})
    assert [change for _, _, change in rows(moved)] == ["moved from another file", "1 → 2"]
    prod = {"prod.yaml": resource("a")}
    namesake = review({"dev.yaml": resource("a"), **prod}, {"test.yaml": resource("a"), **prod})
    assert [change for _, _, change in rows(namesake)] == ["removed", "added"]


@pytest.mark.parametrize(
    ("old", "new", "field", "change"),
    [
        ("args: [a, b]", "args: [b, a]", "args", "reordered [a, b] → [b, a]"),
        ("env: [name: A, name: B]", "env: [name: B, name: A]", "env", "reordered [A, B] → [B, A]"),
        ("args: [a, c]", "args: [a, b, c]", "args[1]", "added b"),
        ("""c: '{"a": {"b": 1}}'""", """c: '{"a": {"b": 2}}'""", "c.a.b", "1 → 2"),
        ('c: "a: 1\\nb: 1"', 'c: "a: 1\\nb: 2"', "c.b", "1 → 2"),
        ("a: 1", "a: true", "a", "1 → true"),
        ("a: 1.1", "a: 1.10", "a", "1.1 → 1.10"),
        ("a: 2024-01-01", "a: '2024-01-01'", "a", '2024-01-01 → "2024-01-01"'),
        ("a: !Ref x", "a: !Sub x", "a", "!Ref x → !Sub x"),
        ("a: 1", "a: 1 # why", "", "comments, order or layout only"),
        ("a: 1", "a: [", "", "changed, and one side does not parse"),
    ],
)
def test_one_change(old, new, field, change):
    assert rows(review(old, new)) == [("a.yaml", field, change)]


def test_ignored_paths_are_counted():
    made = review(
        "m: {build: 1, builder: 1}\nl: [{name: x, a: 1}]",
        "m: {build: 2, builder: 2}\nl: [{name: x, a: 2}]",
        ignore=("m.build", "l.a"),
    )
    assert (made.ignored, [field for _, field, _ in rows(made)]) == (2, ["m.builder"])
    quiet = review("m: {build: 1}", "m: {build: 2}", ignore=("m.*",))
    assert (quiet.ignored, quiet.rows, quiet.files) == (1, [], [])


SCALARS = [
    0,
    1,
    1.0,
    True,
    False,
    None,
    "",
    "1",
    "a",
    "b",
    "a\nb",
    "a\nc\n",
    '{"a": 1}',
    '{"a":1}',
    "a: 1\n",
    "a: 1 # c\n",
]
KEYS = ["name", "id", "kind", "metadata", "password", "value", "data"]


def random_value(rng, depth=0):
    shape = rng.random() * (depth + 1)
    if shape < 0.8:
        return {key: random_value(rng, depth + 1) for key in rng.sample(KEYS, rng.randint(0, 4))}
    return [random_value(rng, depth + 1) for _ in range(rng.randint(0, 3))] if shape < 1.3 else rng.choice(SCALARS)


def mutate(rng, value):
    keys = list(value) if isinstance(value, dict) else list(range(len(value)))
    key, roll = rng.choice(keys or [None]), rng.random()
    if key is not None and isinstance(value[key], dict | list) and roll < 0.7:
        mutate(rng, value[key])
    elif key is not None and roll < 0.15:
        del value[key]
    elif isinstance(value, list):
        value.insert(rng.randint(0, len(value)), value.pop() if value and roll < 0.5 else random_value(rng, 2))
    else:
        value[rng.choice(KEYS)] = random_value(rng, 2)


def test_no_change_of_content_goes_unreported_and_none_is_invented():
    rng = random.Random(1)
    for _ in range(1500):
        old = {"top": random_value(rng), "kind": rng.choice(["Secret", "Other"])}
        mutate(rng, new := copy.deepcopy(old))
        made = review(yaml.safe_dump(old), yaml.safe_dump(new, default_flow_style=True))
        is_reported = [change for _, _, change in rows(made)] != ["comments, order or layout only"]
        assert is_reported == (json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True)), (old, new)
