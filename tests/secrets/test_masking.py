"""The secrets that a review hides."""

import base64
import json
import random
import re
import string
import textwrap

import pytest
import yaml

from tests.support.reviews import everything_written, review, rows
from tests.support.secrets import LINES, NAMES, filled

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
        "onepassword: {token: @, credentials: {any: @}}",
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
        "kind: SecretList\nitems: [{metadata: {name: s}, data: {a: @}}]",
        "db: {secretName: db, value: @}",
        "parameters: [{ParameterKey: DBPassword, ParameterValue: @}]",
        "secret: {secretName: db, contents: @}",
        "base: &b {password: @}\nown: {<<: *b, password: @}",
        "base: &b {any: @}\nkind: Secret\ndata: {<<: *b}",
        "password: 'one\n  @'",
        "url: >-\n  postgres://u:@§host\n  /db",
        "config: |\n  [secrets]\n  db = '@'",
        "type: object\nproperties: {password: {type: string, default: @}}",
        "headers: {Authorization: [Bearer @]}",
        "run: |\n  export DB_PASSWORD=@ && echo done: ok\n  a: b",
        "run: |\n  curl -u me:@ -H Accept: json\n  password: other",
        "run: echo @ | store edit --secret-access-key --bucket a",
        "run: |\n  echo '@ @' | docker login \\\n    --password-stdin reg.test",
        "run: echo @ | base64 -d | docker login --password-stdin",
        "run: echo @ | docker login 2>&1 --password-stdin",
        "run: |\n  echo @ | store edit \\\n    --note a: b \\\n    --secret-access-key\n  echo done",
        "run: printf '%s' @ | gh auth login --with-token",
        "run: echo root:@ | chpasswd",
        "repositories:\n  https://me:@§git.test/a: main",
        'config: |\n  [{rabbit, [{default_pass,\n    <<"@">>}]}].',
        'config: |\n  {password,\n  "@"}',
        'config: |\n  [{password,\n  "@"}, {token: other}]',
    ],
    "a.json": ['{"password": "@"}', '{"kind": "Secret", "data": {"a": "@"},}'],
    "a.env": ["A=1\nAPI_KEY=@\n", 'TOKEN="one\n@"\nB=1', "URL=https://u:@§host"],
    "a.toml": ['[secrets]\ndb = "@"\n[other]\na = 1', '[app.credentials]\nlist = [\n  "@",\n]'],
    ".pgpass": ["# shop\ndb:5432:shop:app:two @\n", "db:5432:shop:app:a\\:@\n"],
    "a.config": [
        '{password,\n  "@"}.',
        '{\n  <<"api_key">>, % the "old" one\n\n  %% rotated\n<<"@">>\n}.',
        '{password, "one\n@"}.',
        "{'secret',\n'@'}.",
        '{:password,\n"@"}',
    ],
    "a.tf": ["password = <<EOT\n@\nEOT\n"],
    "a.csv": ["user,password\na,@\n"],
    "a.tpl": ["kind: Pod\nenv:\n- value: @\n  name: DB_PASSWORD"],
    "a.txt": [SECRET + "data: {a: @}"],
}


def random_secret(rng):
    length = rng.choice([5, 12, 300])
    return "Z" + "".join(rng.choices("QXZJ0189+", k=length)) + "Z"


@pytest.mark.parametrize(("path", "place"), [(path, place) for path, places in PLACES.items() for place in places])
def test_a_masked_value_is_in_no_output(path, place):
    rng = random.Random(place)
    for _ in range(2):
        old_secret = random_secret(rng)
        new_secret = random_secret(rng)
        old = {path: filled(place, old_secret)}
        new = {path: filled(place, new_secret)}
        extended = {path: f"{old[path]}\n\nother: 1\n"}
        ends = [old_secret[:7], old_secret[-7:], new_secret[:7], new_secret[-7:]]
        for sides in ((old, new), ({}, new), (old, {}), (old, extended)):
            made = review(*sides, mask=("spec.dsn",))

            written = everything_written(made)
            assert made.rows
            assert not any(end in written for end in ends), written


