from pathlib import Path

import pytest
import yaml

from bot.errors import BotError
from tests.support.rendering import render

CASES = yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text())


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case(case, tmp_path):
    if "error" in case:
        with pytest.raises(BotError) as raised:
            render(tmp_path, case["template"], case["data"])
        assert case["error"] in str(raised.value)
        return
    text = render(tmp_path, case["template"], case["data"])
    if "text" in case:
        assert text == case["text"]
    else:
        assert repr(yaml.safe_load(text)) == repr(case["parsed"])
