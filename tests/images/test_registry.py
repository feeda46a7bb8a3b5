import base64
import json
import os
import re
import threading

import pytest

from bot.images import registry as client
from bot.images.credentials import LookupFailed
from bot.images.reference import Reference
from tests.support.loopback import Loopback
from tests.support.registry import push_index, sha256
from tests.support.tools import free_port, serving, tool
from tests.support.world import digest

# The password is `secret`.
HTPASSWD = "user:$2b$04$pyMVa87Bcik7kSwvNLPDk..XZZXImxTesMUxDAjozzI5vgykZJ/Qi\n"
BASIC = "Basic " + base64.b64encode(b"user:secret").decode()


def tracking(repo, **images):
    template = "{% for name, image in images.items() %}\n{{ name }}: {{ image.tag }} {{ image.digest }}\n{% endfor %}"
    config = {"images": images, "targets": {"t": {"templates": "t", "output": ".", "header": False}}}
    return repo.write({"manifest-bot.yml": json.dumps(config), "t/pins.txt.j2": template})


def update(repo, *names, status=0):
    repo.bot("render", "--update", *names, status=status)
    return dict(line.split(": ") for line in repo.read("pins.txt").splitlines())


def log_in(repo, config):
    repo.env["DOCKER_CONFIG"] = str(repo.write({"docker/config.json": json.dumps(config)}).path / "docker")


def as_user(host, credentials=b"user:secret"):
    return {"auths": {host: {"auth": base64.b64encode(credentials).decode()}}}


@pytest.fixture
def distribution(tmp_path):
    program, host = tool("distribution"), f"127.0.0.1:{free_port()}"
    (tmp_path / "htpasswd").write_text(HTPASSWD)
    config = {"version": 0.1, "storage": {"inmemory": {}}, "http": {"addr": host}}
    (tmp_path / "c.yml").write_text(
        json.dumps(config | {"auth": {"htpasswd": {"realm": "r", "path": f"{tmp_path}/htpasswd"}}})
    )
    with serving([program, "serve", tmp_path / "c.yml"], f"http://{host}", tmp_path / "log"):
        yield host


@pytest.mark.parametrize("docker", [False, True])
def test_distribution_gives_the_index_digest_under_basic_auth(repo, distribution, docker):
    index = push_index(f"http://{distribution}", "a/b", ["main"], ("user", "secret"), docker=docker)
    tracking(repo, a={"track": f"{distribution}/a/b:main"}).refuses("render", "--update", status=1, says="docker login")
    log_in(repo, as_user(distribution))
    assert update(repo) == {"a": f"main {index}"}


def test_gitea_gives_it_under_bearer_auth_and_pages_its_tags(repo, gitea):
    host, auth = gitea.url.removeprefix("http://"), ("owner", gitea.tokens["owner"])
    newest = push_index(gitea.url, "owner/app", ["v1.10.0"], auth)
    other = push_index(gitea.url, "owner/app", ["main", "2.0.0", "v1.11.0-rc1", *(f"1.{n}.0" for n in range(9))], auth)
    tracking(repo, a={"track": f"{host}/owner/app", "semver": ">=1.2,<2"}, b={"track": f"{host}/owner/app:main"})
    assert update(repo) == {"a": f"v1.10.0 {newest}", "b": f"main {other}"}
    log_in(repo, as_user(host, ":".join(auth).encode()))
    assert update(repo)["b"] == f"main {other}"


def test_semver_follows_relative_links_and_honours_skip(repo, registry):
    registry.images = {
        f"a:{tag}": digest(n) for n, tag in enumerate(["1.2.0", "latest", "1.9.0", "2.0.0", "1.10", "1.10.0"])
    }
    image = {"track": f"{registry.host}/a", "semver": ">=1.2,<2"}
    assert update(tracking(repo, a=image)) == {"a": f"1.10.0 {digest(5)}"}
    assert update(tracking(repo, a=image | {"skip": [digest(4), digest(5)]})) == {"a": f"1.9.0 {digest(2)}"}
    tracking(repo, a=image | {"semver": "newest"}).refuses("render", says="images.a.semver")


def test_skip_hold_and_names_keep_a_pin(repo, registry):
    image = {"track": f"{registry.host}/a:main"}
    registry.images = {"a:main": digest(1)}
    tracking(repo, a=image, b=image | {"hold": True}, c=image | {"skip": [digest(2)]}, d=image)
    repo.refuses("render", says="render --update")
    assert "Pending" in repo.bot("check", "--allow-stale").stdout
    assert registry.requests == []
    update(repo)
    registry.images = {"a:main": digest(2)}
    assert [pin[-1] for pin in update(repo, "a", "b", "c").values()] == ["2", "1", "1", "1"]


