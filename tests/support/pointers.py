"""Checkouts that have Git LFS pointers in place of content."""

from tests.support.sandbox import Sandbox


def clone_with_pointers(repo, *options):
    clone = Sandbox(repo.path.with_name("clone"))
    clone.git("clone", "--quiet", *options, repo.path.as_uri(), ".", env={"GIT_LFS_SKIP_SMUDGE": "1"})
    return clone
