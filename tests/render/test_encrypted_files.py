"""Files that the real SOPS has encrypted, beside templates."""

import pytest

from tests.support.sandbox import Sandbox
from tests.support.tools import tool

PASSWORD = "plain-horse-battery"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  dsn: %s\n"
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: db}\ndata:\n  host: db\n"
PLAIN_FILES = {"s.yaml": SECRET % "old", "s.json": '{"a": "old"}', "s.env": "A=old\n", "s.ini": "[s]\na = old\n"}
PROJECT = {
    "manifest-bot.yml": "targets: {t: {templates: t, output: out, plugins: [p.py]}}",
    "p.py": f"GLOBALS = {{'dsn': '{PASSWORD}'}}",
    "t/other.txt.j2": "",
}


@pytest.fixture(scope="module")
def sops(tmp_path_factory):
    """A folder with a key, in which SOPS has encrypted each of the plain files."""
    folder = Sandbox(tmp_path_factory.mktemp("sops")).write(PLAIN_FILES)
    folder.env = {"SOPS_DISABLE_VERSION_CHECK": "1", "SOPS_AGE_KEY_FILE": str(folder.path / "key")}
    folder.run(tool("age-keygen"), "-o", "key", check=True)
    recipient = folder.run(tool("age-keygen"), "-y", "key").stdout.strip()
    for name in PLAIN_FILES:
        only_data = ["--encrypted-regex", "^stringData$"] if name == "s.yaml" else []
        folder.run(tool("sops"), "encrypt", "--age", recipient, *only_data, "--in-place", name, check=True)
    return folder


@pytest.mark.parametrize("command", ["render --force", "check", "diff", "diff --against HEAD", "propose --local"])
def test_no_command_puts_plain_text_over_an_encrypted_file(repo, sops, command):
    repo.commit(PROJECT | {"t/s.yaml.j2": SECRET % "{{ dsn }}", "out/s.yaml": sops.read("s.yaml")})
    result = repo.refuses(*command.split(), says="out/s.yaml: refusing to write plain text over this encrypted file")
    assert PASSWORD not in result.output
    assert repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


def test_nothing_reaches_the_forge(on_github, sops):
    world = on_github.start()
    files = PROJECT | {"t/s.yaml.j2": SECRET % "{{ dsn }}", "out/s.yaml": sops.read("s.yaml")}
    world.push(files, "topic", start="main")
    number = world.open_pull("topic")["number"]
    pull = {"number": number, "head": {"ref": "topic", "repo": {"full_name": world.name}}, "base": {"ref": "main"}}
    summary = world.folder / "summary.md"
    env = world.event_variables({"pull_request": pull}) | {"GITHUB_STEP_SUMMARY": str(summary)}

    previewed = world.clone("--branch=topic").bot("preview", env=env, status=2)
    world.push(files)
    proposed = world.clone().bot("propose", status=2)

    (comment,) = world.comments(number)
    assert "over this encrypted file" in comment
    assert "over this encrypted file" in proposed.output
    assert PASSWORD not in comment + summary.read_text() + previewed.output + proposed.output
    assert "manifest-bot" not in world.maintainer.git("ls-remote", "origin")


@pytest.mark.parametrize("name", ["s.json", "s.env", "s.ini"])
def test_each_format_of_sops_is_known(repo, sops, name):
    repo.commit(PROJECT | {f"t/{name}.j2": PLAIN_FILES[name], f"out/{name}": sops.read(name)})
    repo.refuses("render", "--force", says="over this encrypted file")


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("s.env", f"FILEB={PASSWORD}\n"),
        ("s.env", f"B={PASSWORD}\nFILE"),
        ("s.env", f"FILEB: {PASSWORD}\n"),
        ("s.env", f"[more]\nB={PASSWORD}\nFILE"),
        ("s.ini", f"FILE[more]\nb = {PASSWORD}\n"),
        ("s.ini", f"b: {PASSWORD}\nFILE"),
        ("s.ini", f"FILEb = {PASSWORD}\n"),
    ],
)
def test_a_plain_line_cannot_hide_in_an_encrypted_file(repo, sops, name, edit):
    repo.write(PROJECT | {".sops.yaml": f"creation_rules: [path_regex: {name}]", f"t/{name}": sops.read(name)})
    repo.bot("render")
    repo.commit({f"t/{name}": edit.replace("FILE", sops.read(name))})
    repo.refuses("render", "--force", says="over this encrypted file")


