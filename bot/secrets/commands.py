"""Commands that take a password under no telling name, as `mysql -p` does."""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cache

from bot.secrets.names import is_never_a_secret

# Between two words: spaces, a continued line, or the comma and quotes of a Dockerfile's `["a", "b"]`.
_GAP = r"""(?:(?:[ \t]|\\\n)++|", *+(?="))"""
_TEMPLATE = r"\{\{[^{}\n]*+\}\}"
_WORD = rf"(?:{_TEMPLATE}|[^\s\\])++{_GAP}"
# `user:`, where a password follows, and not only the quote that closes the argument.
_USER = r"""[^\s:]++:(?=\S)(?!["'](?:[\s,\])]|$))"""
# `TOKEN:`, a user with no password.
_TOKEN_AS_USER = r"(?=[\w-]{8,}:\s)"
# The rest of the name of a program or of its image, as in `mysql-client` or `curl:8`.
_VARIANT = r"(?:[.:@-][\w.:@-]{0,120}+)?"
# Go's flags have one dash, as in `vault login -path=ldap`.
_SHORT_P = rf"-p(?!(?:ath|assword|ort|rofile)[=\s])(?:=|{_GAP})?+"
# Of htpasswd's options, `-b` takes the password from the arguments, and `-n` leaves out the file.
_HTPASSWD_OPTION = rf"(?:-\w*[Cr]{_GAP}\d++{_GAP}|-\w++{_GAP})"
_HAS_B = rf"(?={_HTPASSWD_OPTION}*?-\w*b)"
_HAS_N = rf"(?={_HTPASSWD_OPTION}*?-\w*n)"
# Each command, with what stands before the password among its arguments.
_BEFORE_PASSWORD = {
    r"mysqladmin": rf"-p|password{_GAP}",
    rf"(?:mysql|mariadb)\w{{0,40}}+{_VARIANT}": r"-p",
    rf"(?:sshpass|login){_VARIANT}": _SHORT_P,
    r"mongo(?:sh|dump|restore|export|import)?|cqlsh|useradd|usermod|twine": _SHORT_P,
    rf"(?:redis|valkey|keydb)-cli{_VARIANT}": rf"(?:-a|AUTH){_GAP}",
    rf"curl{_VARIANT}|etcdctl": rf"(?:-[a-zA-Z]*?[uU]|--(?:proxy-)?user=?)(?:{_GAP})?(?:{_USER}|{_TOKEN_AS_USER})",
    r"sqlcmd|bcp|zip|unzip": rf"-P(?:{_GAP})?",
    r"ldap(?:search|add|modify|delete|passwd|whoami)": rf"-w{_GAP}",
    r"smbclient": rf"-U{_GAP}[^\s%]+%",
    r"sqlplus": r"\w+/(?=[^\s/]+@)",
    r"htpasswd": rf"{_HAS_B}(?:{_HAS_N}{_HTPASSWD_OPTION}++{_WORD}|{_HTPASSWD_OPTION}++{_WORD}{_WORD})",
    r"chpasswd": r"<<< *",
    r"openssl": rf"-k{_GAP}|passwd{_GAP}(?:-salt {_WORD}|-{_WORD})*+",
    r"rabbitmqctl": rf"(?:add_user|change_password){_GAP}{_WORD}",
    r"mc": rf"(?:alias set|config host add){_GAP}(?:{_WORD}){{3}}",
    r"vault": rf"login{_GAP}(?![-\w]*=|-)",
    r"nuget": rf"-k{_GAP}",
    r"composer": rf"http-basic\.{_WORD}{_WORD}|(?:github-oauth|gitlab-token|bearer)\.{_WORD}",
    r"bundle": rf"config{_GAP}(?:set |--global |--local )*+[\w-]+\.{_WORD}[\w.@-]+:(?!/)",
    r"secrets?": r"""--from-literal[= ]["']?[\w.-]++(?<!user)(?<!name)(?<!host)(?<!database)=""",
}
COMMAND_NAMES = "|".join(_BEFORE_PASSWORD)
_LONGEST_COMMAND = 500
_REST_OF_LINE = rf"(?:\\\n|.){{1,{_LONGEST_COMMAND}}}+"
_COMMAND = rf"""(?P<name>{COMMAND_NAMES})(?:\.exe|\.sh)?(?=["'`)}}]*+[ \t,])(?=(?P<line>{_REST_OF_LINE}))"""
# The arguments end where another command starts, which it does not between quotes or in `$(…)`.
_ARGUMENTS = r"""["']?(?:"[^"]*+"|'[^']*+'|\$\([^()]*+\)|(?!&&|\|\||mkdir )(?s:.))*+"""
_VALUE = rf"""(?:"[^"\n]*+"|'[^'\n]*+'|(?!\\\n)(?:{_TEMPLATE}|\S)++)"""
# Between single quotes, these would be text.
_EXPANDED = r"""(?:")?(?:\$\(.*|\$(?:[A-Z_]+|[a-z_]+|\d)["';]*)"""
# `-p` also publishes a container's port.
_PORTS = r"""["']?[\d.:]*\d:\d{2,5}["']?"""
_compiled = cache(re.compile)


@cache
def _before_password(command: str) -> re.Pattern[str]:
    before = next(before for names, before in _BEFORE_PASSWORD.items() if re.fullmatch(names, command))
    return re.compile(rf"""(?<=[\s"'])(?:{before})""")


def is_filled_in(word: str) -> bool:
    """Whether a word of a script, with its quotes, is a variable, a command's output or another harmless value."""
    return is_never_a_secret(word.strip("\"';,]")) or re.fullmatch(_EXPANDED, word) is not None


def _password_after(before: re.Match[str]) -> tuple[int, int] | None:
    """The span of the word that follows, unless it is harmless."""
    text = before.string
    word = _compiled(_VALUE).match(text, before.end())
    if word is None or re.fullmatch(_PORTS, word[0]):
        return None
    # A quote may open before the password, as in `-u "me:two words"`.
    opening = re.search(r"""(["'])[^\s"']+$""", before[0])
    quote = opening[1] if opening else ""
    if is_filled_in(quote + word[0]):
        return None
    start, end = word.span()
    if quote:
        rest_of_line = text[start : start + _LONGEST_COMMAND].partition("\n")[0]
        end = max(end, start + rest_of_line.find(quote))
    return start, end


def passwords_of_commands(text: str) -> Iterator[tuple[int, int]]:
    """Where a script gives a command its password."""
    for command in re.finditer(_COMMAND, text):
        # A `\b` in the pattern would make the search much slower.
        if text[command.start() - 1 : command.start()].isalnum():
            continue
        arguments = _compiled(_ARGUMENTS).match(text, *command.span("line"))
        assert arguments
        for before in _before_password(command["name"]).finditer(text, *arguments.span()):
            password = _password_after(before)
            if password:
                yield password


def passwords_among(arguments: list[str]) -> set[int]:
    """The positions of the passwords in a command that is given as a list."""
    line = " ".join(re.sub(r"\s", "_", argument) for argument in arguments)
    spaces = [space.start() for space in re.finditer(" ", line)]
    return {bisect(spaces, start) for start, _ in passwords_of_commands(line)}
