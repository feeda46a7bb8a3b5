"""The chart that a values file lies in, and what its templates have against a digest in a tag."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from bot import globs
from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.images.tag_uses import ValuePath, tag_uses_in
from bot.paths import TOP, child, folders_above, name_from

_TEMPLATE_GLOBS = ("templates/**", "charts/**/templates/**")
_TEMPLATE_SUFFIXES = (".yaml", ".yml", ".tpl")
_SUBCHART = re.compile(r"(?:^|/)charts/([^/]+)")


class Charts:
    """The charts of a tree. Ignored and generated templates are left out, since checkouts differ in those."""

    def __init__(self, inputs: Inputs, generated: Callable[[str], bool]) -> None:
        self._inputs = inputs
        self._generated = generated

    def _chart_of(self, values_file: str) -> str | None:
        """The nearest folder above that has a `Chart.yaml`, as the config would name it."""
        for folder in (*folders_above(self._inputs.path_of(values_file)), TOP):
            if self._inputs.tree.kind(child(folder, "Chart.yaml")):
                return name_from(self._inputs.folder, folder)
        return None

    def _templates(self, chart: str) -> Iterator[tuple[str, str]]:
        """The name and the text of each. One that cannot be read is passed over."""
        uncounted = self._inputs.uncounted
        names = []
        for pattern in _TEMPLATE_GLOBS:
            with suppress(BotError):
                names += uncounted.glob(f"{globs.escaped(chart)}/{pattern}", in_submodules=False)
        for name in names:
            if name.endswith(_TEMPLATE_SUFFIXES) and not self._generated(name):
                with suppress(BotError):
                    yield name, uncounted.text(name)

    def objections(self, values_file: str) -> dict[ValuePath, str]:
        """For each tag of a values file that must not end in a digest, a template's place and what it does."""
        chart = self._chart_of(values_file)
        if chart is None:
            return {}
        objections: dict[ValuePath, str] = {}
        for name, text in self._templates(chart):
            uses = tag_uses_in(text)
            if not uses or self._inputs.uncounted.ignored([name]):
                continue
            subchart = _SUBCHART.findall(name.removeprefix(f"{chart}/"))
            for use in uses:
                path = use.tag if use.tag[0] == "global" else (*subchart, *use.tag)
                objections.setdefault(path, f"`{name}:{use.line}` {use.what}")
        return objections
