"""Formats in which a secret stands apart from its name, perhaps on another line, or has no name at all."""

import re
from collections.abc import Iterator

from bot.secrets.commands import is_filled_in
from bot.secrets.names import is_secret

_NAME = r"(?P<name>[\w./:-]++)"
_ONE_VALUE = r"""(?P<value>"[^"\n]*+"|'[^'\n]*+'|(?:\{\{[^{}\n]*+\}\}|[^\s"';])++)"""
_STRING = r'"(?P<value>(?:[^"\\\n]|\\.)*+)"'
_SQL_STRING = r"'(?P<value>(?:[^'\n]|'')*+)'"
_XML_TEXT = r"\s*+(?P<value>[^<]*[^<\s])\s*+</"
_IN_BLOCK = r"[^{}]{0,500}?"
_SETS_VALUE = rf"\b(?:default|value|plaintext_value) *= *{_STRING}"
_ECHO = rf"echo (?:-n )?{_ONE_VALUE}"

# A pattern that starts with a fixed text is many times quicker than one that starts with `\b`.
# Each layout is looked for only in a text that holds its sign. Where it has a `name`, that must speak of a secret.
_LAYOUTS = (
    # XML.
    ("</", rf"<{_NAME}(?: [^<>]*+)?>{_XML_TEXT}"),
    ("</", rf"""<[\w:-]++[^<>]{{0,200}}? (?:name|key)=["']{_NAME}["'][^<>]*+>{_XML_TEXT}"""),
    ("</", rf"[<-](?:name|key)>{_NAME}</[\w-]++>\s*+<(?:[\w-]*value|string)>{_XML_TEXT}"),
    # Terraform.
    ('" {', rf'(?:variable|output) "{_NAME}" \{{(?:[^{{}}]|\{{[^{{}}]*+\}}){{0,500}}?{_SETS_VALUE}'),
    ('= "', rf'name *= *"{_NAME}"{_IN_BLOCK}\bvalue *= *{_STRING}'),
    ("sensitive", rf"\{{(?={_IN_BLOCK}\bsensitive *= *true){_IN_BLOCK}{_SETS_VALUE}"),
    ("SecureString", rf'\{{(?={_IN_BLOCK}"SecureString"){_IN_BLOCK}{_SETS_VALUE}'),
    ("set_sensitive", rf"set_sensitive \{{{_IN_BLOCK}{_SETS_VALUE}"),
    ('_secret" "', rf'_secret" "[\w-]++" \{{{_IN_BLOCK}{_SETS_VALUE}'),
    # Dockerfiles, scripts and workflows.
    ("ENV ", rf"ENV {_NAME} ++\\\n\s*+{_ONE_VALUE}"),
    ("echo ", rf"""{_ECHO} *+>>? *+["']?(?:[^\s"']*/)?(?P<name>[\w.-]++)"""),
    ("sudo -S", rf"{_ECHO} *+\| *+sudo -S"),
    (" set ", rf"config(?:ure)? set {_NAME} ++{_ONE_VALUE}"),
    ("::add-mask::", rf"::add-mask::(?!\$){_ONE_VALUE}"),
    # nginx and HAProxy.
    ("set $", rf"set \${_NAME} ++{_ONE_VALUE};"),
    ("($", rf"""\(\${_NAME} !?= (?P<value>"[^"\n]*+"|[^\s)]++)"""),
    ("-header ", rf"(?:set|add)-header {_NAME} ++(?!%){_ONE_VALUE}"),
    ("password ", rf"(?m)user \S++ (?:insecure-)?password {_ONE_VALUE}(?= *$| groups )"),
    # Redis.
    (" >", r"(?:user|SETUSER) \S++ (?:on|off|reset) (?:.{0,500}? )?>(?P<value>\S++)"),
    ("auth-pass", rf" auth-pass [\w.-]++ {_ONE_VALUE}"),
    # SQL, MongoDB's shell, and PgBouncer's list of users.
    ("PASSWORD", rf"PASSWORD(?:\s++| FOR \S++ *= *(?:PASSWORD\()?){_SQL_STRING}"),
    ("IDENTIFIED", rf"IDENTIFIED\s++(?:WITH \w++\s++)?BY\s++{_SQL_STRING}"),
    (".auth(", rf"""\.auth\(["'][^\s,]{{1,200}}+, *+(?=["']){_ONE_VALUE}"""),
    ('" "', rf'(?m)"(?<!.")\w[\w.@-]*+" (?!"\w+://){_STRING}$'),
    # Kafka's JAAS file, Postfix's list of relays, and strongSwan's secrets.
    ("LoginModule", rf"user_[\w-]{{1,200}}+={_STRING}"),
    ("]:", r"\[[\w.-]++\]:\d++\s++[\w.@-]++:(?P<value>\S++)"),
    ('EAP "', rf"EAP {_STRING}"),
    ('XAUTH "', rf"XAUTH {_STRING}"),
    ('"//', rf'(?m)^"(?P<name>//[^"\s]++)" {_STRING}'),
)
_KUBERNETES_SECRET_DATA = r'resource "kubernetes_secret\w*" (?s:.){0,1000}?\bdata *= *\{((?:"[^"\n]*+"|[^}])*+)'


def _gives_a_secret(match: re.Match[str]) -> bool:
    if is_filled_in(match["value"]):
        return False
    return "name" not in match.re.groupindex or is_secret(match["name"], match["value"].strip("\"'"))


def secrets_by_layout(text: str) -> Iterator[tuple[int, int]]:
    """Where a text gives a secret in one of these formats. One in XML may span lines."""
    for sign, layout in _LAYOUTS:
        if sign in text:
            yield from (match.span("value") for match in re.finditer(layout, text) if _gives_a_secret(match))
    if "kubernetes_secret" in text:
        for data in re.finditer(_KUBERNETES_SECRET_DATA, text):
            entries = re.compile(rf"= *{_STRING}").finditer(text, *data.span(1))
            yield from (entry.span("value") for entry in entries if _gives_a_secret(entry))
