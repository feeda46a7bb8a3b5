"""A glob means the same in the working tree, in a commit, and for a path that does not exist yet."""

import pytest

from bot import globs
from bot.data.inputs import Inputs
from bot.git.repository import Repository
from bot.trees.commit import CommitTree
from bot.trees.overlay import Overlay
from bot.trees.tree import File
from bot.trees.working import WorkingTree

FILES = ["a.yml", ".b.yml", "ci/c.yml", "ci/.d.yml", "ci/deep/e.yml", ".hid/f.yml", "ci/.in/g.yml", "x[1]/h.yml"]
EXPECTED = {
    "*.yml": ["a.yml"],
    ".*.yml": [".b.yml"],
    "ci/*.yml": ["ci/c.yml"],
    "./ci//*.yml": ["ci/c.yml"],
    "*/*.yml": ["ci/c.yml", "x[1]/h.yml"],
    "ci/**": ["ci/c.yml", "ci/deep/e.yml"],
    "**/*.yml": ["a.yml", "ci/c.yml", "ci/deep/e.yml", "x[1]/h.yml"],
    "**/.in/*": ["ci/.in/g.yml"],
    ".hid/*": [".hid/f.yml"],
    "ci/[a-c].y?l": ["ci/c.yml"],
    "x[[]1]/*": ["x[1]/h.yml"],
    "none/*": [],
}


def test_every_tree_finds_the_same_files(repo):
    empty = CommitTree(Repository(repo.path), repo.commit())
    commit = repo.commit(dict.fromkeys(FILES, "x"))
    overlay = Overlay(empty, dict.fromkeys(FILES, File(b"x")))

    for tree in (WorkingTree(repo.path), CommitTree(Repository(repo.path), commit), overlay):
        assert {pattern: Inputs(tree).glob(pattern) for pattern in EXPECTED} == EXPECTED


@pytest.mark.parametrize(("pattern", "expected"), EXPECTED.items())
def test_matching_agrees_with_finding(pattern, expected):
    assert sorted(path for path in FILES if globs.matches(path, [pattern])) == expected


@pytest.mark.parametrize(
    ("path", "pattern", "is_covered"),
    [("ci/.d.yml", "ci/*", True), ("ci/.in/g.yml", "ci", True), ("cis/a", "ci", False), (".hid/f", "*/f", True)],
)
def test_a_rule_that_keeps_the_bot_away_covers_dot_files(path, pattern, is_covered):
    assert globs.covers(path, [pattern]) == is_covered
