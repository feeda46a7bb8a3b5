"""Secrets in the message of an error."""

from collections import OrderedDict
from pathlib import Path

import pytest

from bot.secrets.masker import without_secrets
from tests.support.secrets import LINES, NAMES, filled


@pytest.mark.parametrize(("key", "form"), [(name, "@") for name in NAMES] + [("any", line) for line in LINES])
def test_an_error_does_not_quote_a_secret_of_the_data(key, form):
    value = filled(form, "maplesyrup41")

    message = without_secrets(f"KeyError: {value!r}", {key: value})

    assert message.startswith("KeyError: ")
    assert "maplesyrup41" not in message


def test_an_error_does_not_quote_a_short_secret_that_a_plugin_holds():
    data = OrderedDict(tokens=("a!b1",), password=Path("/x/y/z"))

    assert without_secrets("no 'a!b1' in /x/y/z", data) == "no '***' in ***"
