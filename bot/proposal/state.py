"""The bot's section of a pull request's body, and the state in it. Text outside the section is people's."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from bot.errors import BotError
from bot.gates.verdict import GateResult

VERSION = 1
_BEGIN, _END = "<!-- manifest-bot:begin -->", "<!-- manifest-bot:end -->"
_SECTION = re.compile(
    rf"{_BEGIN}\n(?P<text>(?:(?!{_BEGIN}).)*?)\s*<!-- manifest-bot:state (?P<state>[^\n]*) -->\s*{_END}", re.DOTALL
)
_ANY_MARKER = re.compile(r"<!-- manifest-bot:[^\n]*")
# What a forge could take for the end of the comment, a mention or a reference.
_ACTIVE = re.compile(r"[<>@#!]|(?<=:)/|(?<=[Gg][Hh])-")


class State(Struct, frozen=True, omit_defaults=True):
    version: int
    # The proposal's content, to know what a person declined.
    content: str
    superseded: bool = False
    # Asked once, so that a person can take a reviewer off.
    reviewers: list[str] = []
    # The commit and gates that `gates` are the results of.
    gated: str = ""
    gates: dict[str, GateResult] = {}


class Unreadable(Exception):
    pass


def read_state(body: str) -> State | None:
    """None for a body with no trace of the bot's section."""
    if (section := _SECTION.search(body)) is None:
        if _ANY_MARKER.search(body):
            raise Unreadable
        return None
    try:
        raw: Any = msgspec.json.decode(section["state"], type=dict)
        if isinstance(raw.get("version"), int) and raw["version"] > VERSION:
            raise BotError("a newer manifest-bot wrote the pull request's state", hint="Upgrade manifest-bot.")
        return msgspec.convert(raw, State)
    except msgspec.DecodeError:
        raise Unreadable from None


def section_text(body: str) -> str:
    return section["text"] if (section := _SECTION.search(body)) else ""


def with_section(body: str, text: str, state: State) -> str:
    stored = _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", msgspec.json.encode(state).decode())
    section = f"{_BEGIN}\n{text}\n\n<!-- manifest-bot:state {stored} -->\n{_END}"
    if found := _SECTION.search(body):
        return body[: found.start()] + section + body[found.end() :]
    return f"{_ANY_MARKER.sub('', body).strip()}\n\n{section}".lstrip()
