"""The places where a chart of the repository uses a tag as a version, so that `TAG@DIGEST` would break it.

This reads Go templates line by line, and follows a tag only through the variables of one file.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from bot import globs
from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.paths import TOP, RepoPath, child, folders_above, name_from

# The keys that lead to a value in a chart's values.
ValuePath = tuple[str | int, ...]

_TEMPLATE_SUFFIXES = (".yaml", ".yml", ".tpl")
_SUBCHART = re.compile(r"(?:^|/)charts/([^/]+)")
_ACTION = re.compile(r"\{\{(.*?)\}\}")
_TAG_VALUE = re.compile(r"\.Values\.((?:\w+\.)*(?:tag|imageTag))\b")
_VARIABLE = re.compile(r"\$\w+")
_ASSIGNMENT = re.compile(r"-?\s*(\$\w+)\s*:?=(.*)")
_COMMENT = re.compile(r"\s*(?:#|\{\{-?\s*/\*)")
_PRINTS_NOTHING = re.compile(r"-?\s*(?:if|else|with|range)\b")
_DROPS_A_DIGEST = re.compile(r'"[^"]*@[^"]*"|regexFind|regexReplace|sha\d+sum')
_NAME_OR_VERSION_KEY = re.compile(r"""[\s-]*["']?(?:[\w.-]+/)?(?:name|version)["']?:""")
_LABELS_KEY = re.compile(r"\s*(?:labels|matchLabels):")
_SUFFIX = re.compile(r"[\w.+-]")
_SUFFIX_BY_PRINTF = re.compile(r'printf\s+"%s[-_.+][^"]*"\s+(\S+)')


class TagUse(NamedTuple):
    """A template's line, and what it does with the tag."""

    line: int
    tag: ValuePath
    what: str


def _is_below_labels(lines: list[str], index: int) -> bool:
    indentation = len(lines[index]) - len(lines[index].lstrip())
    for above in reversed(lines[:index]):
        text = above.lstrip()
        is_parent = text and not text.startswith(("{{", "#")) and len(above) - len(text) < indentation
        if is_parent:
            return _LABELS_KEY.match(above) is not None
    return False


def _tags_in(expression: str, variables: dict[str, list[ValuePath]]) -> list[ValuePath]:
    """The tags that an expression reads, by their path or through a variable."""
    tags: list[ValuePath] = [tuple(path.split(".")) for path in _TAG_VALUE.findall(expression)]
    for variable in _VARIABLE.findall(expression):
        tags += variables.get(variable, [])
    return list(dict.fromkeys(tags))


def _harm_of_printing(lines: list[str], index: int, action: re.Match[str]) -> str | None:
    line = lines[index]
    if _PRINTS_NOTHING.match(action[1]) or _ASSIGNMENT.match(action[1]):
        return None
    if _SUFFIX.match(line, action.end()):
        return "puts more text after its tag"
    is_whole_reference = line[: action.start()].endswith(":") or ":%s" in action[1]
    if not is_whole_reference and (_NAME_OR_VERSION_KEY.match(line) or _is_below_labels(lines, index)):
        return "prints its tag as a label, a name or a version"
    return None


@lru_cache(maxsize=1 << 12)
def tag_uses_in(template: str) -> list[TagUse]:
    lines = template.splitlines()
    variables: dict[str, list[ValuePath]] = {}
    uses = []
    for index, line in enumerate(lines):
        if _COMMENT.match(line):
            continue
        for action in _ACTION.finditer(line):
            assignment = _ASSIGNMENT.match(action[1])
            expression = assignment[2] if assignment else action[1]
            tags = [] if _DROPS_A_DIGEST.search(expression) else _tags_in(expression, variables)
            if tags and "semver" in expression:
                uses += [TagUse(index + 1, tag, "compares its tag as a version") for tag in tags]
            elif tags and (formatted := _SUFFIX_BY_PRINTF.search(expression)):
                first_argument = _tags_in(formatted[1], variables)
                uses += [TagUse(index + 1, tag, "puts more text after its tag") for tag in first_argument]
            elif tags and (harm := _harm_of_printing(lines, index, action)):
                uses += [TagUse(index + 1, tag, harm) for tag in tags]
            if assignment:
                variables[assignment[1]] = tags
    return uses


def _chart_of(values_file: RepoPath, inputs: Inputs) -> str | None:
    """The nearest folder above that has a `Chart.yaml`, as the config would name it."""
    for folder in (*folders_above(values_file), TOP):
        if inputs.tree.kind(child(folder, "Chart.yaml")):
            return name_from(inputs.folder, folder)
    return None


def _templates(chart: str, inputs: Inputs) -> Iterator[tuple[str, ValuePath]]:
    """Each with the keys under which the chart's values hold those of its subchart."""
    for pattern in ("templates/**", "charts/**/templates/**"):
        for name in inputs.glob(f"{globs.escaped(chart)}/{pattern}", in_submodules=False):
            if name.endswith(_TEMPLATE_SUFFIXES):
                yield name, tuple(_SUBCHART.findall(name.removeprefix(f"{chart}/")))


def objections_to_digests(values_file: str, inputs: Inputs) -> dict[ValuePath, str]:
    """For each tag of a values file that must not end in a digest, a template's place and what it does."""
    beside = inputs.for_a_look()
    chart = _chart_of(inputs.path_of(values_file), beside)
    if chart is None:
        return {}
    objections: dict[ValuePath, str] = {}
    for name, subchart in _templates(chart, beside):
        # A template that cannot be read is Helm's trouble.
        with suppress(BotError):
            for use in tag_uses_in(beside.text(name)):
                path = use.tag if use.tag[0] == "global" else (*subchart, *use.tag)
                objections.setdefault(path, f"`{name}:{use.line}` {use.what}")
    return objections
