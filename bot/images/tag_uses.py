"""The lines of a Helm template that use a tag as a version, so that `TAG@DIGEST` would break them.

This reads a Go template line by line, and follows a tag only through the variables of that file.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from bot.text import indentation

# The keys that lead to a value in a chart's values.
ValuePath = tuple[str, ...]

_COMPARED = "compares its tag as a version"
_SUFFIXED = "puts more text after its tag"
_LABELLED = "prints its tag as a label, a name or a version"

_COMMENT = re.compile(r"\{\{-? ?/\*(?s:.*?)\*/ ?-?\}\}|^[ \t]*#.*", re.MULTILINE)
_ACTION = re.compile(r"\{\{(.*?)\}\}")
_TAG_VALUE = re.compile(r"\.Values\.((?:\w+\.)*(?:tag|imageTag))\b")
_VARIABLE = re.compile(r"\$\w+")
_ASSIGNMENT = re.compile(r"-?\s*(\$\w+)\s*:?=(.*)")
_CONTROL = re.compile(r"-?\s*(?:if|else|with|range)\b")
_DROPS_A_DIGEST = re.compile(r'"[^"]*@[^"]*"|regexFind|regexReplace|sha\d+sum')
_SEMVER_IN_PARENTHESES = re.compile(r"\(semver(?:[^()]|\([^()]*\))*\)")
_FIRST_OF_SUFFIXING_PRINTF = re.compile(r'printf\s+"%s[-_.+][^"]*"\s+(\S+)')
_SUFFIX = re.compile(r"[\w.+-]")
_NAME_OR_VERSION_KEY = re.compile(r"""\s*(?:- +)?["']?(?:[\w.-]+/)?(?:name|version)["']?:""")
_HOLDS_LABELS = ("labels:", "matchLabels:")
_HOLDS_ANY_TEXT = ("annotations:", "data:", "stringData:")


class TagUse(NamedTuple):
    """A template's line, and what it does with the tag."""

    line: int
    tag: ValuePath
    what: str


class _Harm(NamedTuple):
    """What an action does that a digest would break."""

    what: str
    # The part of the action's expression to which that happens.
    operand: str


class _Template:
    def __init__(self, text: str) -> None:
        without_comments = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
        self._lines = without_comments.split("\n")
        # The tags that each variable holds at the line that is being read.
        self._variables: dict[str, list[ValuePath]] = {}

    def _tags_in(self, expression: str) -> list[ValuePath]:
        """The tags that an expression reads, by their path or through a variable."""
        tags = [tuple(path.split(".")) for path in _TAG_VALUE.findall(expression)]
        for variable in _VARIABLE.findall(expression):
            tags += self._variables.get(variable, [])
        return list(dict.fromkeys(tags))

    def _parent_line(self, index: int) -> str:
        """The nearest line of YAML above that is indented less, without its indentation."""
        own_indentation = indentation(self._lines[index])
        for above in reversed(self._lines[:index]):
            text = above.strip()
            if text and not text.startswith("{{") and indentation(above) < own_indentation:
                return text
        return ""

    def _is_label_or_name(self, index: int) -> bool:
        parent = self._parent_line(index)
        if parent.startswith(_HOLDS_LABELS):
            return True
        if parent.startswith(_HOLDS_ANY_TEXT):
            return False
        return _NAME_OR_VERSION_KEY.match(self._lines[index]) is not None

    def _harm(self, index: int, action: re.Match[str], expression: str) -> _Harm | None:
        if "semver" in expression:
            comparisons = _SEMVER_IN_PARENTHESES.findall(expression) or [expression]
            return _Harm(_COMPARED, " ".join(comparisons))
        if printf := _FIRST_OF_SUFFIXING_PRINTF.search(expression):
            return _Harm(_SUFFIXED, printf[1])
        if _CONTROL.match(action[1]) or _ASSIGNMENT.match(action[1]):
            return None
        line = self._lines[index]
        if _SUFFIX.match(line, action.end()):
            return _Harm(_SUFFIXED, expression)
        is_whole_reference = line.endswith(":", 0, action.start()) or ":%s" in expression
        if not is_whole_reference and self._is_label_or_name(index):
            return _Harm(_LABELLED, expression)
        return None

    def _read_action(self, index: int, action: re.Match[str]) -> Iterator[TagUse]:
        assignment = _ASSIGNMENT.match(action[1])
        expression = assignment[2] if assignment else action[1]
        tags = self._tags_in(expression)
        if _DROPS_A_DIGEST.search(expression):
            tags = []
        if tags and (harm := self._harm(index, action, expression)):
            for tag in self._tags_in(harm.operand):
                yield TagUse(index + 1, tag, harm.what)
        if assignment:
            self._variables[assignment[1]] = tags

    def uses(self) -> Iterator[TagUse]:
        for index, line in enumerate(self._lines):
            for action in _ACTION.finditer(line):
                yield from self._read_action(index, action)


@lru_cache(maxsize=1 << 12)
def tag_uses_in(template: str) -> list[TagUse]:
    return list(_Template(template).uses())
