import pytest

from bot.data.json_reader import read_json
from bot.ledger.figures import figure_tables


def tables(before, after):
    outcome = read_json(f'{{"x_before": {before}, "x_after": {after}, "lone_before": 1}}', "gate.json")
    return [(title, [tuple(row) for row in rows]) for title, rows in figure_tables(outcome)]


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        ("0.14285714285714285", "0.06", ("0.143", "0.06")),
        ("0.0", "1.0", ("0", "1")),
        ("100.0", "1234.5678", ("100", "1234.57")),
        ("0.000012345", "-2", ("0.0000123", "-2")),
        ("0.99991", "0.99994", ("0.99991", "0.99994")),
        ("12", "13", ("12", "13")),
        ("null", "0.33333", ("none", "0.333")),
        ("true", "1", ("true", "1")),
        ('"low"', '["a"]', ("low", "[a]")),
    ],
)
def test_a_figure_is_rounded_but_never_into_its_other_side(before, after, shown):
    assert tables(before, after) == [("", [("x", *shown)])]


@pytest.mark.parametrize(
    ("before", "after"),
    [("1", "1.0"), ("0.3", "0.30000000000000004"), ('"a"', '"a"'), ("null", "null"), ('{"a": {"b": 1}}',) * 2],
)
def test_a_figure_that_did_not_move_is_left_out(before, after):
    assert tables(before, after) == []


def test_a_nested_figure_gets_a_table():
    before = '{"human": {"recall": 1.0, "fp": 0.33333}, "gone": {"fp": 0.5}}'
    after = '{"human": {"recall": 1.0, "fp": 0.25}, "agent": {"fp": 0}}'
    rows = [("human.fp", "0.333", "0.25"), ("gone.fp", "0.5", "none"), ("agent.fp", "none", "0")]
    assert tables(before, after) == [("x", rows)]
