"""Quick tests of whether a text could hold a secret. Only what they let through is masked."""

import re
from functools import lru_cache

from bot.redact import shaped_secrets
from bot.secrets.commands import COMMAND_NAMES
from bot.secrets.names import may_name_a_secret
from bot.secrets.randomness import is_generated_password, random_spans

SECRET_KIND = re.compile(r"""kind["']?\s*:\s*["']?Secret(?:List)?\b""")

# The `host:port:database:user:` of a line of .pgpass. One more field follows, in which a colon is escaped.
BEFORE_PGPASS_PASSWORD = (
    r"""(?<![^\s"'])[\w.*/-]++:(?:\d{4,5}|\*):(?:[A-Za-z_][\w.@-]*+:|\*:){2}(?=(?:[^\s:\\]|\\.)++(?!:))"""
)
_KEY_WITH_SPACE = ("api key", "private key", "secret key", "access key")
# Words that matter under no telling name: kinds, signs of a format, and what a bare `key` could have as a value.
_SUSPECT_WORD = re.compile(
    r"-stdin|(?i:identified)|Bearer|Basic|PRIVATE|Secret|secretName|data:[^\s,]{0,100}+,|\]:\d|\+@[a-z]"
    rf"|(?i:key)\W+\w|{BEFORE_PGPASS_PASSWORD}"
    r"|(?<!sha\d\d\d:)(?<![0-9a-f])[0-9a-fA-F-]{24}|^(?=.*\d)\W*[a-zA-Z0-9+=]{16,}\W*$"
)
# A line of PgBouncer's list of users, as it is or inside a quoted string.
_USER_AND_PASSWORD = re.compile(r'" (?<=\w" )"|" (?<=\w\\" )\\"')
_NAME = re.compile(r"[\w.-]+")
_COMMAND_OR_KEYWORD = re.compile(
    rf"(?:[\w.-]*[_.-])?(?:{COMMAND_NAMES})(?:\.exe|\.sh)?|sudo|OpenVPN|SETUSER|allcommands|EAP|XAUTH|add-mask|stringData"
    r"|.*LoginModule|(?:set_)?sensitive|SecureString|basic_auth_users|\w*secrets?_?[fF]iles|secretGenerator"
)
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_AROUND_A_SCALAR = re.compile(r"""["':{}\[\]]""")
_THEN_A_VALUE = r"""(?!name|\w*ref)\w*+["']?(?:[ \t]*[:=]|[,\s]+["']?value["']?:)"""
# A pattern that starts with a fixed text is searched for many times faster than one with a choice.
_SPELLED_OUT = [
    *((stem, re.compile(stem + _THEN_A_VALUE)) for stem in ("pass", "pwd", "token", "secret", "cred", "_key", "ikey")),
    ("@", re.compile(r"://[^/\s]*@")),
]
# Words that differ only in their digits, as the names in a fleet do, are judged as one.
_ONE_DIGIT = bytes.maketrans(b"123456789", b"000000000")
_CHUNK = 1 << 16
# Manifests repeat their short values, so the answer for a text shorter than this is kept.
LONGEST_CACHED = 200


@lru_cache(maxsize=1 << 14)
def _is_telling_name(name: str) -> bool:
    return may_name_a_secret(name) or _COMMAND_OR_KEYWORD.fullmatch(name) is not None


@lru_cache(maxsize=1 << 16)
def _is_suspect(word: str) -> bool:
    # In a quoted string, an escaped line break or tab parts words too.
    if "\\" in word:
        parts = _ESCAPED_SPACE.split(word)
        if len(parts) > 1 and any(map(_is_suspect, parts)):
            return True
    if _SUSPECT_WORD.search(word) or any(map(_is_telling_name, _NAME.findall(word))):
        return True
    if any(shaped_secrets(word)) or any(random_spans(word)):
        return True
    return any(is_generated_password(scalar.strip(",")) for scalar in _AROUND_A_SCALAR.split(word))


def _with_one_digit(text: str) -> str:
    # `str.translate` is many times slower.
    return text.encode(errors="surrogatepass").translate(_ONE_DIGIT).decode(errors="surrogatepass")


def _has_suspect_words(text: str) -> bool:
    start = 0
    while start < len(text):
        end = text.find("\n", start + _CHUNK) + 1 or len(text)
        chunk = text[start:end]
        if any(map(_is_suspect, set(_with_one_digit(chunk).split()))):
            return True
        if _USER_AND_PASSWORD.search(chunk):
            return True
        lower = chunk.lower()
        if " key" in lower and any(name in lower for name in _KEY_WITH_SPACE):
            return True
        start = end
    return False


_short_text_has_suspect_words = lru_cache(maxsize=1 << 14)(_has_suspect_words)


def may_hold_secrets(text: str) -> bool:
    """A quick test that lets most manifests skip masking. They repeat few words, and each is judged once."""
    if len(text) < LONGEST_CACHED:
        return _short_text_has_suspect_words(text)
    return _has_suspect_words(text)


def spells_out_a_secret(text: str) -> bool:
    """Whether it is a Secret, or gives a value under a common secret name. Rougher and quicker than the test above."""
    lower = text.lower()
    for sign, pattern in _SPELLED_OUT:
        if sign in lower and pattern.search(lower):
            return True
    return "Secret" in text and SECRET_KIND.search(text) is not None
