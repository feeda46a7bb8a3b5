"""Parts with no text, which decide about white space once the text around them is known."""

from enum import Enum, auto

from bot.render.parts import Part


class Cue(Part):
    """A place in the output. Its `text` is always empty."""

    # The sum of the `indent` filters that it went through.
    indent: int = 0


class Ending(Enum):
    """What kind of line a `SoftBreak` ends."""

    # It holds text or values beside its tags.
    MIXED = auto()
    # It holds only tags, and `{%-` joined it to the line above.
    JOINED = auto()
    # It is the last line of a macro, whose caller may go on with it.
    LAST = auto()


class SoftBreak(Cue):
    """The line break after a tag, which is written only if the output's line holds something."""

    ending: Ending = Ending.MIXED


class Margin(Cue):
    """The indentation before a line's first tag, which is written only if the output's line is still empty."""

    spaces: str = ""
    # Whether it starts a macro, and so adds to the indentation of the caller.
    is_leading: bool = False


class InsetStart(Cue):
    """The start of an include, or of a macro's lines, that the template put at an indented place."""

    # The indentation of the tag, which Jinja does not print.
    margin: int = 0


class InsetEnd(Cue):
    """The end of what an `InsetStart` began."""


class LineStart(Cue):
    """A place that must have nothing but indentation before it on its line."""


_CUE_TYPES = frozenset({SoftBreak, Margin, InsetStart, InsetEnd, LineStart})


def has_cues(parts: list[Part]) -> bool:
    return not _CUE_TYPES.isdisjoint(map(type, parts))
