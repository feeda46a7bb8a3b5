"""The cases of cases.yaml. Each has a template and data, and the text, the value or the error that they give."""

from pathlib import Path

import pytest
import yaml

from bot.errors import BotError
from tests.support.rendering import render

CASES = yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text())


def cases_with(outcome):
    return [pytest.param(case, id=case["name"]) for case in CASES if outcome in case]


@pytest.mark.parametrize("case", cases_with("text"))
def test_a_case_gives_its_text(case, tmp_path):
    assert render(tmp_path, case["template"], case["data"]) == case["text"]


@pytest.mark.parametrize("case", cases_with("parsed"))
def test_a_case_gives_its_value(case, tmp_path):
    text = render(tmp_path, case["template"], case["data"])

    # `repr` tells 1 from 1.0 and from True.
    assert repr(yaml.safe_load(text)) == repr(case["parsed"])


@pytest.mark.parametrize("case", cases_with("error"))
def test_a_case_gives_its_error(case, tmp_path):
    with pytest.raises(BotError) as raised:
        render(tmp_path, case["template"], case["data"])

    assert case["error"] in str(raised.value)


def test_every_case_has_one_outcome():
    for case in CASES:
        assert len(case.keys() & {"text", "parsed", "error"}) == 1, case["name"]
