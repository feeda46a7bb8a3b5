"""The end of a gate's output, with its secrets masked."""

import os
import re
from functools import cached_property

from bot.config.templates import TEMPLATE_SUFFIXES
from bot.plan.rendering import Rendering
from bot.redact import redact
from bot.secrets.masker import Masker
from bot.text import clipped

_MOST_LINES = 20
_WIDEST_LINE = 200
_MOST_CHARACTERS = 2000
_MOST_CHARACTERS_OF_ALL_GATES = 8000
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class LogMasker:
    """It learns the rendering's secrets once, and only if a gate has a log to show."""

    def __init__(self, rendering: Rendering) -> None:
        self._rendering = rendering

    @cached_property
    def _masker(self) -> Masker:
        masker = Masker(self._rendering.project.config.diff)
        # Actions hides a job's secrets in its own log, but not in what is posted.
        masker.learn_variables(os.environ)
        for path, content in self._rendering.filtered_inputs.items():
            masker.learn_filtered(path, content)
        for path, file in self._rendering.inputs.files.items():
            if not path.endswith((*TEMPLATE_SUFFIXES, ".py")):
                masker.learn(path, file.content)
        for outputs in self._rendering.outputs.values():
            for path, output in outputs.items():
                masker.learn(path, output.content)
            for path in self._rendering.project.tree.filtered(outputs.keys()):
                masker.learn_filtered(path, outputs[path].content)
        return masker

    def tail(self, output: str) -> str:
        if not output.strip():
            return ""
        masked = self._masker.text(redact(_COLOUR.sub("", output)))
        last_lines = masked.strip("\n").splitlines()[-_MOST_LINES:]
        lines = [clipped(self._masker.scrub(line), _WIDEST_LINE) for line in last_lines]
        room = min(_MOST_CHARACTERS, _MOST_CHARACTERS_OF_ALL_GATES // len(self._rendering.project.config.gates))
        while sum(map(len, lines)) > room:
            del lines[0]
        return "\n".join(lines)
