"""Many look-ups at once: what they share, how long they may take, and what they learn of an image's origin."""

import signal
import socketserver
import subprocess
import threading

import pytest

from bot import log
from bot.images import connection, lookups
from bot.images.connection import Connection
from bot.images.deadline import Deadline
from bot.images.login import Login
from bot.images.origin import BuildOrigin, origin_in
from bot.images.pins import Pin
from bot.images.resolve import resolve
from tests.support.images import configured, tracking, update
from tests.support.loopback import Loopback
from tests.support.registry import origin_labels
from tests.support.sandbox import BOT
from tests.support.world import digest

SOURCE = "https://git.example.test/acme/app"


class Stalling(socketserver.ThreadingTCPServer):
    """Sends `start`, and then `drop` again and again, until the test ends."""

    daemon_threads = True

    def __init__(self, start, drop):
        super().__init__(("127.0.0.1", 0), None)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.start = start
        self.drop = drop
        self.requests = threading.Semaphore(0)
        self.is_over = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, request, _):
        request.recv(10_000)
        self.requests.release()
        request.sendall(self.start)
        while not self.is_over.wait(0.02):
            request.sendall(self.drop)

    def handle_error(self, *_):
        """A client that gives up closes its socket."""

    def __exit__(self, *_):
        self.is_over.set()
        self.shutdown()
        self.server_close()


