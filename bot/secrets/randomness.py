"""Telling a generated secret from a name, by its letters alone. No list of names is ever complete."""

import re
from collections.abc import Iterator

_SHORTEST = 16
_SHORTEST_IN_ONE_CASE = 20
_SHORTEST_WITH_SYMBOLS = 12
_RUN = re.compile(rf"[A-Za-z0-9+/_-]{{{_SHORTEST},}}=*")
# Between separators, a shorter stretch tells nothing: versions and the hashes in names look like this too.
_STRETCH = re.compile(r"[A-Za-z0-9]{6,}")
_HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")
_DIGEST_LENGTHS = (32, 40, 56, 64, 96, 128)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_SPEAKABLE = re.compile(r"(?=.*[aeiouy])(?!.*[^aeiouy]{4})(?!.*q[^ul])[a-z]{3,}")
# What stands before, or at the start of, a checksum or a public key.
_PUBLIC_BEFORE = re.compile(r"(?:\b(?:h\d|(?i:sha\d+|md5))[:=] ?|\b(?:ssh-\w+|ecdsa-sha2-\w+) |;base64,)$")
# The last is the base64 of a certificate's first line.
_PUBLIC_START = re.compile(r"sha\d+-|age1|LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS")
_WITH_SYMBOLS = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[!#$%&*@^?~])[\w!#$%&*@^?~+=.,;<>()-]+")


def _is_jumbled(text: str) -> bool:
    """Whether little of it is words: random text changes between cases and digits every few characters."""
    pieces = _PIECE.findall(text)
    in_words = sum(len(piece) for piece in pieces if _SPEAKABLE.fullmatch(piece.lower()))
    length = sum(map(len, pieces))
    return in_words < 0.6 * length and length < 4 * len(pieces)


def _is_strewn_with_digits(stretch: str) -> bool:
    """The only sign of randomness in letters of one case."""
    if len(stretch) < _SHORTEST_IN_ONE_CASE:
        return False
    numbers = len(re.findall("[0-9]+", stretch))
    is_in_one_case = stretch.islower() or stretch.isupper()
    return (numbers > 2 and is_in_one_case) or (numbers > 1 and _is_jumbled(stretch))


def _changes_case(stretch: str) -> bool:
    """A capital at the start does not count."""
    return stretch != stretch.upper() and stretch[1:] != stretch[1:].lower()


def _looks_random(run: str) -> bool:
    stretches = _STRETCH.findall(run)
    telling = []
    for stretch in stretches:
        if not _HEX.fullmatch(stretch):
            telling.append(stretch)
        elif len(stretch) > 32 and len(stretch) not in _DIGEST_LENGTHS and not stretch.isdigit():
            return True
    if any(map(_is_strewn_with_digits, telling)):
        return True
    in_both_cases = " ".join(filter(_changes_case, telling))
    return len(in_both_cases) >= _SHORTEST and _is_jumbled(in_both_cases)


def random_spans(line: str) -> Iterator[tuple[int, int]]:
    """Where a line holds text that looks random, and is no digest, commit, UUID, checksum or public key."""
    for run in _RUN.finditer(line):
        if _PUBLIC_START.match(run[0]) or not _looks_random(run[0]):
            continue
        if not _PUBLIC_BEFORE.search(line, max(run.start() - 30, 0), run.start()):
            yield run.span()


def is_generated_password(value: str) -> bool:
    """Whether a whole value is a jumble of letters, digits and symbols."""
    if not _SHORTEST_WITH_SYMBOLS <= len(value) <= 128 or not _WITH_SYMBOLS.fullmatch(value):
        return False
    return _is_jumbled(value) and len(value) < 2.5 * len(_PIECE.findall(value))
