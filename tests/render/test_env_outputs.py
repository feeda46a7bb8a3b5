"""Values stay text in a `.env` output."""

import subprocess

import pytest

from bot.errors import BotError
from tests.support.rendering import render


def test_a_shell_reads_each_value_of_an_env_file_back(tmp_path):
    data = {"odd": 'it\'s "x" \\ #1', "word": "a=b#c", "name": "C", "v": "x\nE=1"}
    template = '# {{ v }}\nA="{{ odd }}" # {{ v }}\nexport B={{ odd | quote }}\n{{ name }}={{ word }}\n'
    script = render(tmp_path, template, data, name=".env") + 'printf "%s\\n" "$A" "$B" "$C" "$E"'
    printed = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == [data["odd"], data["odd"], data["word"], ""]


@pytest.mark.parametrize(
    ("template", "value", "line"),
    [
        ('A="{{ v }}"', "$2y$10$abc", "A='$2y$10$abc'"),
        ('A="to {{ v }}" # "b"', 'a "$B" `c` \\d', 'A=\'to a "$B" `c` \\d\' # "b"'),
        ('A="{{ v }}B"', "a$", "A='a$B'"),
        ("A='{{ v }}'", "$B", "A='$B'"),
        ("A={{ v | quote }}", "$B", "A='$B'"),
        ("A={{ v }}", "^a$|^b$", "A=^a$|^b$"),
        ('A="${B}/{{ v }}"', "5 $", 'A="${B}/5 $"'),
        ("A={{ v | safe }}", "${B}", "A=${B}"),
        ("# {{ v }}", "${B}", "# ${B}"),
    ],
)
def test_a_dollar_sign_in_an_env_file_stays_text(tmp_path, template, value, line):
    assert render(tmp_path, template, {"v": value}, name=".env") == line


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("A={{ v }}", "a$B"),
        ("A={{ v }}", "a$$"),
        ("A={{ v }}", "$(id)"),
        ("A={{ v }}{{ v }}", "a$"),
        ("A={{ v | to_json }}", "$B"),
        ("A=a{{ v | quote }}", "$B"),
        ("A={{ v | quote }}/{{ v }}", "$B"),
        ("A={{ v | quote }}", "${B}"),
        ("A='{{ v }}'", "${B}"),
        ('A="{{ v }}"', "${B}"),
        ('A="{{ v }}"', "it's $B"),
        ('A="{{ v }}"', "\\\\$B"),
        ('A="$HOST/{{ v }}"', "$B"),
    ],
)
def test_a_value_that_a_reader_of_an_env_file_would_expand_is_refused(tmp_path, template, value):
    with pytest.raises(BotError, match=r"(?s)j2:2: this value has a `\$`.*\| safe"):
        render(tmp_path, f"B=1\n{template}", {"v": value}, name=".env")


@pytest.mark.parametrize(
    ("name", "template", "says"),
    [
        (".env", "A=1\nB={{ v }}\n", "line break"),
        ("prod.env", 'A=1\nB="{{ v }}"\n', "line break"),
        (".env.local", "A=1\nB={{ v | quote }}\n", "line break"),
        (".env", "A=1\nB='{{ quote }}'\n", "double quotes"),
        (".env", "A=1\nB={{ quote }}\n", "double quotes"),
        (".env", "A=1\nB={{ 'a #' ~ 1 }}\n", "double quotes"),
        (".env", "A=1\n{{ 'B=' ~ 1 }}\n", "name of a variable"),
        (".env", "A=1\nB='{{ share }}'\n", "double quotes"),
    ],
)
def test_what_would_not_be_one_variable_is_refused(tmp_path, name, template, says):
    data = {"v": "x\nadmin: true", "quote": "it's", "share": r"\\host"}

    with pytest.raises(BotError, match=f"(?s)j2:2: .*{says}"):
        render(tmp_path, template, data, name=name)
