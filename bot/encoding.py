"""Files as people save them: with a byte-order mark, with CRLF, or with what a paste brought along."""

from bot.errors import BotError


def decode(content: bytes, name: str) -> str:
    """UTF-8 text with no byte-order mark and with LF line ends."""
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BotError("not UTF-8 text", name, line, hint="Save the file as UTF-8.") from error


def with_lf(content: bytes) -> bytes:
    """Text with LF line ends. Binary content stays as it is."""
    if b"\r" not in content or b"\0" in content:
        return content
    return content.replace(b"\r\n", b"\n")


def typing_hint(text: str, line: int) -> str:
    """The hint for a syntax error whose cause an editor does not show, or which came along with a paste."""
    nearby_lines = text.split("\n", line)[max(line - 2, 0) : line]
    if any("\u00a0" in nearby for nearby in nearby_lines):
        return "There is a no-break space here or on the line above: replace it with a space."
    if any(nearby.startswith("```") for nearby in nearby_lines):
        return "Remove the Markdown fence."
    if nearby_lines and nearby_lines[-1].lstrip(" ").startswith("\t"):
        return "Indent with spaces, not tabs."
    return ""