# Two words and a number, so that only the place can give it away.
OLD = "maplesyrup41"
NEW = "walnutbread7"


@pytest.mark.parametrize("form", LINES)
@pytest.mark.parametrize("holder", ["a.txt", "string", "second line of a string", "block"])
def test_a_secret_in_a_line_of_text_is_hidden(form, holder):
    def side(secret):
        line = filled(form, secret)
        if holder == "string":
            return f"a: {json.dumps(line)}"
        if holder == "second line of a string":
            return "a: " + json.dumps(f"x\n{line}")
        if holder == "block":
            return f"a: |\n  x\n  {line}\n"
        return {holder: line}

    made = review(side(OLD), side(NEW))

    assert made.rows
    assert OLD not in everything_written(made)
    assert NEW not in everything_written(made)


@pytest.mark.parametrize(
    "form",
    [
        "ENV DB_PASSWORD \\\n  @",
        "RUN curl -fsS \\\n  -u me:@ \\\n  https://example.test",
        "RUN TOKEN=other mysql -h db \\\n  -p@ shop",
        "RUN docker login -u me -p \\\n  @",
        "CREATE USER a WITH PASSWORD\n'@';",
        "CREATE USER a IDENTIFIED BY\n'@';",
        "<password>\n@\n</password>",
        "<param-name>password</param-name>\n<param-value>@</param-value>",
        'variable "db_password" {\n  type = string\n  validation {\n  }\n  default = "@"\n}',
        'variable "any" {\n  default = "@"\n  sensitive = true\n}',
        'set {\n  name = "db.password"\n  type = "string"\n  value = "@"\n}',
        'set_sensitive {\n  name = "any"\n  value = "@"\n}',
        'resource "aws_ssm_parameter" "a" {\n  type = "SecureString"\n  value = "@"\n}',
        'resource "github_actions_secret" "a" {\n  plaintext_value = "@"\n}',
        'resource "kubernetes_secret" "a" {\n  data = {\n    url = "${var.a}"\n    any = "@"\n  }\n}',
        'passwords = toset([\n  "@",\n])',
        'password = """\n"quoted"\n@\n"""',
        "-----BEGIN OpenVPN Static key V1-----\n@\n-----END OpenVPN Static key V1-----",
        "command: [mysqladmin, ping, -p@]",
        "test: [CMD, curl, -u, 'me:@', localhost]",
        "command: [redis-cli]\nargs: [-a, @]",
        "secretGenerator:\n- name: a\n  literals: [any=@]",
        "target: {kind: Secret}\npatch: |\n  - {op: add, path: /data/any, value: @}",
        "target: {kind: Secret}\npatch: |\n  kind: Any\n  data: {any: @}",
        "patch: |\n  - {op: replace, path: /spec/values/db/password, value: @}",
        "a: 1\npassword: !@",
        "params:\n- {name: password, default: @}",
        "variables:\n- {variable: DB_PASSWORD, value: @}",
        *(f"{name}:\n  any: @" for name in ("secretEnv", "secretFiles", "secretData", "stringData")),
        "basic_auth_users:\n  me: @",
        "image: web\nsecrets: [@]",
        "services: {}\nsecrets: {db: {content: @}}",
        "services: {}\nsecrets: {db: {environment: {PASSWORD: @}}}",
        "services:\n  web: {image: a, secrets: [{source: a, value: @}]}",
        "services:\n  web: {image: a, secrets: [any=@]}",
        "match:\n  {key: password, op: eq, value: @}",
        "credentials:\n  secretGenerator: {any: @}",
        "secretGenerator:\n- literals: ['https://me:@§db/?ssl=on']",
        "target: {kind: Secret}\npatch: '[{op: add, path: /data/any, value: @}]'",
    ],
)
@pytest.mark.parametrize("holder", ["file", "block", "string"])
def test_a_secret_that_stands_apart_from_its_name_is_hidden(form, holder):
    def side(secret):
        text = filled(form, secret) + "\n"
        if holder == "string":
            return "a: " + json.dumps(f"#\n{text}")
        if holder == "block":
            return "kind: ConfigMap\ndata:\n  a: |\n" + textwrap.indent(text, "    ")
        return text if re.match(r"\w+:", text) else {"a.txt": text}

    written = everything_written(review(side(OLD), side(NEW))) + everything_written(review({}, side(NEW)))

    assert "***" in written
    assert OLD not in written
    assert NEW not in written


