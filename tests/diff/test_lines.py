"""The line diff of one file."""

import random
import re

import pytest

from bot.config.diff import DiffOptions
from bot.diff.lines import line_diff
from bot.plan.model import Change
from bot.secrets.masker import Masker

LINES = ["a: 1", "b: 2", "- x", "  c: é", "", "---", "# note", "+plus", "-minus", "@@ line 1 @@", " indented", "}"]


def diff_of(old, new, path="a.yaml"):
    change = Change(path=path, old=old.encode(), new=new.encode())
    return line_diff(change, Masker(DiffOptions()), most=10**6)


def applied(diff, old):
    """The new lines, from the old ones and the diff alone."""
    left = old[::-1]
    new = []
    for line in diff.lines:
        if header := re.fullmatch(r"@@ line (\d+) @@", line):
            while len(new) < int(header[1]) - 1:
                new.append(left.pop())
            continue
        if line[0] in " -":
            assert left.pop() == line[1:]
        if line[0] in " +":
            new.append(line[1:])
    return new + left[::-1]


def edited(rng, lines):
    lines = list(lines)
    for _ in range(rng.randint(1, 6)):
        start = rng.randint(0, len(lines))
        lines[start : start + rng.randint(0, 4)] = rng.choices(LINES, k=rng.randint(0, 4))
    return lines


def text_of(lines):
    return "".join(f"{line}\n" for line in lines)


# Short files are compared by difflib, and long ones by git.
@pytest.mark.parametrize(("length", "rounds"), [(0, 20), (8, 300), (60, 100), (1500, 15)])
def test_a_line_diff_applied_to_the_old_text_gives_the_new_one(length, rounds):
    rng = random.Random(length)
    for _ in range(rounds):
        old = [rng.choice([*LINES, f"n: {number}"]) for number in range(length)]
        new = edited(rng, old)

        diff = diff_of(text_of(old), text_of(new), rng.choice(["a.yaml", "a.txt"]))

        assert applied(diff, old) == new


def test_two_edits_far_apart_are_two_small_hunks():
    old = [f"k{number % 700}: 1" for number in range(6000)]
    new = ["first", *old[1:5500], "second", *old[5501:]]

    diff = diff_of(text_of(old), text_of(new), "a.txt")

    assert [line for line in diff.lines if line[0] in "+-"] == ["-k0: 1", "+first", "-k600: 1", "+second"]


def test_a_masked_diff_keeps_its_lines_and_their_numbers():
    old = "é: 1\n" + "---\nn: 1\n" * 5 + "---\nkind: Secret\ndata:\n  a: |  # old\n    one\n    two\ntype: x # was\n"

    diff = diff_of(old, old.replace("two", "three"))

    assert diff.lines == ["@@ line 14 @@", " data:", "   a: |  ", "     ***", "-    ***", "+    ***", " type: x # ***"]


def test_a_last_line_break_is_noted():
    assert diff_of("a: 1", "a: 1\n").note == "now ends in a line break"
