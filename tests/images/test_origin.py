"""What a look-up learns of an image's source and revision."""

import pytest

from bot.images import lookups
from bot.images.origin import BuildOrigin, origin_in
from bot.images.pins import Pin
from bot.images.resolve import resolve
from tests.images.stalling import Stalling
from tests.support.images import configured, tracking, update
from tests.support.loopback import Loopback
from tests.support.project import digest
from tests.support.registry import origin_labels

SOURCE = "https://git.example.test/acme/app"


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