@pytest.mark.parametrize(("content", "is_shown"), [(f"password={NEW}", False), ("timeout=30s", True)])
def test_a_file_in_a_data_url_is_hidden_if_it_holds_a_secret(content, is_shown):
    encoded = base64.b64encode(content.encode()).decode()

    assert (encoded in everything_written(review({}, f"source: data:text/plain;base64,{encoded}"))) == is_shown


def test_a_password_between_single_quotes_is_no_variable():
    assert "maplesyrup" not in everything_written(review({}, "run: curl -u 'me:$maplesyrup' localhost"))


def test_data_urls_nested_to_any_depth_are_hidden():
    nested = "data:," * 1500 + "%" + "25" * 1500

    assert rows(review("a: 1", f"a: {nested}")) == [("a.yaml", "a", "1 → data:,***")]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("form", ["NAME: @", "env: [{name: NAME, value: @}]", "args: [--NAME, @]"])
def test_a_secret_under_a_telling_name_is_hidden(name, form):
    form = form.replace("NAME", name)

    written = everything_written(review(filled(form, OLD), filled(form, NEW)))

    assert "changed (masked)" in written
    assert OLD not in written
    assert NEW not in written


@pytest.mark.parametrize(
    "name",
    [
        "PIN",
        "pin",
        "pin_code",
        "simPin",
        "PINCODE",
        "HSM_PIN_PROD",
        "otp",
        "TOTP",
        "PUK",
        "recovery_code",
        "SIM_PIN_NEW",
        "PIN_ADMIN",
    ],
)
@pytest.mark.parametrize(
    "form", ["NAME: @", "env: [{name: NAME, value: '@'}]", "args: [--NAME, @]", "run: NAME=@ go", "a: NAME @"]
)
def test_a_short_code_is_hidden(name, form):
    form = form.replace("NAME", name)

    written = everything_written(review(filled(form, "0042"), filled(form, "918273")))

    assert "***" in written
    assert "0042" not in written
    assert "918273" not in written


@pytest.mark.parametrize("form", ["HSM_PIN: @", "TOTP_KEY: @", "recovery_codes: [@]", "a: pkcs11:id=1?pin-value=@"])
@pytest.mark.parametrize("code", ["changeit", "abc1234", "p@ssw0rd"])
def test_a_code_may_be_a_word(form, code):
    assert code not in everything_written(review({}, form.replace("@", code)))


@pytest.mark.parametrize(
    "name",
    [
        *("SIM_PIN", "hsmPin", "PIN_ADMIN", "pin_code", "PUK", "security_code", "PKCS11_TOKEN_PIN", "SECRET_PIN"),
        *("DB_PASSWORD_PROD", "API_TOKEN_OLD"),
    ],
)
@pytest.mark.parametrize("form", ["NAME: @", "env: [{name: NAME, value: '@'}]", "run: NAME=@ go"])
@pytest.mark.parametrize("code", ["737", "7.3.7", "v737", "73737", "ab:cd737"])
def test_a_code_that_reads_as_a_number_or_a_version_is_hidden_where_its_name_leaves_no_doubt(name, form, code):
    written = everything_written(review({}, form.replace("NAME", name).replace("@", code)))

    assert "***" in written
    assert code not in written


