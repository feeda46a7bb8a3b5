"""Which files git stores through a filter, whether it is asked about a few or about many at once."""

import pytest

from bot.git.repository import Repository
from bot.trees.commit import CommitTree
from bot.trees.working import WorkingTree

ATTRIBUTES = "secret/** filter=crypt\n*.bin filter=lfs\n*.yaml text eol=crlf\n"
HIDDEN = {"secret/a.yaml", "secret/with space: and colon.yaml", "secret/line\nbreak.yaml", "secret/é.yaml"}


@pytest.mark.parametrize("count", [2, 300])
@pytest.mark.parametrize("source", ["working tree", "commit"])
def test_only_the_files_under_a_filter_other_than_lfs_are_hidden(repo, source, count):
    commit = repo.commit({".gitattributes": ATTRIBUTES})
    tree = CommitTree(Repository(repo.path), commit) if source == "commit" else WorkingTree(repo.path)
    others = [f"out/{number}.yaml" for number in range(count)]

    assert tree.filtered(["model.bin", *others[:1], *sorted(HIDDEN), *others[1:]]) == HIDDEN
    assert tree.is_under_lfs("model.bin")
