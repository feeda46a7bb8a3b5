import random

import pytest

from bot.config.plane import Step
from bot.plane.chain import build_chain
from tests.support.plane import CASE, FEATURES, LOOP, PLAIN, REPOS, entries_of, task_template, tasks_of

BUILT_IN = "facts va vb agree vc final remember"


def reading(*producers):
    return Step(inputs={producer: f"{producer}/summary.json" for producer in producers})


def render_with(plane, steps, more=""):
    plane.write({"manifest-bot.yml": f"{PLAIN}{more}    steps: {steps}", **task_template("extra")}).bot("render")


def test_a_new_step_gives_each_case_a_task_and_an_entry(plane):
    plane.write({"manifest-bot.yml": PLAIN + FEATURES, **task_template("features")}).bot("render")
    entries = entries_of(plane)
    assert entries[f"{CASE}-features"] == {
        "name": f"{CASE}-features",
        "task": f"features-{CASE}",
        "inputs": {"agreed": f"{CASE}-final/agreed.json"},
        "outputs": ["features.jsonl", "summary.json"],
        "budget": {"usd": 0, "calls": 0},
    }
    assert tasks_of(plane)[f"features-{CASE}"]["spec"] == {
        "image": plane.read("plane/runner-image").strip(),
        "command": ["features"],
        "env": [{"name": "OUSAST_WORKSPACE_DIR", "value": "/workspace/case/repo"}],
        "workspaces": [{"name": f"{CASE}-vulnerable", "path": "/workspace/case"}],
    }
    assert entries[f"{CASE}-remember"]["inputs"]["features"] == f"{CASE}-features/features.jsonl"
    assert entries[f"{CASE}-remember"]["inputs"]["agreed"] == f"{CASE}-final/agreed.json"
    assert [name.rpartition("-")[2] for name in entries][-8:] == ["features", "remember"] * 4


@pytest.mark.parametrize(
    ("steps", "order"),
    [
        ({}, BUILT_IN),
        ({"x": reading("facts")}, "facts va vb agree vc final x remember"),
        ({"x": reading("remember")}, f"{BUILT_IN} x"),
        ({"y": reading("x"), "x": Step()}, "facts va vb agree vc final x y remember"),
        ({"x": reading("facts"), "vb": reading("x")}, "facts va x vb agree vc final remember"),
        ({"x": Step(), "facts": Step(depends_on=("x",))}, f"x {BUILT_IN}"),
    ],
)
def test_the_order_of_steps(steps, order):
    assert [step.name for step in build_chain(steps, with_loop=False)] == order.split()


@pytest.mark.parametrize("seed", range(20))
def test_every_step_comes_after_what_it_reads(seed):
    rng = random.Random(seed)
    names = [*BUILT_IN.split()[:-1], "alerts", "remember"]
    for number in range(4):
        names.insert(rng.randrange(len(names) + 1), f"new-{number}")
    links = [(name, reading(*rng.sample(names[:at], min(at, 2)))) for at, name in enumerate(names)]
    chain = build_chain(dict(rng.sample(links, len(links))), with_loop=True)
    order = [step.name for step in chain]
    assert all(order.index(other) < order.index(step.name) for step in chain for other in step.needs)
    assert [step.stage for step in chain] == sorted(step.stage for step in chain)
    assert set(names) < set(order)


def test_a_budget_counts_towards_the_ceiling(plane):
    render_with(plane, "{extra: {}}")
    before = float(plane.read("plane/runs/nightly.yaml").splitlines()[1].split()[-1].rstrip("."))
    render_with(plane, "{extra: {budget: {usd: 0.5, calls: 3}, serialize: engine}}")
    assert f"usd ceiling {before + 4 * 0.5:.2f}." in plane.read("plane/runs/nightly.yaml")
    assert entries_of(plane)[f"{CASE}-extra"] == {
        "name": f"{CASE}-extra",
        "task": f"extra-{CASE}",
        "budget": {"usd": 0.5, "calls": 3},
        "serialize": "engine",
    }


