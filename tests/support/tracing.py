"""Asking `why` in this process, for tests that ask about many lines."""

from bot.config.load import project_in
from bot.plan.evaluate import Evaluator
from bot.trace.drift import lines_in
from bot.trace.explain import Explainer
from bot.trees.working import WorkingTree
from tests.support.sandbox import Sandbox


def config(data="[data.yaml]", more=""):
    return f"targets:\n  app:\n    templates: templates\n    output: out\n    data: {data}\n{more}"


def evaluated(folder, files):
    Sandbox(folder).write({name: text.encode() for name, text in {"manifest-bot.yml": config(), **files}.items()})
    return Evaluator(project_in(WorkingTree(folder), "manifest-bot.yml", folder)).evaluate()


def texts(rendering):
    """The lines of each output."""
    return {path: lines_in(output.content) for files in rendering.outputs.values() for path, output in files.items()}


def answers(rendering):
    """Each line of each output, with its answer."""
    outputs = texts(rendering)
    explainer = Explainer(rendering, outputs)
    found = {}
    for path, lines in outputs.items():
        found[path] = [(line, explainer.explain(path, number)) for number, line in enumerate(lines, 1)]
    return found


def answer_for(rendering, text):
    """The answer for the only line that holds the text."""
    (answer,) = [answer for lines in answers(rendering).values() for line, answer in lines if text in line]
    return answer


def paths(sources):
    return [source.path or source.image or source.matrix or source.plugin or "?" for source in sources]
