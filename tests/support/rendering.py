"""Rendering one template in this process, for tests that try many."""

from bot.config.templates import TemplateTarget
from bot.data.inputs import Inputs
from bot.render.output import HEADER
from bot.render.tree import render_target, render_templates
from tests.support.sandbox import Sandbox


def render(folder, template, data="", *, name="out.yaml", files=None, **settings):
    """The output's text after its header. `data` is a dict, or the text of a YAML file."""
    Sandbox(folder).write({f"templates/{name}.j2": template.encode(), **(files or {})})
    inputs = Inputs.of_folder(folder)
    if isinstance(data, dict):
        outputs = render_templates(TemplateTarget(templates="templates", output="out", **settings), inputs, data)
    else:
        (folder / "data.yaml").write_text(data)
        target = TemplateTarget(templates="templates", output="out", data=("data.yaml",), **settings)
        outputs = render_target(target, inputs, {}, ())
    if name not in outputs:
        return None
    return outputs[name].content.decode().removeprefix(HEADER)
