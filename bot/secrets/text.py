"""Masking secrets in text that has no structure to go by. The number of lines stays the same."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from bot.redact import MASK, shaped_secrets, with_masks
from bot.secrets.known import KnownSecrets
from bot.secrets.names import Naming, is_never_a_secret, is_secret, may_name_a_secret, naming_of
from bot.secrets.randomness import is_generated_password, random_spans

Span = tuple[int, int]

SECRET_KIND = re.compile(r"""kind["']?\s*:\s*["']?Secret(?:List)?\b""")

_NAME = r"(?<![\w.-])(?P<name>(?i:(?:api|private|secret|access) (?=keys?\b))?[\w.-]++)"
_ONE_VALUE = r"""(?P<value>"[^"]*"|'[^']*'|\S+)"""
_ASSIGNMENT = re.compile(
    rf"""{_NAME}(?P<sign>\\?["']\s*:|\s*:=?|["']?\]?\s*=(?!=)>?|>|["'],(?=\s*["'][^"']*["']\)))[ \t]*+"""
)
_NAME_AND_SPACE = re.compile(rf"(?<!\S){_NAME}[ \t]++(?![-=:])(?={_ONE_VALUE})")
_FLAG_WITH_VALUE = re.compile(rf"""(?<![^\s"'])(?P<name>--?[\w.-]++)=(?={_ONE_VALUE})""")
_FIRST_VALUE = re.compile(r"""\\?"([^"\\]*)|'([^']*)|(\$?\{\{.*?\}\}|\$\([^()]*\)|[^\s,;&]*)""")
# Erlang's `{name, "value"}`. Either may be a binary, as in `<<"value">>`.
_ERLANG_PAIR = re.compile(r'\{\s*(?:<<")?(?P<name>\w++)(?:">>)?\s*,\s*(?:<<)?"(?P<value>(?:[^"\\]|\\.)*+)"')
# The `host:port:database:user:` of a line of .pgpass. One more field follows, in which a colon is escaped.
_BEFORE_PGPASS_PASSWORD = (
    r"""(?<![^\s"'])[\w.*/-]++:(?:\d{4,5}|\*):(?:[A-Za-z_][\w.@-]*+:|\*:){2}(?=(?:[^\s:\\]|\\.)++(?!:))"""
)
_PGPASS_LINE = re.compile(rf"\s*{_BEFORE_PGPASS_PASSWORD}")
# Places where a command or a statement takes a password under no telling name.
_PASSWORD_PLACES = re.compile(
    r"(?:\b(?:mysql\w*|mariadb)\b.{0,200}? -p|\b(?:sshpass|login)\b.{0,200}? -p +|\bredis-cli\b.{0,200}? -a +"
    r"""|\bcurl\b.{0,200}? (?:-u|--user)[ =]+["']?[^\s:]+:|(?i:\bidentified (?:with \w+ )?by )"""
    r"|\becho (?:-n )?(?=\S+ *\|.{0,200}?--password-stdin)|\bhtpasswd -\w*b\w* \S+ \S+ "
    rf"|{_BEFORE_PGPASS_PASSWORD}"
    rf"|\b(?:Bearer|Basic) (?=[\w.~+/=-]{{8}})(?![A-Za-z][a-z]*\b)){_ONE_VALUE}"
)
_NAME_FIELD = re.compile(r"""\b(?:name|key)["']?\s*[:=]\s*["']?(?P<name>[\w.-]+)""")
_VALUE_FIELD = re.compile(r"""\bvalue["']?\s*[:=][ \t]*""")
_TABLE_HEADER = re.compile(r"""\s*\[+(?P<name>[\w."' -]+)\]+\s*(?:#.*)?""")
_OPENS_BLOCK = re.compile(r"(?:[|>][-+\d]*|[\[{\\])?\s*")
_OPENS_HERE_DOCUMENT = re.compile(r"""<<-?["']?(\w+)["']?\s*""")
_PRIVATE_KEY_START = re.compile(r"BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----")
_PUBLIC_BLOCK_START = re.compile(r"-----BEGIN [A-Z ]*(?:CERTIFICATE|PUBLIC KEY)[A-Z ]*-----\s*$")
# These are everyday words too, as in `Secret "db" not found`.
_ALSO_PROSE = ("secret", "secrets", "token", "tokens", "credential", "credentials", "authorization", "pass")
_KEY_WITH_SPACE = ("api key", "private key", "secret key", "access key")
# Words that matter under no telling name: commands, kinds, and what a bare `key` could have as a value.
_SUSPECT_WORD = re.compile(
    r"mysql|mariadb|sshpass|login|redis-cli|curl|-stdin|(?i:identified)|Bearer|Basic|PRIVATE|Secret|secretName"
    rf"|(?i:key)\W+\w|{_BEFORE_PGPASS_PASSWORD}"
    r"|(?<!sha\d\d\d:)(?<![0-9a-f])[0-9a-fA-F-]{24}|^(?=.*\d)\W*[a-zA-Z0-9+=]{16,}\W*$"
)
_THEN_A_VALUE = r"""(?!name|\w*ref)\w*+["']?(?:[ \t]*[:=]|[,\s]+["']?value["']?:)"""
# A pattern that starts with a fixed text is searched for many times faster than one with a choice.
_SPELLED_OUT = [
    *((stem, re.compile(stem + _THEN_A_VALUE)) for stem in ("pass", "pwd", "token", "secret", "cred", "_key", "ikey")),
    ("@", re.compile(r"://[^/\s]*@")),
]
# Words that differ only in their digits, as the names in a fleet do, are judged as one.
_ONE_DIGIT = bytes.maketrans(b"123456789", b"000000000")
_CHUNK = 1 << 16


@lru_cache(maxsize=1 << 16)
def _is_suspect(word: str) -> bool:
    if _SUSPECT_WORD.search(word) or any(map(may_name_a_secret, re.findall(r"[\w.-]+", word))):
        return True
    return any(shaped_secrets(word)) or any(random_spans(word)) or is_generated_password(word.strip("\"',"))


def _with_one_digit(text: str) -> str:
    # `str.translate` is many times slower.
    return text.encode(errors="surrogatepass").translate(_ONE_DIGIT).decode(errors="surrogatepass")


def may_hold_secrets(text: str) -> bool:
    """A quick test that lets most manifests skip masking. They repeat few words, and each is judged once."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _CHUNK) + 1 or len(text)
        chunk = text[start:end]
        if any(map(_is_suspect, set(_with_one_digit(chunk).split()))):
            return True
        lower = chunk.lower()
        if " key" in lower and any(name in lower for name in _KEY_WITH_SPACE):
            return True
        start = end
    return False


def spells_out_a_secret(text: str) -> bool:
    """Whether it is a Secret, or gives a value under a common secret name. Rougher and quicker than the test above."""
    lower = text.lower()
    for sign, pattern in _SPELLED_OUT:
        if sign in lower and pattern.search(lower):
            return True
    return "Secret" in text and SECRET_KIND.search(text) is not None


def _first_value(rest: str) -> str:
    """The value that a text starts with, without its quotes."""
    match = _FIRST_VALUE.match(rest)
    return match[match.lastindex or 0] if match else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_spaced_secret(match: re.Match[str], line: str) -> bool:
    """Whether `NAME VALUE` gives a secret, as a flag, a setting or SQL does, and is not a sentence."""
    name = match["name"]
    value = match["value"]
    if not is_secret(name, value.strip("\"';")):
        return False
    if name.startswith("-") or naming_of(name) is Naming.KEY:
        return True
    if not re.search(r"\w", value):
        return False
    words = line.split(maxsplit=4)
    if name.lower() in _ALSO_PROSE:
        is_header = name == "Authorization" and value[0] in "\"'"
        return is_header or (len(words) == 2 and name != "Secret")
    if naming_of(name) is Naming.QUALIFIED and not name.isupper():
        return len(words) == 2
    is_last_of_few = len(words) <= 3 and words[-1] == value
    return is_last_of_few or words[0] in ("machine", "login") or not value.rstrip(".,:").isalpha()


def _single_values(line: str) -> Iterator[Span]:
    """Secrets that end before their line does."""
    for match in _FLAG_WITH_VALUE.finditer(line):
        if is_secret(match["name"], match["value"].strip("\"',")):
            yield match.span("value")
    for match in _NAME_AND_SPACE.finditer(line):
        if _is_spaced_secret(match, line):
            yield match.span("value")
    for match in _ERLANG_PAIR.finditer(line):
        if is_secret(match["name"], match["value"]):
            yield match.span("value")
    for match in _PASSWORD_PLACES.finditer(line):
        if not is_never_a_secret(match["value"].strip("\"'")):
            yield match.span("value")
    yield from shaped_secrets(line)


def _is_assigned_secret(match: re.Match[str], line: str) -> bool:
    name = match["name"]
    if naming_of(name) in (Naming.PLAIN, Naming.PUBLIC) or line.startswith(MASK, match.end()):
        return False
    # After a path, a colon with no space is an image's tag, a port or a mount. In an ARN it is a separator.
    is_tight_colon = match[0] == f"{name}:" and match.end() < len(line)
    if is_tight_colon and line.endswith(("/", ":"), 0, match.start()):
        return False
    rest = line[match.end() :]
    if _OPENS_BLOCK.fullmatch(rest):
        return naming_of(name) is Naming.SECRET and match["sign"] != ">"
    if naming_of(name) is Naming.SECRET and not is_never_a_secret(rest.strip(" \"',;")):
        # Where the first word is harmless, the secret may be in the next.
        return is_secret(name, _first_value(rest)) or not re.match(r"(?i:true|false|\d+)\b|[\"']?\$|/", rest)
    return is_secret(name, _first_value(rest))


def _random_values(line: str) -> Iterator[Span]:
    for start, end in random_spans(line):
        before = re.search(r"""([\w./-]+)["']?\s*[:=]\s*["']?$""", line[max(start - 80, 0) : start])
        if not before or naming_of(before[1]) is not Naming.PUBLIC:
            yield start, end


def _continuation(line: str, value: str) -> Callable[[str, str], bool] | None:
    """A test of whether a later line is still part of this value, given the line before it and that line."""
    if _OPENS_BLOCK.fullmatch(value):
        return lambda _, following: not following.strip() or _indent(following) > _indent(line)
    if here := _OPENS_HERE_DOCUMENT.fullmatch(value):
        return lambda _, following: following.strip() != here[1]
    if value[0] in "\"'" and value.count(value[0]) % 2:
        return lambda previous, _: previous is line or value[0] not in previous
    return None


class _LineMasker:
    """Masks the lines of one text in order, since a value or a table can span several."""

    def __init__(self, known: KnownSecrets, by_randomness: bool) -> None:
        self.known = known
        self.by_randomness = by_randomness
        self.previous = ""
        self.continues: Callable[[str, str], bool] | None = None
        self.in_secret_table = False
        self.in_public_block = False

    def mask(self, line: str) -> str:
        if self.continues and self.continues(self.previous, line):
            shown = self._hide_from(line, _indent(line))
        else:
            self.continues = None
            shown = self._mask_new_line(line)
        self.previous = line
        return shown

    def _mask_new_line(self, line: str) -> str:
        if header := _TABLE_HEADER.fullmatch(line):
            parts = header["name"].split(".")
            self.in_secret_table = any(naming_of(part) is Naming.SECRET for part in parts)
        if self.in_public_block and re.fullmatch(r"\s*[\w+/=]*", line):
            return line
        self.in_public_block = _PUBLIC_BLOCK_START.search(line) is not None
        if key := _PRIVATE_KEY_START.search(line):
            if "-----END" not in line[key.end() :]:
                self.continues = lambda previous, _: "-----END" not in previous
            return self._hide_from(line, key.end())
        if not (self.in_secret_table or "value" in line or may_hold_secrets(line)):
            return line
        spans = list(_single_values(line))
        if self.by_randomness:
            spans += _random_values(line)
        start = self._assigned_secret(line, {start for start, _ in spans})
        if start is not None:
            self.continues = _continuation(line, line[start:])
            self.known.add(_first_value(line[start:]))
            if line[start:].strip():
                spans.append((start, len(line)))
        for start, end in spans:
            self.known.add(line[start:end].strip(" \"',;"))
        return with_masks(line, spans)

    def _assigned_secret(self, line: str, masked_starts: set[int]) -> int | None:
        """Where a secret starts whose end is unknown, so that the rest of the line is hidden."""
        entry = _PGPASS_LINE.match(line)
        if entry and not is_never_a_secret(line[entry.end() :].strip()):
            return entry.end()
        if value := _VALUE_FIELD.search(line):
            for name in _NAME_FIELD.finditer(f"{self.previous} {line}"):
                if is_secret(name["name"], _first_value(line[value.end() :]) or MASK):
                    return value.end()
        for match in _ASSIGNMENT.finditer(line):
            if match["name"].startswith("-") and match.end() in masked_starts:
                continue
            if self.in_secret_table and not is_never_a_secret(line[match.end() :].strip(" \"'") or MASK):
                return match.end()
            if _is_assigned_secret(match, line):
                return match.end()
        return None

    def _hide_from(self, line: str, start: int) -> str:
        if not line[start:].strip():
            return line
        self.known.add(line[start:].strip(" \"',;"))
        return line[:start] + MASK


def mask_text(text: str, known: KnownSecrets, *, by_randomness: bool = True) -> str:
    """Adds what it hides to `known`."""
    if not may_hold_secrets(text):
        return text
    return "\n".join(map(_LineMasker(known, by_randomness).mask, text.split("\n")))
