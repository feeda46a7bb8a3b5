from bot.git.commits import tree_changes
from bot.git.history import History
from bot.git.repository import Repository
from tests.support.sandbox import Sandbox


def test_the_changes_of_many_commits_are_those_of_each_alone(tmp_path):
    folder = Sandbox(tmp_path)
    folder.git("init", "--quiet")
    first = folder.commit({"a": "one"})
    commits = [folder.commit(files) for files in ({":odd": "two", first: "x"}, {}, {"a": None, "b/c": "three"})]
    repository = Repository(tmp_path)
    history = History.offline(repository)

    history.learn_changes([first, *reversed(commits)])

    expected = [tree_changes(repository, f"{commit}^", commit) for commit in commits]
    assert list(map(history.changes_of, commits)) == expected
    assert list(map(len, expected)) == [2, 0, 2]