def test_a_steps_values_stay_text(plane):
    render_with(plane, """{extra: {env: {draft: on, B: 1.10, C: "x\\ny: {{ z }}"}, outputs: ["a, b", no]}}""")
    env = tasks_of(plane)[f"extra-{CASE}"]["spec"]["env"]
    assert [variable["value"] for variable in env] == ["on", "1.10", "x\ny: {{ z }}"]
    assert entries_of(plane)[f"{CASE}-extra"]["outputs"] == ["a, b", "no"]


def test_a_step_that_mounts_the_fixed_commit_gets_its_workspace(plane):
    render_with(plane, "{extra: {workspaces: [fixed]}}")
    assert f"name: {CASE}-fixed" in plane.read(f"plane/workspaces/{CASE}-fixed.yaml")


def test_final_gets_a_task_of_its_own_once_it_differs_from_agree(plane):
    render_with(plane, "{final: {env: {QUORUM: two}}}")
    tasks = tasks_of(plane)
    assert entries_of(plane)[f"{CASE}-final"]["task"] == f"final-{CASE}"
    quorum = {"name": "QUORUM", "value": "two"}
    assert tasks[f"final-{CASE}"]["spec"]["env"] == [*tasks[f"agree-{CASE}"]["spec"]["env"], quorum]


def test_a_step_of_the_loop_reads_a_step_of_every_case(plane):
    render_with(plane, "{extra: {outputs: [x]}, loop-propose: {inputs: {more: extra/x}}}", REPOS + LOOP)
    inputs = entries_of(plane)["loop-propose"]["inputs"]
    assert inputs[f"more_{CASE}"] == f"{CASE}-extra/x"
    assert len(inputs) == 3 + 4


@pytest.mark.parametrize(
    ("step", "line", "says"),
    [
        ("extra:\n  inputs:\n    a: finl/agreed.json", 3, ["unknown step `finl`", "Did you mean `final`?"]),
        ("extra:\n  depends_on:\n    - alerts", 3, ["unknown step `alerts`", "only with `loop`"]),
        ("extra:\n  inputs: {a: extra/a}", 2, ["cycle", "extra -> extra"]),
        ("va:\n  inputs:\n    a: final/agreed.json", 3, ["cycle", "va -> final -> va"]),
        ("extra: {inputs: {a: remember/a}}\nremember:\n  inputs: {b: extra/b}", 3, ["cycle"]),
        ("extra: {}\nfeatures: {}", 2, ["no task template is a Task named features", "plane/tasks/features.yaml"]),
        ("verify: {}", 1, ["va, vb, vc"]),
        ("alerts: {}", 1, ["only with `loop`"]),
        ("../up: {}", 1, ["not a step's name"]),
        ("remember: {}\nextra:\n  input: {}", 3, ["steps.extra.input: unknown key", "`inputs`"]),
        ("extra:\n  workspaces: [vulnerabel]", 2, ["vulnerabel"]),
        ("extra:\n  inputs: {a: final}", 2, ["steps.extra.inputs"]),
        ("extra:\n  budget: {usd: 1}", 2, ["calls"]),
    ],
)
def test_a_bad_step_is_an_error_with_its_line(plane, step, line, says):
    lines = "".join(f"      {text}\n" for text in step.split("\n"))
    plane.write({"manifest-bot.yml": f"{PLAIN}    steps:\n{lines}", **task_template("extra")})
    steps_line = PLAIN.count("\n") + 1
    plane.refuses("render", says=[f"manifest-bot.yml:{steps_line + line}:", *says])


def test_a_step_cannot_take_the_name_of_another_steps_task(plane):
    plane.write({"manifest-bot.yml": PLAIN + "    steps: {verify-a: {}}", **task_template("verify-a")})
    plane.refuses("render", says="two steps would give a Task the name verify-a-")


def test_a_cases_step_cannot_read_the_loop(plane):
    steps = "    steps: {remember: {inputs: {a: memory-snapshot/rows.jsonl}}}"
    plane.write({"manifest-bot.yml": PLAIN + REPOS + LOOP + steps}).refuses("render", says="runs once")
