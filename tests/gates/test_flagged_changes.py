"""`diff --against` and `preview` show a change to a safeguard, though it changes no output."""

import pytest

from tests.support.ledgers import LEDGER, LEDGERS, TODAY, policy
from tests.support.project import CONFIG

GUARDED = CONFIG + LEDGERS + "protected: [keys]\ngates: {lint: {run: 'true'}}\n"
BASE = {"manifest-bot.yml": GUARDED, "keys/ca.txt": "one", **TODAY}
LOOSENED = GUARDED.replace("'true'", "'true', allow_inherited: true").replace("repin:", "automerge: true, repin:")
CHANGE = {"manifest-bot.yml": LOOSENED, "keys/ca.txt": None, LEDGER: policy(sql="disabled")}
FLAGS = ["Gate lint is weakened", "Ledger rules is edited", "Edited, and protected: keys/ca.txt", "New automerge"]


@pytest.mark.parametrize("is_committed", [True, False])
def test_diff_against_a_commit(project, is_committed):
    base = project.commit(BASE)
    assert "Needs a look" not in project.bot("diff", "--against", base).stdout
    project.write(CHANGE)
    if is_committed:
        project.commit()
    needs_a_look = project.bot("diff", "--against", base).stdout.partition("Needs a look")[2]
    assert [flag for flag in FLAGS if flag not in needs_a_look] == []


def test_preview_comments(on_github):
    world = on_github.start(BASE)
    world.push(CHANGE, "topic", start="main")
    number = world.api("POST", "/pulls", {"title": "Tidy up", "head": "topic", "base": "main"}).json()["number"]
    head = {"ref": "topic", "repo": {"full_name": world.name}}
    event = {"pull_request": {"number": number, "head": head, "base": {"ref": "main"}}}
    world.clone("--depth=1", "--branch=topic").bot("preview", env=world.event_variables(event))
    (comment,) = world.comments(number)
    needs_a_look = comment.partition("Needs a look")[2].replace("`", "")
    assert [flag for flag in FLAGS if flag not in needs_a_look] == []