@pytest.mark.parametrize(
    ("name", "plain", "options", "mark"),
    [
        ("colon.ini", '[s]\n"Db:Password" = old\n', [], ""),
        ("semicolon.ini", "[s]\npassword = old\n", ["--encrypted-regex", "^password;?$"], ""),
        ("first.ini", "host = db\n[s]\npassword = old\n", ["--unencrypted-regex", "^DEFAULT$"], ""),
        ("colon.env", "Db:Password=old\n", [], ""),
        ("marked.env", "# A comment\nA=old\n", [], "\ufeff"),
    ],
)
def test_what_sops_wrote_is_copied_until_a_plain_value_is_added(repo, sops, name, plain, options, mark):
    recipient = sops.run(tool("age-keygen"), "-y", "key").stdout.strip()
    encrypting = (tool("sops"), "encrypt", "--age", recipient, *options, name)
    encrypted = mark + sops.write({name: plain}).run(*encrypting, check=True).stdout
    repo.write(PROJECT | {".sops.yaml": f"creation_rules: [path_regex: {name}]", f"t/{name}": encrypted})

    repo.bot("render")
    repo.write({f"t/{name}": f"{encrypted}password={PASSWORD}\n"})

    repo.refuses("render", says="over this encrypted file")


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_plain_line_cannot_hide_behind_other_line_ends(repo, line_end):
    value = "ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]"
    text = line_end.join([f"#{value}", f"A={value}", f"sops_mac={value}", ""])
    repo.write(PROJECT | {".sops.yaml": "creation_rules: [path_regex: s.env]", "t/s.env": text})
    repo.bot("render")
    repo.commit({"t/s.env": f"{text}B={PASSWORD}{line_end}"})
    repo.refuses("render", "--force", says="over this encrypted file")


@pytest.mark.parametrize(
    "old", ["apiVersion: bitnami.com/v1alpha1\nkind: SealedSecret\n", "$ANSIBLE_VAULT;1.1;AES256\n3031\n"]
)
def test_sealed_and_vaulted_files_are_kept_too(repo, old):
    repo.commit(PROJECT | {"t/s.yaml.j2": SECRET % "{{ dsn }}", "out/s.yaml": old})
    repo.refuses("render", "--force", says="over this encrypted file")


@pytest.mark.parametrize(
    ("old", "new"),
    [("stringData:\n", "stringData:\n    new: {{ dsn }}\n"), ("", SECRET % "x" + "---\n")],
    ids=["a key", "a document"],
)
def test_a_plain_value_cannot_hide_in_an_encrypted_file(repo, sops, old, new):
    repo.commit(PROJECT | {"t/s.yaml.j2": sops.read("s.yaml").replace(old, new, 1)})
    repo.commit({"out/s.yaml": sops.read("s.yaml")})
    repo.refuses("render", "--force", says="over this encrypted file")


@pytest.mark.parametrize(
    ("config", "rules", "template", "is_refused"),
    [
        (".sops.yaml", r"[{path_regex: '^out/.*\.yaml$'}]", "a: {{ dsn }}", True),
        ("out/.sops.yaml", "[{path_regex: '^s'}]", "a: {{ dsn }}", True),
        (".sops.yaml", "[{path_regex: '^s'}]", "a: {{ dsn }}", False),
        (".sops.yaml", "[{path_regex: out/, encrypted_regex: '^data$'}]", CONFIG_MAP, True),
        (".sops.yaml", "[{path_regex: out/, encrypted_regex: '^data$'}, {path_regex: s}]", "a: 1", False),
        (".sops.yaml", "[{path_regex: '.*.yaml', encrypted_regex: '^(data|stringData)$'}]", CONFIG_MAP, False),
        (".sops.yaml", "[{path_regex: '.*.yaml', encrypted_regex: '^(data|stringData)$'}]", SECRET % "x", True),
        (".sops.yaml", "[{age: x}]", CONFIG_MAP, False),
        (".sops.yaml", "[{age: x}]", f"{CONFIG_MAP}---\n{SECRET % 'x'}", True),
        (".sops.yaml", "[{age: x}]", "a: {{ dsn }}", True),
    ],
)
def test_a_creation_rule_forbids_plain_text(repo, config, rules, template, is_refused):
    repo.write(PROJECT | {"t/s.yaml.j2": template, config: f"creation_rules: {rules}"})
    result = repo.bot("render", "--force", status=2 if is_refused else 0)
    assert (f"a rule in {config} asks for encryption" in result.output) == is_refused
    assert (repo.path / "out/s.yaml").exists() != is_refused
    assert PASSWORD not in result.output


@pytest.mark.parametrize("config", ["creation_rules: [", "creation_rules: x", "creation_rules: [{path_regex: '('}]"])
def test_rules_that_cannot_be_read_are_not_passed_over(repo, config):
    repo.write(PROJECT | {"t/s.yaml.j2": "a: 1", ".sops.yaml": config}).refuses("render", says=".sops.yaml")


def test_encrypted_files_are_copied_and_still_decrypt(repo, sops):
    repo.write(PROJECT | {f"t/{name}": sops.read(name) for name in PLAIN_FILES})
    repo.write({".sops.yaml": "creation_rules: [{path_regex: out/}]"}).bot("render")
    for name in PLAIN_FILES:
        assert "old" in sops.run(tool("sops"), "decrypt", repo.path / "out" / name, check=True).stdout


@pytest.mark.parametrize("escape", ["true", "false"])
@pytest.mark.parametrize(
    "expression", ["stringData.dsn", "'x' ~ stringData.dsn", "stringData | to_json", "stringData.dsn | b64encode"]
)
def test_ciphertext_is_not_printed_as_data(repo, sops, expression, escape):
    config = f"targets: {{t: {{templates: t, output: out, data: [s.yaml], escape: {escape}}}}}"
    template = f"name: {{{{ metadata.name }}}}\ndsn: {{{{ {expression} }}}}"
    repo.write({"manifest-bot.yml": config, "s.yaml": sops.read("s.yaml"), "t/a.yaml.j2": template})
    repo.refuses("render", says="t/a.yaml.j2:2: this value is still encrypted by SOPS")
