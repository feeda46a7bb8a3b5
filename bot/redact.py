"""Keeping credentials out of any text that leaves the process."""

import base64
import os
import re
from urllib.parse import quote

MASK = "***"
TOKEN_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN", "GITEA_TOKEN")
# Not a port, and not the tag before a digest.
URL_PASSWORD = re.compile(r"""(://[^/\s:\["']*:)(?!\d{2,5}[/?])[^\s"`<>]{1,500}(?=@(?!sha256:))""")
SECRET_WORD = r"(?:passw(?:or)?ds?|secrets?|tokens?|credentials?|(?:api|private|secret|access)[-_. ]?keys?)"
_SECRET_NAME = re.compile(rf"{SECRET_WORD}$", re.IGNORECASE)


def is_secret_name(name: object) -> bool:
    return isinstance(name, str) and _SECRET_NAME.search(name) is not None


def basic_credentials(token: str) -> str:
    """The token as git sends it in an Authorization header."""
    return base64.b64encode(f"x-access-token:{token}".encode()).decode()


def redact(text: str, *, urls: bool = True) -> str:
    """Hide passwords in URLs, and the forge token in each form in which it travels."""
    for token in filter(None, (os.environ.get(name, "").strip() for name in TOKEN_VARIABLES)):
        for form in (basic_credentials(token), base64.b64encode(token.encode()).decode(), quote(token), token):
            text = text.replace(form, MASK)
    return URL_PASSWORD.sub(rf"\1{MASK}", text) if urls else text
