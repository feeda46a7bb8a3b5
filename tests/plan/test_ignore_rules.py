"""One git answers every question about ignore rules, whatever came before."""

import pytest

from bot.git.ignoring import IgnoreRules
from bot.git.repository import GitError, Repository

ODD_NAMES = ["10:30:00", ":colon", "!bang", 'a"quote', "a\ttab", "two\nlines", "é"]


@pytest.mark.parametrize("name", ODD_NAMES, ids=ascii)
def test_an_odd_name_changes_neither_the_answer_nor_the_rule_that_is_named(repo, name):
    repo.write({".gitignore": "*.log\n", f"{name}/.gitignore": "!kept.log\n*.tmp\n"})
    paths = [name, f"{name}.log", f"{name}/kept.log", f"{name}/a.tmp"]

    rules = IgnoreRules(Repository(repo.path)).covering(paths)

    assert rules == {f"{name}.log": "`*.log` in .gitignore:1", f"{name}/a.tmp": f"`*.tmp` in {name}/.gitignore:2"}


def test_more_warnings_than_a_pipe_holds_do_not_stop_the_answers(repo):
    repo.write({".gitignore": "*.log\n", "a/file": "", "b/file": ""})
    # Git warns of such a link each time that it enters the folder.
    (repo.path / "a/.gitignore").symlink_to("../.gitignore")
    paths = [f"{folder}/{number}.log" for number in range(2000) for folder in "ab"]

    assert list(IgnoreRules(Repository(repo.path)).covering(paths)) == paths


def test_a_question_that_ends_git_gives_its_reason_and_the_next_is_answered(repo):
    repo.write({".gitignore": "*.log\n", "real/file": ""})
    (repo.path / "link").symlink_to("real")
    rules = IgnoreRules(Repository(repo.path))

    with pytest.raises(GitError, match="beyond a symbolic link"):
        rules.covering(["link/a.log"])

    assert list(rules.covering(["real/a.log"])) == ["real/a.log"]
