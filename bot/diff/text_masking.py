"""Masking secrets in text that has no structure to go by. The number of lines stays the same."""

import re
from collections.abc import Callable

from bot.redact import MASK, SECRET_WORD, URL_PASSWORD

_HINT = re.compile(f"{SECRET_WORD}|authorization")
_HINT_WORDS = ("passw", "secret", "token", "credential", "key", "authorization")
_FLAG = re.compile(
    rf"""(?P<name>(?<!\S)--?[\w.-]*{SECRET_WORD}(?:=|[ \t]+(?!-)))(?P<value>"[^"]*"|'[^']*'|\S+)""", re.IGNORECASE
)
# After a path, a colon with no space is an image's tag, a port or a mount. `tokens: 100` is a count.
_ASSIGNMENT = re.compile(
    rf"""(?:(?P<whole>(?<![^\s"'])[\w.-]*?)|)(?:{SECRET_WORD}|authorization)(?!(?<=tokens)["']?\s*[:=]\s*\d+\b)"""
    rf"""(?:\\?["']\s*:|\s*:(?(whole)|(?!\S))|["']?\s*=>?|>)[ \t]*+(?!\*\*\*(?:\s|$))(?P<value>.*)""",
    re.IGNORECASE,
)
_NAMES_A_SECRET = re.compile(rf"""\bname["']?\s*[:=]\s*\S*{SECRET_WORD}["']?(?:,|\s*$)""", re.IGNORECASE)
_VALUE_FIELD = re.compile(r"""\bvalue["']?\s*[:=][ \t]*(?P<value>.*)""")
_OPENS_BLOCK = re.compile(r"(?:[|>][-+\d]*|[\[{\\])?\s*")
SECRET_KIND = re.compile(r"""kind["']?\s*:\s*["']?Secret\b""")


def may_hold_secrets(text: str) -> bool:
    """Quick, and never wrong when it says no."""
    lower = text.lower()
    has_word = any(word in lower for word in _HINT_WORDS) and _HINT.search(lower) is not None
    return has_word or ("://" in text and URL_PASSWORD.search(text) is not None)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _continuation(line: str, value: str) -> Callable[[str, str], bool] | None:
    """Given the line before and a line, whether the second is still part of this value."""
    if _OPENS_BLOCK.fullmatch(value):
        return lambda _, following: not following.strip() or _indent(following) > _indent(line)
    if value[0] in "\"'" and value.count(value[0]) % 2:
        return lambda previous, _: previous is line or value[0] not in previous
    return None


def mask_text(text: str, found: set[str]) -> str:
    """Adds what it hides to `found`."""
    if not may_hold_secrets(text):
        return text
    shown: list[str] = []
    continues: Callable[[str, str], bool] | None = None
    previous = ""

    def hide_flag(flag: re.Match[str]) -> str:
        found.add(flag["value"].strip("\"'"))
        return flag[0] if flag["value"] in ("true", "false") else flag["name"] + MASK

    for line in (_FLAG.sub(hide_flag, line) if "-" in line else line for line in text.split("\n")):
        start = len(line)
        if continues and continues(previous, line):
            start = _indent(line)
        elif "PRIVATE KEY-----" in line and "BEGIN" in line:
            start = line.index("PRIVATE KEY-----") + len("PRIVATE KEY-----")
            continues = None if "-----END" in line else lambda last, _: "-----END" not in last
        else:
            is_named = _NAMES_A_SECRET.search(previous) or _NAMES_A_SECRET.search(line)
            match = (is_named and _VALUE_FIELD.search(line)) or _ASSIGNMENT.search(line)
            continues = _continuation(line, match["value"]) if match else None
            if match and match["value"].strip(" ,;").lower() not in ("true", "false"):
                start = match.start("value")
        found.update(match[0][len(match[1]) :] for match in URL_PASSWORD.finditer(line))
        found.add(line[start:].strip(" \"',;"))
        shown.append(URL_PASSWORD.sub(rf"\1{MASK}", line[:start]) + (MASK if line[start:].strip() else ""))
        previous = line
    return "\n".join(shown)
