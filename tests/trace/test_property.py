"""Change one value in the data, and each line that changes is traced to it."""

import copy
import json
import random
from difflib import SequenceMatcher

import pytest
import tomlkit
import yaml

from bot.yaml.paths import format_path, leaves
from tests.support.tracing import answers, config, evaluated, texts

MACROS = """\
{% macro labels(service, more={}) %}
app: {{ service.name }}
{{ defaults.labels | combine(service.labels, more) | to_yaml }}
{% endmacro %}
{% macro limits(size) %}
{% for key, amount in sizes[size] | dictsort %}
{{ key }}: {{ amount * defaults.factor }}
{% endfor %}
{% endmacro %}
"""
STANZAS = [
    "replicas: {{ s.replicas if s.public else [s.replicas, defaults.factor] | min }}",
    "labels:\n  {{ m.labels(s, {'size': s.size}) | indent(2) }}",
    "limits:\n  {{ m.limits(s.size) | indent(2) }}",
    "{% if s.public %}\nhost: {{ s.name }}.{{ defaults.domain | upper }}\ntls: 1\n{% else %}\nhidden: 1\n{% endif %}",
    "ports:\n{% for port in s.ports %}\n  - {port: {{ port }}, name: p{{ loop.index }}}\n{% endfor %}",
    "all: [{{ s.ports | join(', ') }}]",
    "whole:\n  {{ s | to_yaml | indent(2) }}",
    "json: |\n  {{ s.labels | to_nice_json | indent(2) }}",
    "inline: {{ s.ports }}",
    "sum: {{ s | to_json | sha256 }}",
    "{% set url = 'http://' ~ s.name ~ ':' ~ s.ports | first %}\nurl: {{ url | b64encode }}",
    "peers: x{{ services | selectattr('public') | map(attribute='name') | join('+') }}",
    "{% set n = namespace(all=0) %}\n{% for o in services %}\n{% if o.public %}\n{% set n.all = n.all + o.replicas %}\n"
    "{% endif %}\n{% endfor %}\ntotal: {{ n.all }}",
    "{% set flags = ['-v'] %}\n{% if s.public %}\n{% do flags.append('--at=' ~ s.name) %}\n{% endif %}\n"
    "flags: x{{ flags | join(' ') }}",
    "mode: a{% if s.public %}-open{% endif %}-z",
    "included:\n{% include '_part.j2' %}",
]
WRITERS = {"yaml": yaml.safe_dump, "json": lambda data: json.dumps(data, indent=1), "toml": tomlkit.dumps}


def made_up_data(chance):
    services = [
        {
            "name": f"svc{number}",
            "replicas": chance.randint(1, 3),
            "public": chance.random() < 0.5,
            "size": chance.choice(["small", "large"]),
            "ports": chance.choices([80, 443], k=chance.randint(1, 3)),
            "labels": {key: chance.choice(["a", "bb", 1]) for key in chance.sample(["team", "tier", "zone"], 2)},
        }
        for number in range(3)
    ]
    defaults = {"factor": 2, "domain": "example.test", "labels": {"team": "a", "owner": "bb"}}
    return {"defaults": defaults, "sizes": {"small": {"cpu": 1}, "large": {"cpu": 2, "gpu": 1}}, "services": services}


def key_or_index(step):
    """A list's item has several names, and the last is its index."""
    if not isinstance(step, tuple):
        return step
    names = (step.label, *step.aliases)
    return int(names[-1])


def with_another_value(data, path):
    """A copy of the data with that one value changed, and the path as `why` spells it."""
    data = copy.deepcopy(data)
    owner = data
    steps = [key_or_index(step) for step in path]
    for step in steps[:-1]:
        owner = owner[step]
    old = owner[steps[-1]]
    if isinstance(old, bool):
        owner[steps[-1]] = not old
    elif isinstance(old, int):
        owner[steps[-1]] = old + 7
    else:
        owner[steps[-1]] = {"small": "large", "large": "small"}.get(old, f"{old}x")
    spelled = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return data, spelled.removeprefix(".")


def changed_lines(old, new):
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    indexes = []
    for tag, _, _, start, end in opcodes:
        if tag != "equal":
            indexes += range(start, end)
    return indexes


@pytest.mark.parametrize("seed", range(30))
def test_every_line_that_a_value_changes_names_that_value(tmp_path, seed):
    chance = random.Random(seed)
    suffix = chance.choice(list(WRITERS))
    name = f"data.{suffix}"
    body = "\n".join(chance.sample(STANZAS, 10))
    escape = "true" if seed % 3 else "false"
    files = {
        "manifest-bot.yml": config(f"[{name}]", f"    escape: {escape}\n"),
        "templates/_macros.j2": MACROS,
        "templates/_part.j2": "  of: {{ s.labels.tier | default(defaults.domain) }}\n",
        "templates/all.j2": "{% import '_macros.j2' as m %}\n{% for s in services %}\n"
        f"{{% file loop.index ~ '.yaml' %}}\n{body}\n{{% endfile %}}\n{{% endfor %}}\n",
    }
    data = made_up_data(chance)
    old_text = WRITERS[suffix](data)
    before = texts(evaluated(tmp_path, files | {name: old_text}))
    checked = 0
    for path, _ in chance.sample(list(leaves(data)), 6):
        changed, spelled = with_another_value(data, path)
        new_text = WRITERS[suffix](changed)
        (data_line,) = changed_lines(old_text.split("\n"), new_text.split("\n"))
        for output, lines in answers(evaluated(tmp_path, files | {name: new_text})).items():
            for index in changed_lines(before[output], [line for line, _ in lines]):
                line, answer = lines[index]
                named = [(source.file, source.line, source.path) for source in (*answer.values, *answer.conditions)]
                assert (name, data_line + 1, spelled) in named, (format_path(path), line)
                checked += 1
    assert checked
