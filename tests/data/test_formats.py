import pytest

from bot.data.formats import read_data
from bot.encoding import decode
from bot.errors import BotError

MOMENT = "2024-01-01T10:00:00Z"
ROWS = [{"name": "web", "cpu": "0,5"}, {"name": "api", "cpu": "010"}]


def read(name, text):
    return read_data(decode(text.encode(), name), name)


@pytest.mark.parametrize(
    ("name", "text", "spelling", "value"),
    [
        ("d.yaml", "v: 1.10", "1.10", 1.1),
        ("d.yaml", "v: 0755", "0755", 0o755),
        ("d.yaml", "v: 0x1F", "0x1F", 31),
        ("d.yaml", "v: 1_000", "1_000", 1000),
        ("d.yaml", "v: 0089", "0089", "0089"),
        ("d.yaml", "v: 12e3456", "12e3456", "12e3456"),
        ("d.yaml", "v: 22:22", "22:22", "22:22"),
        ("d.yaml", "v: !!str 1.10", "1.10", "1.10"),
        ("d.yaml", "v: =", "=", "="),
        ("d.yaml", "a: &x 1\nb: &x 2\nv: *x", "2", 2),
        ("d.yaml", "a: &a {v: 1}\nb: &b {v: 2}\n<<: [*a, *b]", "1", 1),
        ("d.json", '\ufeff{"v": 1.10}\r\n', "1.10", 1.1),
        ("d.toml", "v = 1.10", "1.10", 1.1),
        ("d.toml", "v = 0o755", "0o755", 0o755),
        ("d.toml", f"v = {MOMENT}\n[t]\nb = true\n[[l]]\nc = [1, 'x']", MOMENT, MOMENT),
    ],
)
def test_scalars_are_read_as_typed(name, text, spelling, value):
    found = read(name, text)["v"]
    assert (str(found), found) == (spelling, value)


def test_switches_are_text_with_a_truth_value():
    words = read("d.yaml", "[yes, No, ON, off, 'no']")

    assert [str(word) for word in words] == ["yes", "No", "ON", "off", "no"]
    assert [bool(word) for word in words] == [True, False, True, False, True]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.csv", 'name,cpu\nweb,"0,5"\napi,010'),
        ("d.csv", "\ufeffname;cpu\r\nweb;0,5\r\n;\r\n\r\napi;010\r\n"),
        ("d.csv", "sep=;\nname;cpu\nweb;0,5\napi;010\n"),
        ("d.csv", 'Our services\n\nname, cpu \nweb, "0,5"\napi, 010\n'),
        ("d.csv", 'Services,,\n,,\nname,cpu,\nweb,"0,5",\napi,010,\n'),
        ("d.csv", 'name,cpu\rweb  ,"0,5" \rapi,010 '),
        ("d.csv", "Q3 export\nsource: x\nby: y\nname;cpu\nweb;0,5\napi;010"),
        ("d.csv", 'Services,\nname,cpu\nweb,"0,5"\napi,010'),
        ("d.tsv", "name\tcpu\nweb\t0,5\napi\t010\n"),
        ("d.jsonl", '{"name": "web", "cpu": "0,5"}\r\n\r\n{"name": "api", "cpu": "010"}'),
        ("d.yaml", "---\n{name: web, cpu: '0,5'}\n---\n{name: api, cpu: '010'}\n---\n"),
    ],
)
def test_tables_as_people_save_them(name, text):
    assert read(name, text) == ROWS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("d.yaml", "a: 1\nb: 2\na: 3", "d.yaml:3: duplicate key `a`, first on line 1"),
        ("d.yaml", "a: &a [*a]", "d.yaml:1: an alias"),
        ("d.yaml", "a: {{ b }}", "d.yaml:1: a key must be a scalar"),
        ("d.json", '{"a": 1,\n"a": 2}', "d.json:2: duplicate key `a`"),
        ("d.json", '{"a": 1,\n}', "d.json:2: invalid JSON"),
        ("d.json", "[NaN]", "NaN"),
        ("d.jsonl", '{}\n{"a": 1, "a": 2}', "d.jsonl:2: duplicate key"),
        ("d.toml", "a = 1\na = 2\n", "d.toml:2: invalid TOML: duplicate key"),
        ("d.csv", "a,a\n1,2", "d.csv:1: duplicate column `a`"),
        ("d.csv", "a,b\n1,2\n1,2,3", "d.csv:3: the cells"),
        ("d.csv", "a,b\n1,2\n1", "d.csv:3: the cells"),
        ("d.csv", "cpu\n0,5\n1,5", "d.csv:2: the cells"),
        ("d.csv", 'a,b\n"1,2\n', "invalid table"),
        ("d.csv", "name,\nweb,\napi,\ndb,legacy\nx,y", "d.csv:4: the cells"),
        ("d.csv", ",team\nweb,red\napi,blue", "d.csv:2: the cells"),
        ("d.json", '{"a": "\\ud83d\\ude00",\n"a": 2}', "d.json:2: duplicate key"),
        ("d.csv", "full name\nDoe, J\nRoe, J\nPoe, E", "remove a title"),
        ("d.csv", "host name\nweb\napi\nfoo,bar\nbaz,qux", "d.csv:4: the cells"),
        ("d.csv", "", "empty"),
        ("d.jsonl", "", "empty"),
        ("d.ndjson", "\r\n", "empty"),
        ("d.csv", "a,b\nx,1\ny,2\nTotal,3", "d.csv:4: this row is the total"),
        ("d.yaml", "a:\u00a0b\nc: d", "no-break space"),
        ("d.toml", "```toml\na = 1", "Markdown fence"),
        ("d.xlsx", "", "unknown data format"),
    ],
)
def test_errors_name_the_place(name, text, message):
    with pytest.raises(BotError, match=message):
        read(name, text)


def test_a_stray_separator_does_not_turn_rows_into_a_title():
    assert [row["allowed hosts"] for row in read("d.csv", "allowed hosts\na\nb\nc;d")] == ["a", "b", "c;d"]


def test_other_encodings_are_refused():
    with pytest.raises(BotError, match=r"d\.csv:2: not UTF-8"):
        decode("a\né".encode("cp1252"), "d.csv")