def test_a_cards_three_digits_are_hidden():
    assert rows(review("CVV: 123", "CVV: 456")) == [("a.yaml", "CVV", "changed (masked)")]


@pytest.mark.parametrize(
    ("form", "token"),
    [
        ("users:\n  @: admin", "Xk3vQ9zLp0Rt7YbWm2NcJh5GdS8fAe1U"),
        ("users:\n  @: admin", "Xk3!vQ9#zL0p"),
        ("users: {@: {roles: [admin]}}", "Xk3!vQ9#zL0p"),
        ("""config: '{"users":{"@":"admin"}}'""", "Xk3!vQ9#zL0p"),
        ("config: |\n  users:\n    Key @: admin", "Xk3vQ9zLp0Rt7YbWm2NcJh5GdS8fAe1U"),
        ("api_keys:\n  @: {name: admin}", "123e4567-e89b-42d3-a456-426614174000"),
    ],
)
def test_a_token_that_is_a_key_is_hidden(form, token):
    side = filled(form, token)

    for sides in (({}, side), (side, {}), (side, side.replace("admin", "reader"))):
        made = review(*sides)
        assert made.rows
        assert token not in everything_written(made)


def test_a_key_that_looks_random_can_be_unmasked():
    key = "Xk3vQ9zLp0Rt7YbWm2NcJh5GdS8fAe1U"

    made = review(f"boards: {{{key}: a}}", f"boards: {{{key}: b}}", unmask=("boards",))

    assert rows(made) == [("a.yaml", f"boards.{key}", "a → b")]


def test_dockers_auth_is_hidden():
    login = base64.b64encode(b"me:pw").decode()

    assert login not in everything_written(review({}, {"a.json": json.dumps({"auths": {"a.test": {"auth": login}}})}))


@pytest.mark.parametrize(
    "alphabet", [string.ascii_letters + string.digits + extra for extra in ("", "+/", "-_", "!#%")]
)
def test_nearly_every_random_value_is_hidden_whatever_its_name(alphabet):
    rng = random.Random(alphabet)
    values = ["".join(rng.choices(alphabet, k=32)) for _ in range(100)]

    made = review("{}", json.dumps({f"k{number}": value for number, value in enumerate(values)}))

    assert sum(value in str(rows(made)) for value in values) <= 3


@pytest.mark.parametrize(
    "form",
    [
        "l: [{key: a, v: @}]",
        "l: [{id: 7, v: @}]",
        "l: [{name: same, id: a, v: @}, {name: same, id: b}]",
        "l: [{port: 80, v: @}]",
        "l: [{v: @}, {v: x}]",
        "rules: [{resources: [a, b/c], verbs: [get], v: @}]",
        "l: [{name: 'a[0].b \"c\"', v: @}]",
        "$a: {b.c/d: @}",
        "kind: List\nitems: [{kind: A, metadata: {name: a}, v: @}]",
        """c: '{"l": [{"id": "a", "v": "@"}]}'""",
        "{" + "some_long_key: {" * 12 + "v: @" + "}" * 13,
    ],
)
def test_a_path_that_the_review_prints_works_as_a_mask(form):
    sides = filled(form, "was"), filled(form, "now1")
    [(_, field, change)] = rows(review(*sides))
    assert change == "was → now1"

    written = everything_written(review(*sides, mask=(field,)))

    assert "was" not in written
    assert "now1" not in written


def test_a_mask_from_the_top_of_a_list_still_works():
    form = "kind: List\nitems: [{kind: A, v: @}]"

    assert NEW not in everything_written(review(filled(form, OLD), filled(form, NEW), mask=("items[*].v",)))


def test_a_value_of_an_unchanged_secret_is_hidden():
    secret = {"s.yaml": SECRET + f"stringData: {{any: {NEW}}}"}

    assert NEW not in everything_written(review(secret, secret | {"b.yaml": f"a: {NEW}"}))


