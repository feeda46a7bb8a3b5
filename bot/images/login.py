"""Answering a server's challenge, with that server's own credentials and no other's."""

import re
import threading

from msgspec import Struct

from bot.hosts import server_of
from bot.images.connection import MAX_REDIRECTS, Answer, Connection, host_of
from bot.images.credentials import Credentials, credentials_for
from bot.images.failure import LookupFailed

_BEARER = re.compile(r"\bbearer\s(.*)", re.IGNORECASE | re.DOTALL)
_PARAMETER = re.compile(r'(\w+)=(?:"([^"]*)"|([^\s,]+))')
_GHCR_CURE = ". In a workflow, log in with GITHUB_TOKEN and give the job `packages: read`"


class _TokenAnswer(Struct):
    token: str | None = None
    access_token: str | None = None


def _parameters(challenge: str) -> dict[str, str]:
    parameters: dict[str, str] = {}
    for name, quoted, bare in _PARAMETER.findall(challenge):
        # A repeated name belongs to the next challenge in the header.
        parameters.setdefault(name.lower(), quoted or bare)
    return parameters


class Login:
    """The credentials of one registry, and of the hosts to which it sends a look-up on."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._credentials: dict[str, Credentials | None] = {}
        # Why a host's credentials could not be read. That matters only for an image that needs them.
        self._problems: dict[str, str] = {}

    def _credentials_for(self, host: str) -> Credentials | None:
        # A helper is a program, and may prompt, so it is asked once.
        with self._lock:
            if host not in self._credentials:
                self._credentials[host] = None
                try:
                    self._credentials[host] = credentials_for(host)
                except LookupFailed as failure:
                    self._problems[host] = str(failure)
            return self._credentials[host]

    def refusal(self, host: str, status: int) -> LookupFailed:
        """The cause and the cure of a 401 or a 403."""
        if self._credentials_for(host):
            reason = (
                f"{host} refused the credentials (answered {status}): check the image's name and that the account "
                f"may pull it, or run `docker login {host}` again"
            )
        elif host in self._problems:
            reason = f"{host} wants credentials, but {self._problems[host]}: mend that, or run `docker login {host}`"
        else:
            reason = (
                f"{host} wants credentials (answered {status}), so the image is private or does not exist: "
                f"run `docker login {host}`"
            )
        return LookupFailed(reason + _GHCR_CURE if host == "ghcr.io" else reason)

    def authorization(self, refused: Answer, path: str) -> str:
        """The header with which to repeat a request for the repository at `path` that got a 401."""
        host = host_of(refused.url)
        credentials = self._credentials_for(host)
        bearer = _BEARER.search(refused.headers.get("WWW-Authenticate", ""))
        if bearer:
            return self._bearer_header(host, _parameters(bearer[1]), path, credentials)
        if credentials is None:
            raise self.refusal(host, refused.status)
        return credentials.basic_header

    def _bearer_header(self, host: str, challenge: dict[str, str], path: str, credentials: Credentials | None) -> str:
        realm = challenge.get("realm", "")
        if not self._connection.may_use(realm):
            raise LookupFailed(f"{host} names a token service that does not use HTTPS")
        # Behind a redirect or a proxy, the repository may have another path.
        scope = challenge.get("scope", "")
        if not re.fullmatch(r"repository:\S+:pull", scope):
            scope = f"repository:{path}:pull"
        query = {"service": challenge.get("service"), "scope": scope}
        if credentials and credentials.is_refresh_token:
            form = {"grant_type": "refresh_token", "refresh_token": credentials.secret, "client_id": "manifest-bot"}
            answer = self._connection.send("POST", realm, {}, data=query | form)
        else:
            answer = self._get_token(realm, query, credentials)
        if answer.status in (401, 403):
            raise self.refusal(host, answer.status)
        if not answer.is_ok:
            raise LookupFailed(f"the token service of {host} answered {answer.status}")
        grant = answer.decode(_TokenAnswer, "a token")
        token = grant.token or grant.access_token
        if not token:
            raise LookupFailed(f"the token service of {host} gave no token")
        return f"Bearer {token}"

    def _get_token(self, realm: str, query: dict[str, str | None], credentials: Credentials | None) -> Answer:
        header = credentials.basic_header if credentials else None
        answer = self._connection.send("GET", realm, {"Authorization": header}, params=query)
        for _ in range(MAX_REDIRECTS):
            if answer.redirect is None:
                break
            if server_of(answer.redirect) != server_of(realm):
                header = None
            answer = self._connection.send("GET", answer.redirect, {"Authorization": header})
        return answer