@pytest.mark.parametrize(("status", "tries"), [(404, 1), (429, 3), (503, 3)])
def test_one_failure_stops_no_other_image(repo, registry, status, tries):
    registry.images = {f"{name}:main": digest(1) for name in "abc"}
    update(tracking(repo, **{name: {"track": f"{registry.host}/{name}:main"} for name in "abc"}))
    registry.images, registry.requests = {"a:main": digest(2), "b:main": status, "c:main": digest(2)}, []
    assert [pin[-1] for pin in update(repo, status=1).values()] == ["2", "1", "2"]
    assert sum("/b/" in request.path for request in registry.requests) == tries


def test_lookups_run_side_by_side(repo, registry):
    all_here = threading.Barrier(3, timeout=10)
    registry.images, registry.before = {"a:latest": digest(1)}, lambda _: all_here.wait() and None
    assert len(update(tracking(repo, **{name: {"track": f"{registry.host}/a"} for name in "abc"}))) == 3


def test_without_a_digest_header_the_bytes_are_hashed(repo, registry):
    manifest = b'{"schemaVersion": 2}'
    registry.before = lambda _: (200, manifest)
    assert update(tracking(repo, a={"track": f"{registry.host}/a"})) == {"a": f"latest {sha256(manifest)}"}
    assert [(r.method, r.headers["Accept"].count("vnd.")) for r in registry.requests] == [("HEAD", 4), ("GET", 4)]
    registry.before = lambda _: (200, b"<html>Please log in</html>")
    assert update(repo, status=1) == {"a": f"latest {sha256(manifest)}"}


def test_a_silent_registry_times_out(registry, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.05)
    registry.before = lambda _: threading.Event().wait(1) or (500, {})
    with pytest.raises(LookupFailed, match="could not be reached"):
        client.RegistryRepository(Reference(f"{registry.host}/a")).digest("main")


def challenging(realm):
    challenge = {"WWW-Authenticate": f'Bearer realm="{realm}",service="s"'}
    return lambda request: request.headers["Authorization"] != "Bearer granted" and (401, {}, challenge)


def test_a_helpers_credentials_go_only_to_the_token_service(repo, registry):
    helper = repo.write({"bin/docker-credential-x": '#!/bin/sh\necho \'{"Username": "user", "Secret": "secret"}\''})
    (helper.path / "bin/docker-credential-x").chmod(0o755)
    repo.env["PATH"] = f"{repo.path}/bin:{os.environ['PATH']}"
    log_in(repo, {"credHelpers": {registry.host: "x"}})
    registry.images = {"a:1.0.0": digest(1)}
    with Loopback(lambda _: (200, {"token": "granted"})) as tokens, Loopback(registry.serve) as elsewhere:
        onward = 200, {"tags": []}, {"Link": f'<{elsewhere.url}/v2/a/tags/list>; rel="next"'}
        redirect = 307, b"", {"Location": f"{elsewhere.url}/v2/a/manifests/1.0.0"}
        registry.before = lambda r: challenging(tokens.url)(r) or (onward if "tags" in r.path else redirect)
        assert update(tracking(repo, a={"track": f"{registry.host}/a", "semver": ">=1"})) == {"a": f"1.0.0 {digest(1)}"}
    assert registry.requests[0].headers["Authorization"] is None
    assert [(r.headers["Authorization"], r.query["scope"]) for r in tokens.requests] == [(BASIC, "repository:a:pull")]
    assert [request.headers["Authorization"] for request in elsewhere.requests] == [None, None]


def test_a_missing_helper_does_not_stop_a_public_image(repo, registry):
    log_in(repo, {"credsStore": "not-installed"})
    with Loopback(lambda _: (200, {"token": "granted"})) as tokens:
        registry.images, registry.before = {"a:latest": digest(1)}, challenging(tokens.url)
        assert update(tracking(repo, a={"track": f"{registry.host}/a"})) == {"a": f"latest {digest(1)}"}


def test_another_registrys_credentials_are_not_offered(repo, registry):
    log_in(repo, as_user("127.0.0.1:1"))
    registry.before = lambda _: (401, {}, {"WWW-Authenticate": "Basic"})
    tracking(repo, a={"track": f"{registry.host}/a"}).refuses("render", "--update", status=1, says="wants credentials")
    assert [request.headers["Authorization"] for request in registry.requests] == [None]


def test_a_registry_off_loopback_uses_https_and_so_must_its_token_service(registry):
    assert re.match("https://", client.RegistryRepository(Reference("registry.example.test/a")).base)
    repository = client.RegistryRepository(Reference(f"{registry.host}/a"))
    repository.is_local = False
    registry.before = challenging(f"{registry.url}/token")
    with pytest.raises(LookupFailed, match="does not use HTTPS"):
        repository.digest("main")
    assert len(registry.requests) == 1
