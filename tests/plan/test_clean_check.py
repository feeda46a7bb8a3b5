"""A clean `check` makes no review, unless it has a job summary to write."""

import pytest


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_a_clean_check_says_the_same_with_and_without_a_review(project, options):
    with_review = project.bot("check", "--gates", *options)
    without = project.bot("check", *options)

    assert (without.stdout, without.stderr) == (with_review.stdout, with_review.stderr)
    assert "No changes." in without.output
