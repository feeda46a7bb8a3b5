"""What looks related to a secret, and must stay visible."""

import json

import pytest

from tests.support.reviews import everything_written, review, rows


@pytest.mark.parametrize(
    "text",
    [
        "a: 3fa9c1e77b02d4c5a1908e6f7d2b3c4a5e6f7a8b",
        "a: sha256:" + "9f86d081884c7d659a2feaa0c55ad015" * 2,
        "a: 123e4567-e89b-42d3-a456-426614174000",
        "a: sha512-Xk3vQ9zLp0Rt7YbWm2NcJh5GdS8fAe1U",
        "checksum/secret: Xk3vQ9zLp0Rt7YbWm2NcJh5GdS8fAe1U",
        "caBundle: Xk3vQ9zLp0Rt7YbWm2NcJh5GdS8fAe1U",
        "a: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
        "a: KubeAPIErrorBudgetBurn5m30d",
        "a: web-7d4b9c8f6d-x2k9p",
        "a: arn:aws:secretsmanager:eu-west-1:123456789012:secret:shop",
        "a: https://github.com/acme/shop/blob/v1.2.3/docs/README.md",
        "a: The password is read from the Secret that holds the token.",
        "a: proxy_pass http://backend",
        "OUSAST_PASS: a",
        "PINNED_VERSION: 20270102",
        "image_pin: 20270102",
        "pin: ghcr.io/acme/web:1.10",
        "pin: v1.2.3-rc.1",
        "pin: stable",
        "run: install --pin latest",
        "pin: 3fa9c1e",
        "led_pin: 17",
        "pin: 17",
        "sim_reset_pin: 17",
        "SIM_PIN_RETRIES: 3",
        "token_pin_length: 6",
        "otp: 26",
        "PASSWORD_HISTORY: 12",
        "max_tokens_prod: 4096",
        "Pin-Priority: 1001",
        "OTP_VERSION: 2602",
        "otp: 26.2",
        "a: pin web-v2",
        "nvmeTcpNrIoQueues: a",
        "x509SubjectAltNameURIs: a",
        "123e4567-e89b-42d3-a456-426614174000: a",
        "password: ${DB_PASSWORD}",
        "existingSecret: shop-db",
        "existingSecretPasswordKey: DB_PASSWORD",
        "tokenTTL: 15m",
        "run: token=$(cat /run/token)",
        "run: test $token == other",
        "topologyKey: topology.kubernetes.io/zone",
        "webhook_url: https://alerts.example.test/api/v2/alerts",
        "passwordFile: /run/db",
        "hardcoded-secret: shadow",
        "id-token: write",
        "DB_PASSWORD: !reset null",
        "run: echo yes-please | store edit --token-file /run/token",
        "a: db:5432:shop:app:${DB_PASSWORD}",
        "run: docker run --name mongo -p 27017:27017",
        "run: docker login reg.test && mkdir -p cache",
        "run: mysql -p$PASSWORD -P 3306",
        "run: mongosh -p {{ .Values.password }}",
        "run: vault login -method=oidc role=reader",
        "run: vault login -method=ldap -path=company-ldap",
        'run: curl -u "$API_USER:" "https://example.test"',
        "run: kubectl create secret generic a --from-literal=username=shopper",
        "run: echo ready-now > /run/secrets/state",
        "command: [mysql, -uroot, -p$(DB_PASSWORD)]",
        "a: set $token $http_authorization;",
        "a: <secretName>shop-db</secretName>",
        'a: variable "secret_name" { default = "shop-db" }',
        "a: sip:desk@phone.test:5060",
        "a: 0.0.0.0:8080:web:80",
        "a: 2001:4860:abcd:ef01:2:3:4:5",
        "a: arn:aws:logs:*:*:log-group:shop",
        "a: org.acme:shop:jar:1.2:compile",
        "a: cache:6379:shop:cart:items:all",
        'a: x {default_user, <<"guest">>}, {password_file, "/run/db"}, {token, "${TOKEN}"}',
    ],
)
def test_what_only_resembles_a_secret_is_shown(text):
    assert text in everything_written(review({}, text))


def test_a_schema_with_a_password_property_masks_nothing():
    schema = "openAPIV3Schema: {properties: {password: {type: string, description: 'The secret: a word'}}}"

    assert "***" not in everything_written(review("a: {type: integer}", f"a: {{type: string}}\n{schema}"))


@pytest.mark.parametrize(
    "place",
    [
        "secretName: @",
        "env: [{name: OUSAST_PASS, value: @}]",
        "volumes: [{secret: {secretName: @}}]",
        "imagePullSecrets: [{name: @}]",
        "env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: @}}}]",
        "public: {token: @}",
        "external-secrets: {image: {tag: @}}",
        "existingSecret: @",
        "provider: {onepassword: {connectHost: 'http://@:8080'}}",
        "python.hardcoded-secret: {status: @}",
        "password: {name: db, key: @}",
        "data: [{secretKey: @, remoteRef: {key: a}}]",
        "a: {kind: Secret, stringData: {url: 'https://git.test/before'}}\nrepoURL: https://git.test/@",
        "image: ghcr.io/external-secrets/external-secrets:@",
        "run: docker -v /run/secrets:/s --token x --@",
        "target: {kind: Secret, labelSelector: app=@}",
        "to: [{kind: Secret, group: @}]",
        "varReference: [{kind: Secret, path: data/@}]",
        "valuesFrom: [{kind: Secret, name: a, valuesKey: @}]",
        "services: {web: {image: a, secrets: [@], environment: [DB_PASSWORD_FILE=/run/secrets/@]}}",
        "services: {web: {build: {context: ., secrets: [{source: @, target: a}]}}}",
        "services: {}\nsecrets: {db-password: {file: @.txt}, token: {external: true}}",
        "secretGenerator: [{name: a, envs: [@.env]}]",
        "target: {kind: Secret}\npatch: |\n  - {op: add, path: /metadata/labels/a, value: @}",
        "a: {kind: Secret, stringData: {user: before}}\nimage: @",
    ],
)
def test_what_is_no_secret_is_shown(place):
    made = review(place.replace("@", "before"), place.replace("@", "after"), unmask=("public.token",))
    assert all(word in json.dumps(rows(made)) for word in ("before", "after"))


@pytest.mark.parametrize(
    ("key", "old", "new"), [("max_tokens", 1, 2), ("automountServiceAccountToken", "false", "true")]
)
def test_a_count_or_a_switch_is_shown_whatever_its_name(key, old, new):
    assert rows(review(f"{key}: {old}", f"{key}: {new}")) == [("a.yaml", key, f"{old} → {new}")]