@pytest.mark.parametrize(
    ("start", "drop"),
    [(b"", b""), (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"x"), (b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n", b" ")],
    ids=["silent", "dripping headers", "dripping body"],
)
@pytest.mark.slow
def test_a_registry_that_stalls_fails_at_its_deadline_and_stops_no_other(registry, monkeypatch, start, drop):
    monkeypatch.setattr(lookups, "PATIENCE_SECONDS", 1)
    registry.images = {"a:latest": digest(1)}
    with Stalling(start, drop) as stalling:
        slow = {f"slow{n}": {"track": f"{stalling.host}/a{n}", "semver": "*"} for n in range(24)}

        resolution = resolve(configured(**slow, good={"track": f"{registry.host}/a"}), {})

    assert resolution.failures == dict.fromkeys(slow, f"{stalling.host} did not answer in time")
    assert list(resolution.pins) == ["good"]


def test_ctrl_c_ends_a_run_while_the_registry_still_drips(repo):
    with Stalling(b"HTTP/1.1 200 OK\r\nX-Slow: ", b"x") as stalling:
        tracking(repo, **{f"a{n}": {"track": f"{stalling.host}/a{n}"} for n in range(24)})
        with subprocess.Popen([BOT, "render", "--update"], cwd=repo.path, stderr=subprocess.PIPE, text=True) as process:
            try:
                for _ in range(8):
                    assert stalling.requests.acquire(timeout=30)
                process.send_signal(signal.SIGINT)
                _, errors = process.communicate(timeout=10)
            finally:
                process.kill()

    assert process.returncode != 0
    assert "Traceback" not in errors


def test_good_answers_renew_a_deadline_up_to_its_total(monkeypatch):
    now = 0
    monkeypatch.setattr("bot.images.deadline.time", type("Clock", (), {"monotonic": lambda: now}))
    deadline = Deadline(patience=30, total=60)
    missed = Deadline(patience=30, total=60)
    left = []
    for now in (20, 40, 60):  # noqa: B007
        deadline.renew()
        left.append(deadline.seconds_left)
    now = 40
    missed.renew()

    assert left == [30, 20, 0]
    assert missed.seconds_left == 0


def test_lookups_run_side_by_side(registry):
    all_here = threading.Barrier(3, timeout=10)
    registry.images = {f"{name}:latest": digest(1) for name in "abc"}

    def wait_for_the_others(_):
        all_here.wait()

    registry.before = wait_for_the_others

    resolution = resolve(configured(**{name: {"track": f"{registry.host}/{name}"} for name in "abc"}), {})

    assert list(resolution.pins) == ["a", "b", "c"]


def test_one_source_under_several_names_is_asked_once(registry):
    registry.images = {"a:1.0.0": digest(1)}
    ranged = {"track": f"{registry.host}/a", "semver": "^1"}
    missing = {"track": f"{registry.host}/b"}

    resolution = resolve(configured(dev=ranged, prod=ranged, wide=ranged | {"semver": "*"}, x=missing, y=missing), {})

    assert (list(resolution.pins), list(resolution.failures)) == (["dev", "prod", "wide"], ["x", "y"])
    assert sorted(request.path for request in registry.requests) == [
        "/v2/a/manifests/1.0.0",
        f"/v2/a/manifests/{digest(1)}",
        "/v2/a/tags/list",
        "/v2/b/manifests/latest",
    ]


def test_too_large_an_answer_is_refused(registry, monkeypatch):
    monkeypatch.setattr(connection, "MAX_ANSWER_BYTES", 1000)
    registry.before = lambda _: (200, {"tags": ["1.0.0"] * 1000})

    resolution = resolve(configured(a={"track": f"{registry.host}/a", "semver": "*"}), {})

    assert "answered with more than" in resolution.failures["a"]


@pytest.mark.parametrize(
    ("host", "url", "is_allowed"),
    [
        ("registry.example.test", "https://auth.example.test/token", True),
        ("registry.example.test", "http://auth.example.test/token", False),
        ("registry.example.test", "http://127.0.0.1/token", False),
        ("127.0.0.1:5000", "http://localhost:5001/token", True),
        ("127.0.0.1:5000", "http://auth.example.test/token", False),
        ("127.0.0.1:5000", "file:///token", False),
    ],
)
def test_plain_http_stays_on_loopback(host, url, is_allowed):
    assert Connection(host, Deadline(1, 1)).may_use(url) is is_allowed


def test_a_token_service_that_may_not_be_used_is_not_asked(registry):
    registry.before = lambda _: (401, {}, {"WWW-Authenticate": f'Bearer realm="ftp://{registry.host}/token"'})

    resolution = resolve(configured(a={"track": f"{registry.host}/a"}), {})

    assert "names a token service that does not use HTTPS" in resolution.failures["a"]


def test_a_refusal_by_ghcr_names_the_permission():
    login = Login(Connection("ghcr.io", Deadline(0, 0)))

    assert "`packages: read`" in str(login.refusal("ghcr.io", 403))


def test_the_log_has_each_request_and_no_secret(registry, monkeypatch, capsys):
    monkeypatch.setattr(log, "_started", 0)
    with Loopback(lambda _: (200, {}, {"Docker-Content-Digest": digest(1)})) as storage:
        registry.before = lambda _: (307, b"", {"Location": f"http://me:hunter2@{storage.host}/x?signature=hunter2"})
        resolve(configured(a={"track": f"{registry.host}/a"}), {})

    logged = capsys.readouterr().err
    assert f"HEAD {registry.url}/v2/a/manifests/latest: 307" in logged
    assert f"HEAD {storage.url}/x: 200" in logged
    assert "hunter2" not in logged


def test_an_origin_comes_from_the_config_of_the_first_image_behind_a_redirect(registry):
    attestation = {"digest": digest(9), "platform": {"os": "unknown"}}
    registry.images = {"a:latest": digest(1)}
    registry.documents = {
        digest(1): {"manifests": [attestation, {"digest": digest(2)}]},
        digest(2): {"config": {"digest": digest(3)}},
    }
    with Loopback(lambda _: (200, {"config": {"Labels": origin_labels(SOURCE, "abc")}})) as storage:
        registry.before = lambda request: (307, b"", {"Location": storage.url}) if "blobs" in request.path else None

        pin = resolve(configured(a={"track": f"{registry.host}/a"}), {}).pins["a"]

    assert (pin.source, pin.revision, pin.needs_format_2) == (SOURCE, "abc", True)


def test_an_origin_is_asked_for_only_when_the_digest_moves(repo, registry):
    registry.images = {"a:latest": digest(1)}
    update(tracking(repo, a={"track": f"{registry.host}/a"}))
    lock = repo.read("manifest-bot.lock")
    registry.label(digest(1), SOURCE, "one")
    registry.label(digest(2), SOURCE, "two")
    registry.requests.clear()

    update(repo)
    assert repo.read("manifest-bot.lock") == lock
    assert [request.method for request in registry.requests] == ["HEAD"]

    registry.images = {"a:latest": digest(2)}
    update(repo)
    update(repo)
    assert f'"source": "{SOURCE}", "revision": "two"' in repo.read("manifest-bot.lock")


@pytest.mark.parametrize("failure", ["refused", "not json", "odd shape", "stalled"])
def test_a_failure_to_learn_the_origin_fails_no_look_up(registry, monkeypatch, failure):
    monkeypatch.setattr(lookups, "ORIGIN_PATIENCE_SECONDS", 0.3)
    registry.images = {"a:latest": digest(1)}
    with Stalling(b"", b"") as stalling:
        answers = {
            "refused": (403, {}),
            "not json": (200, b"\xff"),
            "odd shape": (200, {"config": {"digest": "../../x"}}),
            "stalled": (307, b"", {"Location": f"http://{stalling.host}/"}),
        }
        registry.before = lambda request: answers[failure] if request.method == "GET" else None

        resolution = resolve(configured(a={"track": f"{registry.host}/a"}), {})

    assert resolution.pins == {"a": Pin(f"{registry.host}/a:latest@{digest(1)}", f"{registry.host}/a")}
    assert not resolution.pins["a"].needs_format_2


@pytest.mark.parametrize(
    ("source", "revision", "expected"),
    [
        (f"{SOURCE}.git", "v1.2.3", (SOURCE, "v1.2.3")),
        ("git@git.example.test:acme/app.git", "main@sha1:abc123", (SOURCE, "abc123")),
        ("https://user:token@git.example.test/acme/app/?x=1#main", " abc\n", (SOURCE, "abc")),
        ("javascript:alert(1)", "../../x", (None, None)),
        (f"{SOURCE})[x](y", "a b", (None, None)),
        (f"{SOURCE}/../other", "`a`", (None, None)),
        (SOURCE + "a" * 200, "a" * 201, (None, None)),
        (7, ["abc"], (None, None)),
    ],
)
def test_labels_are_tidied_or_dropped(source, revision, expected):
    assert origin_in([origin_labels(source, revision)]) == BuildOrigin(*expected)


@pytest.mark.parametrize("field", ["source", "revision"])
def test_a_stored_origin_is_checked_too(field):
    with pytest.raises(ValueError, match=field):
        Pin(f"reg.test/a@{digest(1)}", **{field: "[x](y)"})
