"""No build, template or `repin` makes the bot commit a ledger: not to a lane, and not to the inbox."""

import json

import pytest

from tests.support.ledgers import LEDGER, LEDGERS, TODAY, policy
from tests.support.project import BRANCH, CONFIG, as_a_build, pinned, services

NEW_IMAGE = {"runner-image": pinned(2)}
TAMPERED = policy(sql="disabled")


def build(project, files, *options, status=0):
    return as_a_build(project, {**NEW_IMAGE, **files}).bot("propose", "--local", *options, status=status)


def is_on_a_ref(project, content):
    """Whether any ref, the inbox too, holds these bytes under any name."""
    blob = project.run("git", "hash-object", "--stdin", stdin=content).stdout.strip()
    return blob in project.git("rev-list", "--objects", "--all")


def proposed_files(project):
    return project.git("diff", "--name-only", "main", BRANCH).split()


def test_a_file_that_is_no_ledger_is_carried(project):
    project.commit({"manifest-bot.yml": CONFIG + "carry: ['policy/*']", **TODAY})

    build(project, {LEDGER: TAMPERED})

    assert LEDGER in proposed_files(project)
    assert is_on_a_ref(project, TAMPERED)


@pytest.mark.parametrize("edit", [TAMPERED, None])
def test_a_carry_glob_does_not_carry_a_ledger(project, edit):
    project.commit({"manifest-bot.yml": CONFIG + LEDGERS + "carry: ['**']", **TODAY})

    build(project, {LEDGER: edit})

    assert LEDGER not in proposed_files(project)
    assert not is_on_a_ref(project, TAMPERED)


def test_a_build_from_before_the_ledger_was_declared_brings_none(project):
    older = project.commit({"manifest-bot.yml": CONFIG + "carry: ['policy/*']", **TODAY})
    project.commit({"manifest-bot.yml": CONFIG + LEDGERS + "carry: ['policy/*']"})
    project.git("checkout", "--quiet", older)

    build(project, {LEDGER: TAMPERED}, "--base", "main")

    assert "runner-image" in proposed_files(project)
    assert LEDGER not in proposed_files(project)


def test_a_ledger_behind_a_symlink_is_not_carried(project):
    (project.path / "policy").symlink_to("real")
    project.commit({"manifest-bot.yml": CONFIG + LEDGERS + "carry: ['real/*']", "real/rules.json": TODAY[LEDGER]})

    build(project, {"real/rules.json": TAMPERED})

    assert "runner-image" in proposed_files(project)
    assert not is_on_a_ref(project, TAMPERED)


def test_another_configs_ledger_is_not_carried(project):
    theirs = {"team/manifest-bot.yml": LEDGERS, f"team/{LEDGER}": TODAY[LEDGER]}
    project.commit({"manifest-bot.yml": CONFIG + "carry: ['team/policy/*']", **theirs})

    build(project, {f"team/{LEDGER}": TAMPERED}, status=None)

    assert not is_on_a_ref(project, TAMPERED)


def test_a_build_that_puts_a_file_in_place_of_the_ledgers_folder(project):
    project.commit({"manifest-bot.yml": CONFIG + LEDGERS + "carry: ['policy', 'policy/*']", **TODAY})
    (project.write({LEDGER: None}).path / "policy").rmdir()

    build(project, {"policy": "a file"}, status=None)

    assert project.git("log", "--branches", "--not", "main", "--", "policy") == ""


def test_a_pin_is_not_written_into_a_ledger(project):
    config = CONFIG.replace("jobs/*.yaml", "'policy/*.json'") + LEDGERS
    project.commit({"manifest-bot.yml": config, LEDGER: json.dumps({"image": pinned(1)})})

    result = build(project, {}, status=2)

    assert "it is a ledger" in result.output
    assert project.git("branch", "--list", BRANCH) == ""


@pytest.mark.parametrize("name", ["rules.json", "RULES.json", "rules.json/inner.json"])
def test_a_pin_cannot_make_a_template_write_a_ledger(project, name):
    ledger = "out/rules.json"
    template = f'{{% if images.runner | string != "{pinned(1)}" %}}{{% file "{name}" %}}[]{{% endfile %}}{{% endif %}}'
    config = CONFIG + LEDGERS.replace(LEDGER, ledger)
    project.commit({"manifest-bot.yml": config, ledger: "{}", "templates/x.j2": template})

    result = build(project, {}, status=2)

    assert "it is a ledger" in result.output
    assert project.git("branch", "--list", BRANCH) == ""


def test_a_repin_glob_cannot_reach_a_ledger_even_by_a_symlink(awaiting):
    awaiting.commit({LEDGER: json.dumps({"image": pinned(1)}), "runner-image": pinned(2)})
    (awaiting.path / "jobs/link.yaml").symlink_to(f"../{LEDGER}")
    awaiting.refuses("render", "--force", says="it is a ledger")
    awaiting.commit(
        {"jobs/link.yaml": None, "manifest-bot.yml": CONFIG.replace("jobs/*.yaml", "'**/*.json'") + LEDGERS}
    )
    awaiting.refuses("propose", "--local", says="it is a ledger")


def test_an_output_that_is_named_a_ledger_is_neither_written_nor_pruned(project):
    project.write({"manifest-bot.yml": CONFIG + LEDGERS.replace(LEDGER, "out/api.yaml")})
    project.refuses("render", "--force", says="it is a ledger")
    project.write(services(web=1)).refuses("render", "--force", says="it is a ledger")
