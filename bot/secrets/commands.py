"""Commands that take a password under no telling name, as `mysql -p` does."""

import re
from collections.abc import Iterator
from functools import cache

from bot.secrets.names import is_never_a_secret

# Between two words: spaces, a continued line, or the comma and quotes of a Dockerfile's `["a", "b"]`.
_GAP = r"""(?:(?:[ \t]|\\\n)++|", *+(?="))"""
_TEMPLATE = r"\{\{[^{}\n]*+\}\}"
_WORD = rf"(?:{_TEMPLATE}|[^\s\\])++{_GAP}"
_USER = r"""["']?[^\s:]+:"""
# Each command, with what stands before the password among its arguments.
_BEFORE_PASSWORD = {
    r"mysqladmin": rf"-p|password{_GAP}",
    r"mysql\w*|mariadb[\w-]*": r"-p",
    r"sshpass|login|mongo(?:sh|dump|restore|export|import)?|cqlsh|useradd|usermod|twine": rf"-p(?:=|{_GAP})?+",
    r"redis-cli|valkey-cli|keydb-cli": rf"(?:-a|AUTH){_GAP}",
    r"curl|etcdctl": rf"(?:-[a-zA-Z]*?[uU]|--(?:proxy-)?user=?)(?:{_GAP})?(?:{_USER}(?=[^\s\"'])|(?=[\w-]{{8,}}:\s))",
    r"sqlcmd|bcp|zip|unzip": rf"-P(?:{_GAP})?",
    r"ldap(?:search|add|modify|delete|passwd|whoami)": rf"-w{_GAP}",
    r"smbclient": rf"-U{_GAP}[^\s%]+%",
    r"sqlplus": r"\w+/(?=[^\s/]+@)",
    r"htpasswd": rf"-(?=\w*n)\w*b\w*{_GAP}(?!-){_WORD}|-(?!\w*n)\w*b\w*{_GAP}(?:-{_WORD})*+{_WORD}{_WORD}",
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
_COMMAND = rf"""({COMMAND_NAMES})(?:\.exe|\.sh)?(?=["'`)}}]*[ \t,])(?=((?:\\\n|(?!&&|\|\||mkdir ).){{1,500}}+\S*))"""
_VALUE = rf"""(?P<value>"[^"\n]*"|'[^'\n]*'|(?!\\\n)(?:{_TEMPLATE}|\S)+)"""
# Between single quotes, these would be text.
_EXPANDED = r"""(?:")?(?:\$\(.*|\$(?:[A-Z_]+|[a-z_]+|\d)["';]*)"""
# `-p` also publishes a container's port.
_PORTS = r"""["']?[\d.:]*\d:\d{2,5}["']?"""


@cache
def _password_in_arguments(command: str) -> re.Pattern[str]:
    before = next(before for names, before in _BEFORE_PASSWORD.items() if re.fullmatch(names, command))
    return re.compile(rf"""(?<=[\s"'])(?:{before}){_VALUE}""")


def is_filled_in(word: str) -> bool:
    """Whether a word of a script, with its quotes, is a variable, a command's output or another harmless value."""
    return is_never_a_secret(word.strip("\"';,]")) or re.fullmatch(_EXPANDED, word) is not None


def _to_closing_quote(argument: re.Match[str]) -> tuple[int, int]:
    """The span of a password, which may have spaces where a quote opens before it, as in `-u "me:two words"`."""
    start, end = argument.span("value")
    opening = re.search(r"""(["'])[^\s"']+$""", argument.string[argument.start() : start])
    if opening:
        rest = argument.string[start : argument.endpos].partition("\n")[0]
        end = max(end, start + rest.find(opening[1]))
    return start, end


def passwords_of_commands(text: str) -> Iterator[tuple[int, int]]:
    """Where a script gives a command its password."""
    for command in re.finditer(_COMMAND, text):
        # A `\b` in the pattern would make the search much slower.
        if text[command.start() - 1 : command.start()].isalnum():
            continue
        for argument in _password_in_arguments(command[1]).finditer(text, *command.span(2)):
            if not (is_filled_in(argument["value"]) or re.fullmatch(_PORTS, argument["value"])):
                yield _to_closing_quote(argument)


def passwords_among(arguments: list[str]) -> set[int]:
    """The positions of the passwords in a command that is given as a list."""
    line = " ".join(re.sub(r"\s", "_", argument) for argument in arguments)
    return {line.count(" ", 0, start) for start, _ in passwords_of_commands(line)}
