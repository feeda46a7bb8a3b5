"""However a template spreads a document over tags, macros and includes, it gives that document."""

import random

import pytest
import yaml

from tests.support.rendering import render

WORDS = ["web", "a: b", "two\nlines", "no", "- x", "# x", ""]


def document(rng, depth):
    """A mapping or a list."""
    children = []
    for _ in range(rng.randint(1, 3)):
        if depth and rng.random() < 0.6:
            children.append(document(rng, depth - 1))
        else:
            children.append(rng.choice(WORDS))
    if rng.random() < 0.3:
        return children
    return {f"k{index}": child for index, child in enumerate(children)}


def indented(lines, width):
    return [" " * width + line for line in lines]


class Author:
    """Writes a value as the lines of a template, in a style that changes from line to line."""

    def __init__(self, rng):
        self.rng = rng
        self.files = {}

    def partial(self, text):
        name = f"_{len(self.files)}.j2"
        self.files[f"templates/{name}"] = text.encode()
        return name

    def scalar(self, word):
        value = f"{{{{ words[{WORDS.index(word)}] }}}}"
        return self.rng.choice(
            [
                value,
                f'"{value}"',
                f"{{% if true %}}{value}{{% else %}}wrong{{% endif %}}",
                f"{value} {{# note #}}",
                f"{value}{{% if false %}}wrong{{% endif %}}",
            ]
        )

    def entry(self, lead, child):
        if isinstance(child, str):
            line = f"{lead} {self.scalar(child)}"
            return [self.rng.choice([line, f"{{% if true %}}{line}{{% endif %}}"])]
        if lead == "-" and self.rng.random() < 0.5:
            return [f"- {self.moved_away(self.lines(child), after_dash=True)}"]
        end = self.rng.choice(["", "", " {# note #}", "{% if false %} wrong{% endif %}"])
        return [lead + end, *indented(self.lines(child), self.rng.choice([2, 2, 4]))]

    def moved_away(self, lines, after_dash=False):
        """One line that prints these lines from another file."""
        body = "\n".join(lines)
        if self.rng.random() < 0.5:
            name = self.partial(body + self.rng.choice(["\n", ""]))
            return f"{{% include '{name}' %}}"
        name = self.partial(f"{{% macro m() %}}\n{body}\n{{% endmacro %}}\n")
        filters = self.rng.choice(["", "", " | trim", " | safe", " | indent(2)" if after_dash else ""])
        return f"{{% from '{name}' import m %}}{{{{ m(){filters} }}}}"

    def wrapped(self, lines):
        pad = " " * self.rng.choice([0, 0, 2])
        match self.rng.randrange(8):
            case 0:
                return [pad + "{% if true %}", *lines, pad + "{% else %}", "wrong: 1", pad + "{% endif %}"]
            case 1:
                return [pad + "{% for _ in [1] %}{# note #}", *lines, pad + "{% endfor %}"]
            case 2:
                return [*lines, "{% if false %}wrong: 1{% endif %}"]
            case 3 | 4:
                return [self.moved_away(lines)]
        return lines

    def lines(self, value):
        if isinstance(value, dict):
            entries = [(f"{key}:", child) for key, child in value.items()]
        else:
            entries = [("-", child) for child in value]
        lines = []
        for lead, child in entries:
            lines += self.wrapped(self.entry(lead, child))
        return self.wrapped(lines)


@pytest.mark.parametrize("seed", range(120))
def test_a_template_gives_the_document_that_it_shows(tmp_path, seed):
    rng = random.Random(seed)
    intended = document(rng, depth=3)
    author = Author(rng)
    template = "\n".join(author.lines(intended)) + "\n"
    text = render(tmp_path, template, {"words": WORDS}, files=author.files)
    assert yaml.load(text, yaml.CSafeLoader) == intended, text
