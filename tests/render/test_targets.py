"""Several targets in one process, which share templates and data."""

import pytest

from bot.config.templates import JinjaOptions, TemplateTarget
from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.render.tree import render_target
from tests.support.sandbox import Sandbox


def render(folder, variables=None, name="", **settings):
    target = TemplateTarget(templates="t", output="out", data=("d.yaml",), **settings)
    return render_target(target, Inputs.of_folder(folder), {}, (), variables, name)["a.txt"].content.decode()


@pytest.mark.parametrize("data", ["{}", "zone: 1", "zone: '1'"])
def test_variables_join_the_data(tmp_path, data):
    Sandbox(tmp_path).write({"t/a.txt.j2": "in {{ zone }}", "d.yaml": data})
    assert render(tmp_path, {"zone": "1"}) == "in 1"


def test_data_that_disagrees_with_a_variable_is_refused(tmp_path):
    Sandbox(tmp_path).write({"t/a.txt.j2": "{{ zone }}", "d.yaml": "zone: 2"})
    with pytest.raises(BotError, match=r"d\.yaml: `zone` is the name of a variable"):
        render(tmp_path, {"zone": "1"})


def test_an_error_names_its_target(tmp_path):
    Sandbox(tmp_path).write({"t/a.txt.j2": "\n{{ zone }}", "d.yaml": "{}"})
    with pytest.raises(BotError, match=r"a\.txt\.j2:1: 'zone' is undefined \(target `prod`\)"):
        render(tmp_path, name="prod")


def test_a_change_to_the_data_stays_in_its_target(tmp_path):
    template = "{% do l.append(tag) %}{{ l | join(' ') }} {{ l[0] or 'false' }}"
    Sandbox(tmp_path).write({"t/a.txt.j2": template, "d.yaml": "{l: [no], tag: 1.10}"})
    assert [render(tmp_path) for _ in range(4)] == ["no 1.10 false"] * 4


def test_a_shared_template_follows_each_targets_settings(tmp_path):
    files = {
        "t/a.txt.j2": "{{ flag | string }} <<flag>>",
        "d.yaml": "flag: true",
        "p.py": "import jinja2\nFILTERS = {'string': jinja2.pass_context(lambda context, _: context.name)}",
    }
    Sandbox(tmp_path).write(files)
    angles = JinjaOptions(variable_start_string="<<", variable_end_string=">>")
    settings = [{}, {"escape": False}, {"jinja": angles}, {"plugins": ("p.py",)}, {}]
    assert [render(tmp_path, **each) for each in settings] == [
        "true <<flag>>",
        "True <<flag>>",
        "{{ flag | string }} true",
        "a.txt.j2 <<flag>>",
        "true <<flag>>",
    ]
