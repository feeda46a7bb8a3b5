"""Files that git stores through a clean and smudge filter, as git-crypt does."""

import codecs

import pytest

from tests.support.project import BRANCH, CONFIG

ROT13 = "tr a-zA-Z n-za-mN-ZA-M"
VAULT = {
    "manifest-bot.yml": CONFIG.replace("[data.yaml]", "[data.yaml, vault/data.yaml]") + "carry: [vault/*.txt]",
    ".gitattributes": "vault/* filter=crypt\nout/private.* filter=crypt",
    "vault/data.yaml": "phrase: oldphrase",
    "templates/private.yaml.j2": "kind: ConfigMap\nmetadata: {name: settings}\ndata:\n  greeting: {{ phrase }}\n",
    "templates/private.txt.j2": "{{ phrase }}\n",
}
REVIEWS = [("diff",), ("diff", "--format", "markdown"), ("diff", "--against", "HEAD^"), ("check", "--allow-stale")]
REVIEWS += [("propose", "--local"), ("propose", "--local", "--verbose")]


def unlock(repository):
    repository.git("config", "filter.crypt.clean", ROT13)
    repository.git("config", "filter.crypt.smudge", ROT13)
    repository.git("config", "filter.crypt.required", "true")
    return repository


@pytest.fixture
def vault(project):
    unlock(project).write(VAULT).bot("render")
    project.commit()
    return project


@pytest.mark.parametrize("command", REVIEWS, ids=" ".join)
def test_a_review_names_the_file_and_shows_none_of_it(vault, command):
    vault.commit({"vault/data.yaml": "phrase: newphrase"})

    output = vault.bot(*command).output

    assert "out/private.yaml" in output
    assert "oldphrase" not in output
    assert "newphrase" not in output


@pytest.mark.parametrize(
    "change",
    [{"templates/private.yaml.j2": None}, {"templates/private.json.j2": '{"a": "{{ phrase }}"}'}],
    ids=["removed", "added"],
)
def test_nor_is_a_whole_file_shown(vault, change):
    vault.commit(change)

    assert "oldphrase" not in vault.bot("propose", "--local").output


def test_the_commit_holds_what_the_filter_makes(vault):
    vault.commit({"vault/data.yaml": "phrase: newphrase"})
    vault.write({"vault/note.txt": "carriedphrase"})

    output = vault.bot("propose", "--local").output

    assert "carriedphrase" not in output
    assert "phrase" not in vault.git("log", "--patch", "--max-count=1", BRANCH)
    assert vault.git("show", f"{BRANCH}:out/private.txt") == codecs.encode("newphrase", "rot13")
    assert vault.git("show", f"{BRANCH}:vault/note.txt") == codecs.encode("carriedphrase", "rot13")


def test_an_unchanged_one_is_not_drift(vault):
    assert vault.bot("propose", "--local", "--json").json["status"] == "clean"
    vault.bot("check")


def test_without_the_filter_no_plain_text_is_committed(vault):
    vault.commit({".gitattributes": "out/private.* filter=crypt"})
    vault.commit({"vault/data.yaml": "phrase: newphrase"})
    vault.git("config", "--remove-section", "filter.crypt")

    vault.refuses("propose", "--local", says=["out/private.", "crypt"])

    assert vault.git("branch", "--list", BRANCH) == ""


def test_nothing_that_goes_to_the_forge_holds_its_text(on_github):
    unlock(on_github.maintainer)
    on_github.start(VAULT).push({"vault/data.yaml": "phrase: newphrase"})

    on_github.build({"vault/note.txt": "carriedphrase"}, unlock(on_github.clone()), expect="created")

    assert "phrase" not in on_github.pull["body"]
    stored = on_github.forge.bare.git("log", "--all", "--patch")
    assert not any(word in stored for word in ("oldphrase", "newphrase", "carriedphrase"))