def test_nothing_in_a_filtered_file_is_shown():
    old = "kind: ClusterRole\nmetadata: {name: hidden-name}\nhidden-field: 1\nimage: hidden/image:1.0"
    new = old.replace("1", "2") + "\nrules: [{resources: [hidden-resource], verbs: [get]}]"
    binding = "kind: RoleBinding\nroleRef: {kind: ClusterRole, name: hidden-name}\nsubjects: [{name: me}]"

    for before, after in ((old, new), ({}, new), (old, {})):
        made = review(before, after, filtered=["a.yaml"])
        assert [where for where, _, _ in rows(made)] == ["a.yaml"]
        assert "hidden" not in everything_written(made)
    assert "hidden-resource" not in everything_written(
        review(new, {"a.yaml": new, "b.yaml": binding}, filtered=["a.yaml"])
    )


@pytest.mark.parametrize(
    "data", [{"d.yaml": "host: vault-eu\npin: 4711\nn: 93"}, {"d.env": "H=vault-eu\nP=4711\nN=93"}]
)
def test_the_values_of_a_filtered_input_are_hidden_in_outputs(data):
    output = "kind: Job\nmetadata: {name: vault-eu}\nvault-eu: 1\nrun: open 4711\nn: 93\nimage: vault-eu/a:1.0"

    written = everything_written(review({}, {"a.yaml": output, "b.txt": "dial 4711"}, filtered_inputs=data))

    assert "run: open ***" in written
    assert [value for value in ("vault-eu", "4711", "93") if value in written] == []


def test_the_key_that_changed_is_named():
    made = review(SECRET + "data: {a: x, b: x}", SECRET + "data: {a: x, b: z}")
    assert rows(made) == [("Secret s in a.yaml", "data.b", "changed (masked)")]


@pytest.mark.parametrize(
    ("held", "used"),
    [
        (f"data: {{a: {base64.b64encode(b'swordfish').decode()}}}", "command: [login, -p, swordfish]"),
        ("stringData: {DB_PASS: swordfish}", "run: connect -pswordfish"),
    ],
)
def test_a_secret_is_hidden_where_else_it_turns_up(held, used):
    made = review({}, {"s.yaml": SECRET + held, "b.yaml": used})

    assert "swordfish" not in everything_written(made)


def test_half_a_surrogate_pair_is_shown_escaped():
    assert "ud800" in everything_written(review({"a.json": "{}"}, {"a.json": '{"a": ["\\ud800"], "password": "x"}'}))


def test_a_secret_is_hidden_in_every_layout_of_yaml():
    rng = random.Random(1)

    def side(word):
        secret = rng.choice(["@", "é😀 @ and @", "@\n  @\n\n@\n", "it's \\ @ # @", "@\u2028@"]).replace("@", word)
        shared = {"note": "😀\x85é", "any": secret}
        document = rng.choice(
            [
                {"first": shared, "kind": "Secret", "data": shared},
                {"é": "😀" * 9, "env": [{"value": secret, "name": "DB_PASS"}]},
                {"config": yaml.safe_dump({"é": "😀", "db": {"token": secret}}, allow_unicode=True)},
                {"config": json.dumps({"db": {"token": secret}}, indent=rng.choice([None, 2]))},
            ]
        )
        layout = {
            "default_style": rng.choice([None, "|", ">", "'", '"']),
            "default_flow_style": rng.random() < 0.3,
            "canonical": rng.random() < 0.1,
            "width": rng.choice([20, 200]),
        }
        return yaml.safe_dump_all([{"a": 1}, document], allow_unicode=True, sort_keys=False, **layout)

    for _ in range(200):
        sides = side("qzx"), side("xzq")
        assert not re.search("qzx|xzq", everything_written(review(*sides))), sides
