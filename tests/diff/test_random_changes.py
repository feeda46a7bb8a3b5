"""Any change of content is reported, and nothing else is."""

import copy
import json
import random

import yaml

from tests.support.reviews import review, rows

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
    if shape < 1.3:
        return [random_value(rng, depth + 1) for _ in range(rng.randint(0, 3))]
    return rng.choice(SCALARS)


def mutate(rng, value):
    keys = list(value) if isinstance(value, dict) else list(range(len(value)))
    key = rng.choice(keys or [None])
    roll = rng.random()
    if key is not None and isinstance(value[key], dict | list) and roll < 0.7:
        mutate(rng, value[key])
    elif key is not None and roll < 0.15:
        del value[key]
    elif isinstance(value, list):
        item = value.pop() if value and roll < 0.5 else random_value(rng, 2)
        value.insert(rng.randint(0, len(value)), item)
    else:
        value[rng.choice(KEYS)] = random_value(rng, 2)


def test_no_change_of_content_goes_unreported_and_none_is_invented():
    rng = random.Random(1)
    for _ in range(1500):
        old = {"top": random_value(rng), "kind": rng.choice(["Secret", "Other"])}
        new = copy.deepcopy(old)
        mutate(rng, new)
        before = yaml.dump(old, Dumper=yaml.CSafeDumper)
        after = yaml.dump(new, Dumper=yaml.CSafeDumper, default_flow_style=True)

        made = review(before, after)

        is_reported = [change for _, _, change in rows(made)] != ["comments, order or layout only"]
        assert is_reported == (json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True)), (old, new)
