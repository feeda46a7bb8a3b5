import base64
import json
import random

import pytest

from tests.support.reviews import everything_written, review, rows

SECRET = "kind: Secret\nmetadata: {name: s}\n"
PLACES = {
    "a.yaml": [
        SECRET + "stringData: {any: @}",
        SECRET + "data:\n  any: |\n    first\n    @\n",
        SECRET + "stringData: @",
        SECRET + "stringData: [@, {name: @}]",
        SECRET + "stringData: {a: @, a: [",
        SECRET + "stringData: {a: b} # was @",
        "kind: List\nitems: [{kind: Secret, data: {a: @}}]",
        "env:\n- name: DB_PASSWORD\n  value: @",
        "env:\n- value: @\n  name: api-key",
        "spec: {clientSecret: @, privateKey: @, token: [@], credentials: {user: a, pass: @}}",
        "spec: {dsn: @}",
        "spec: {url: 'postgres://user:@§host/db'}",
        "spec: {url: 'amqp://me§corp.test:a/@§host'}",
        "spec: {api_keys: [@], tokens: [@]}",
        "run: login --password=@ --token '@ @' && go",
        "run: curl -H 'X-Api-Key:@' && curl -H 'Authorization:Bearer @'",
        "url: mysql://u:it's#@§host",
        "shared: &x @\npassword: *x",
        "args: [--password=@, --api-key, @]",
        'config: |\n  {"db": {"password": "@"}}',
        "config: |\n  a: 1\n  token: >\n    @",
        "config: |\n  [db]\n  password = @\n  host = a",
        'annotation: \'{"kind": "Secret", "data": {"a": "@"}}\'',
        "key: |\n  -----BEGIN RSA PRIVATE KEY-----\n  @\n  -----END RSA PRIVATE KEY-----",
        "a: 1\n# password: @",
        "password: !vault @",
    ],
    "a.json": ['{"password": "@"}', '{"kind": "Secret", "data": {"a": "@"},}'],
    "a.env": ["A=1\nAPI_KEY=@\n", 'TOKEN="one\n@"\nB=1', "URL=https://u:@§host"],
    "a.csv": ["user,password\na,@\n"],
    "a.tpl": ["kind: Pod\nenv:\n- value: @\n  name: DB_PASSWORD"],
    "a.txt": [SECRET + "data: {a: @}"],
}


@pytest.mark.parametrize(("path", "place"), [(path, place) for path, places in PLACES.items() for place in places])
def test_a_masked_value_is_in_no_output(path, place):
    rng = random.Random(place)
    for _ in range(5):
        values = ["Z" + "".join(rng.choices("QXZJ0189+", k=rng.choice([5, 12, 300]))) + "Z" for _ in range(2)]
        old, new = ({path: place.replace("@", value).replace("§", "@")} for value in values)
        for sides in ((old, new), ({}, new), (old, {}), (old, {path: f"{old[path]}\n\nother: 1\n"})):
            made = review(*sides, mask=("spec.dsn",))
            written = everything_written(made)
            assert made.rows
            assert not any(piece in written for value in values for piece in (value[:7], value[-7:])), written


def test_the_key_that_changed_is_named():
    made = review(SECRET + "data: {a: x, b: x}", SECRET + "data: {a: x, b: z}")
    assert rows(made) == [("Secret s in a.yaml", "data.b", "changed (masked)")]


def test_a_secret_is_hidden_where_else_it_turns_up():
    encoded = base64.b64encode(b"hunter22").decode()
    made = review({}, {"s.yaml": SECRET + f"data: {{a: {encoded}}}", "b.yaml": "command: [login, -p, hunter22]"})
    assert "hunter22" not in everything_written(made)
    made = review({}, {"s.yaml": SECRET + "stringData: {DB_PASS: swordfish}", "b.yaml": "run: mysql -pswordfish"})
    assert "swordfish" not in everything_written(made)


@pytest.mark.parametrize(
    "place",
    [
        "secretName: @",
        "env: [{name: OUSAST_PASS, value: @}]",
        "volumes: [{secret: {secretName: @}}]",
        "imagePullSecrets: [{name: @}]",
        "env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: @}}}]",
        "public: {token: @}",
        "image: ghcr.io/external-secrets/external-secrets:@",
        "run: docker -v /run/secrets:/s --token x --@",
        "valuesFrom: [{kind: Secret, name: a, valuesKey: @}]",
        "a: {kind: Secret, stringData: {user: before}}\nimage: @",
    ],
)
def test_what_is_no_secret_is_shown(place):
    made = review(place.replace("@", "before"), place.replace("@", "after"), unmask=("public.token",))
    assert all(word in json.dumps(rows(made)) for word in ("before", "after"))


def test_a_count_of_tokens_is_shown():
    assert rows(review("max_tokens: 1", "max_tokens: 2"))[0][2] == "1 → 2"


def test_half_a_surrogate_pair_is_shown_escaped():
    assert "ud800" in everything_written(review({"a.json": "{}"}, {"a.json": '{"a": ["\\ud800"], "password": "x"}'}))


def test_a_switch_is_shown_whatever_its_name():
    assert (
        rows(review("automountServiceAccountToken: false", "automountServiceAccountToken: true"))[0][2]
        == "false → true"
    )
