"""One thing that needs a look."""

from enum import IntEnum, auto
from typing import NamedTuple

from bot.diff.resources import Resource
from bot.text import Line


class Hazard(IntEnum):
    """The kinds of risk, in the order in which they are shown."""

    DATA_LOSS = auto()
    PLAIN_SECRET = auto()
    PRIVILEGE = auto()
    EXPOSURE = auto()
    OUTAGE = auto()
    ACCESS = auto()


class Risk(NamedTuple):
    hazard: Hazard
    resource: Resource
    # What follows the resource's name, such as "runs privileged".
    says: Line
