"""Long work is shared with a second process, which changes no output and no error."""

import os
import time
from textwrap import dedent

import pytest

from bot.config.diff import DiffOptions
from bot.config.templates import TemplateTarget
from bot.data.inputs import Inputs
from bot.diff.comparison import compare_changes
from bot.errors import BotError
from bot.plan.model import Change
from bot.render import helper
from bot.render.helper import map_with_help_if_slow
from bot.render.tree import render_templates
from tests.support.sandbox import Sandbox
from tests.support.tracing import answer_for, evaluated

pytestmark = pytest.mark.usefixtures("may_help")

MANY_OUTPUTS = """
    {% for number in range(300) %}
    {% file number ~ ".yaml" %}
    key{{ number }}: {{ "a: b" ~ number }}
    {% if number in broken %}
    key{{ number }}: again
    {% endif %}
    {% endfile %}
    {% endfor %}
"""


@pytest.fixture
def eager_helper(monkeypatch):
    monkeypatch.setattr(helper, "_TRIAL_SECONDS", 0)
    monkeypatch.setattr(helper, "_SECONDS_WORTH_A_HELPER", 0)


def process_after(seconds):
    time.sleep(seconds)
    return os.getpid()


def rendered(folder, files, **data):
    Sandbox(folder).write(files)
    outputs = render_templates(TemplateTarget(templates="templates", output="out"), Inputs.of_folder(folder), data)
    return {path: output.content.decode() for path, output in outputs.items()}


def test_slow_work_begins_alone_and_is_then_shared():
    processes = list(map_with_help_if_slow(process_after, [0.01] * 40, [1] * 40))

    assert len(processes) == 40
    assert processes[0] == os.getpid() != processes[-1]


def test_small_items_after_a_large_one_start_no_helper(monkeypatch):
    monkeypatch.setattr(helper, "map_with_help", None)

    processes = list(map_with_help_if_slow(process_after, [0.03, 0, 0, 0], [10**9, 1, 1, 1]))

    assert processes == [os.getpid()] * 4


def test_each_output_gets_its_own_text(tmp_path, eager_helper):
    texts = rendered(tmp_path, {"templates/all.j2": MANY_OUTPUTS}, broken=[])

    assert len(texts) == 300
    assert all(texts[f"{number}.yaml"].endswith(f'key{number}: "a: b{number}"\n') for number in range(300))


@pytest.mark.parametrize("broken", [[299], [150, 299], [2, 150]])
def test_the_first_broken_output_is_the_one_reported(tmp_path, eager_helper, broken):
    with pytest.raises(BotError, match=f"duplicate key `key{broken[0]}`"):
        rendered(tmp_path, {"templates/all.j2": MANY_OUTPUTS}, broken=broken)


def test_a_broken_copy_is_refused_though_the_helper_meets_it_first(tmp_path, eager_helper):
    copies = {f"templates/{number:03}.yaml": f"number: {number}" for number in range(100)}

    with pytest.raises(BotError) as raised:
        rendered(tmp_path, copies | {"templates/099.yaml": "a: 1\na: 2"})

    assert (raised.value.file, raised.value.line) == ("templates/099.yaml", 2)


def test_a_trace_keeps_every_output_in_this_process(tmp_path, eager_helper):
    rendering = evaluated(tmp_path, {"templates/all.j2": dedent(MANY_OUTPUTS), "data.yaml": "broken: []"})

    answer = answer_for(rendering, "key299:")

    assert (answer.kind, answer.template[:2]) == ("template", ("templates/all.j2", 4))


def test_a_review_pairs_each_document_with_its_own_other_side(eager_helper):
    def config_maps(value):
        documents = (f"kind: ConfigMap\nmetadata: {{name: c{n}}}\ndata: {{a: {value}{n}}}\n" for n in range(200))
        return "---\n".join(documents).encode()

    broken = Change(path="broken.yaml", old=b"a: [\n---\nb: 1\n", new=b"a: 1\n")
    large = Change(path="all.yaml", old=config_maps("old"), new=config_maps("new"))

    first, *findings = compare_changes([broken, large], {}, DiffOptions()).findings

    assert first.resource.file == "broken.yaml"
    changes = [(finding.resource.identity.name, finding.what.old, finding.what.new) for finding in findings]
    assert changes == [(f"c{n}", f"old{n}", f"new{n}") for n in range(200)]
