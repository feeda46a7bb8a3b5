"""Reading tags and digests from an OCI registry."""

import base64
import hashlib
import re
from typing import Any
from urllib.parse import urljoin

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from bot import __version__
from bot.hosts import is_loopback, server_of
from bot.images.credentials import TOKEN_USER, Credentials, LookupFailed, credentials_for
from bot.reference import DOCKER_HUB, SHA256, Reference

# With any of these missing, a registry answers with one platform's digest instead of the index's.
_MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)
TIMEOUT_SECONDS = 15
MAX_PAGES = 1000
_RETRY = Retry(
    total=2,
    backoff_factor=0.5,
    status_forcelist=(429, 500, 502, 503, 504),
    retry_after_max=10,
    raise_on_status=False,
)


def _basic(credentials: Credentials) -> str:
    return "Basic " + base64.b64encode(":".join(credentials).encode()).decode()


def _json(response: requests.Response, what: str) -> dict[str, Any]:
    if not response.ok:
        raise LookupFailed(f"{what} answered {response.status_code}")
    try:
        return dict(response.json())
    except (ValueError, TypeError):
        raise LookupFailed(f"{what} did not answer with a JSON object") from None


class RegistryRepository:
    """One repository of one registry. It starts anonymously and follows the registry's challenge."""

    def __init__(self, reference: Reference) -> None:
        self.host, self.path = reference.location
        address = "registry-1.docker.io" if self.host == DOCKER_HUB else self.host
        self.is_local = is_loopback(f"//{address}")
        self.base = f"{'http' if self.is_local else 'https'}://{address}"
        self.authorization: str | None = None
        self.login_problem = ""
        self.session = requests.Session()
        self.session.headers["User-Agent"] = f"manifest-bot/{__version__}"
        # A proxy would carry plain HTTP off this machine. An `auth` of our own keeps .netrc out.
        self.session.trust_env, self.session.auth = not self.is_local, lambda request: request
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, HTTPAdapter(max_retries=_RETRY))

    def _send(self, method: str, url: str, authorization: str | None, **options: Any) -> requests.Response:
        headers = {"Accept": ", ".join((*_MANIFEST_TYPES, "application/json")), "Authorization": authorization}
        try:
            return self.session.request(method, url, headers=headers, timeout=TIMEOUT_SECONDS, **options)
        except (requests.RequestException, ValueError) as error:
            raise LookupFailed(f"{self.host} could not be reached ({type(error).__name__})") from None

    def _request(self, method: str, link: str) -> requests.Response:
        url = urljoin(self.base, link)
        is_own = server_of(url) == server_of(self.base)
        response = self._send(method, url, self.authorization if is_own else None)
        if response.status_code == 400 and self.base.startswith("http:"):
            # That is how a TLS server on loopback answers plain HTTP.
            self.base = self.base.replace("http:", "https:", 1)
            return self._request(method, link)
        if response.status_code == 401 and server_of(response.url) == server_of(self.base):
            self.authorization = self._answer(response.headers.get("WWW-Authenticate", ""))
            response = self._send(method, response.url, self.authorization)
            if response.status_code in (401, 403):
                raise LookupFailed(f"{self.host} answered {response.status_code}: no access{self.login_problem}")
        return response

    def _answer(self, challenge: str) -> str:
        if re.search(r"\bbearer\s", challenge, re.IGNORECASE):
            bearer = re.split(r"\bbearer\s", challenge, maxsplit=1, flags=re.IGNORECASE)[1]
            pairs = re.findall(r'(\w+)=(?:"([^"]*)"|([^\s,]+))', bearer)
            return self._token({key.lower(): quoted or bare for key, quoted, bare in reversed(pairs)})
        if (credentials := credentials_for(self.host)) is None:
            raise LookupFailed(f"{self.host} wants credentials: run `docker login {self.host}`")
        return _basic(credentials)

    def _token(self, challenge: dict[str, str]) -> str:
        try:
            credentials = credentials_for(self.host)
        except LookupFailed as failure:
            # A public image needs none.
            credentials, self.login_problem = None, f" ({failure})"
        realm = challenge.get("realm", "")
        if not (realm.startswith("https://") or (self.is_local and is_loopback(realm))):
            raise LookupFailed(f"{self.host} names a token service that does not use HTTPS")
        query = {"service": challenge.get("service"), "scope": f"repository:{self.path}:pull"}
        if credentials and credentials.user == TOKEN_USER:
            form = {"grant_type": "refresh_token", "refresh_token": credentials.secret, "client_id": "manifest-bot"}
            response = self._send("POST", realm, None, data=query | form, allow_redirects=False)
        else:
            response = self._send("GET", realm, credentials and _basic(credentials), params=query)
        answer = _json(response, f"the token service of {self.host}")
        return f"Bearer {answer.get('token') or answer.get('access_token')}"

    def digest(self, tag: str) -> str:
        link = f"/v2/{self.path}/manifests/{tag}"
        response = self._request("HEAD", link)
        if response.ok and SHA256.fullmatch(digest := response.headers.get("Docker-Content-Digest", "")):
            return digest
        if response.ok or response.status_code in (405, 501):
            response = self._request("GET", link)
        # A proxy's login page has a hash too.
        if _json(response, self.host).get("schemaVersion") != 2:
            raise LookupFailed(f"{self.host} did not answer with an image manifest")
        return f"sha256:{hashlib.sha256(response.content).hexdigest()}"

    def tags(self) -> list[str]:
        tags: list[str] = []
        link = f"/v2/{self.path}/tags/list?n=1000"
        for _ in range(MAX_PAGES):
            response = self._request("GET", link)
            tags += map(str, _json(response, self.host).get("tags") or [])
            if "next" not in response.links:
                return tags
            link = urljoin(response.url, response.links["next"]["url"])
        raise LookupFailed(f"{self.host} lists more than {MAX_PAGES} pages of tags")
