import json
import re
import sys
from html.parser import HTMLParser

import click
import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from bot.gates.verdict import GateResult
from bot.proposal.state import State, read_state, with_section
from bot.review.markdown import review_markdown, write
from bot.review.terminal import terminal
from tests.support.reviews import review
from tests.support.tools import ROOT
from tests.support.world import pinned, services

HOSTILE = [
    "`a`` ``` b\n```\n# c",
    "a | b \\| c |",
    "</details><img src=x>",
    "@name and @org/team",
    "Fixes #1, closes org/repo#2",
    "<!-- manifest-bot:end -->",
    "x\n::error::y\r::warning::z ##[error]w",
    "[a](https://example.test) **b** _c_ ~~d~~ &amp;",
    "\x1b[2J\u202e[skip ci]",
]


class Page(HTMLParser):
    """What a Markdown renderer makes of a text: its tags, and its words outside code."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.prose, self.in_code = [], "", False
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.in_code = tag == "code"

    def handle_endtag(self, tag):
        self.tags.append(f"/{tag}")
        self.in_code = False

    def handle_data(self, data):
        self.prose += "" if self.in_code else data


def review_holding(text):
    def document(value):
        return json.dumps({"kind": text, "metadata": {"name": text}, text: value})

    before = {f"{text}.yaml": document(1), "b.yaml": document(1), "c.yaml": document(1), f"gone {text}.yaml": "a: 1"}
    made = review(before, {f"{text}.yaml": document([text]), "b.yaml": document(2), "c.yaml": document(2)})
    return replace(made, why=[[text]], notes=[[text]], gates={text: GateResult("failed", True, text)})


@pytest.mark.parametrize("text", HOSTILE)
def test_data_stays_text(text):
    made = review_holding(text)
    body, commit = review_markdown(made), write("commit.txt", title="T", review=made)
    assert Page(body).tags == Page(review_markdown(review_holding("harmless"))).tags
    for prose in (Page(body).prose, commit):
        assert not re.search(r"@\w|#\d|\[skip ci", prose)
    assert not re.search(r"(?i)(fixes|closes) \S*#\d|<!--|\x1b|\u202e", body)
    assert not re.search("[\x1b\r\u202e]", click.unstyle(terminal(made)))
    state = State(1, "content", gates=dict(made.gates))
    assert read_state(with_section("", body, state)) == state


def test_data_starts_no_workflow_command(project):
    project.write(
        {"templates/a.txt": "::error::x\n  ::stop-commands::y\n##[error]z", **services(**{"::add-mask::a": 1})}
    )
    for options in ((), ("--format", "markdown"), ("--json",)):
        output = project.bot("diff", *options, env={"GITHUB_ACTIONS": "true"}).output
        assert "error" in output
        assert not re.search(r"^\s*::|##\[", output, re.MULTILINE)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({f"{n}.yaml": "a: 1" for n in range(8000)}, {f"{n}.yaml": f"a: {'😀' * 90}{n}" for n in range(8000)}),
        ({f"{'é' * 200}{n}.yaml": "a: 1" for n in range(8000)}, {}),
        ("a: 1", "a: " + "x" * 200_000),
        ("a: |\n  x\n", "a: |\n" + "  some ``` text\n" * 14_000),
    ],
    ids=["changed", "removed", "long value", "many lines"],
)
def test_a_huge_change_fits_and_says_what_is_left_out(before, after):
    body = review_markdown(review(before, after))
    assert len(body.encode("utf-16-le")) <= 2 * 65_536
    assert re.search(r"Left out for length|more characters|more lines", body)
    tags = Page(body).tags
    assert all(tags.count(tag) == tags.count(f"/{tag}") for tag in ("details", "table", "pre"))
    assert "table" in tags


def test_a_fleet_is_judged_in_a_few_lines(repo):
    repo.run(sys.executable, ROOT / "tests/benchmarks/make_fleet.py", ".", "1000")
    repo.bot("render")
    data = repo.read("data.yaml").replace("proxy:2.0.0", "proxy:2.1.0")
    repo.write(
        {"data.yaml": re.sub(r"replicas: \d", "replicas: 77", data[: data.index("- name: svc-0999")], count=1).encode()}
    )
    top, _, changes = repo.bot("diff").stdout.partition("Line diffs")[0].partition("Changes by resource")
    assert re.search(r"Needs a look\n +Removed: Deployment team-39/svc-0999", top)
    assert len(changes.splitlines()) < 15
    assert all(words in changes for words in ("999 Deployments in out/: ", "proxy:2.1.0", "→ 77"))


def test_against_compares_renders_not_committed_outputs(project):
    project.commit(services(web=5, api=1), "Not rendered")
    project.commit(services(web=6, api=1), "Scale to six")

    output = project.bot("diff", "--against", "HEAD^").stdout

    assert "5 → 6" in output
    assert "Scale to six" in output
    assert "Not rendered" not in output


def test_against_shows_a_file_that_is_repinned(project):
    project.write({"runner-image": pinned(2)})

    assert "jobs/nightly.yaml" in project.bot("diff", "--against", "HEAD").stdout


def test_against_a_commit_that_does_not_render_uses_its_committed_outputs(project):
    project.commit({"data.yaml": "["})
    project.commit(services(web=7, api=1))

    output = project.bot("diff", "--against", "HEAD^").stdout

    assert "1 → 7" in output
    assert "does not render" in output


def test_against_refuses_an_unknown_ref(project):
    project.refuses("diff", "--against", "nowhere", says="no `nowhere`")


def test_a_change_cannot_unmask_itself(project):
    project.commit({"templates/a.yaml": "password: Hunter2222"})
    project.write({"templates/a.yaml": "password: Hunter3333"})
    project.write({"manifest-bot.yml": project.read("manifest-bot.yml") + "diff: {unmask: [password], ignore: ['*']}"})

    output = project.bot("diff", "--against", "HEAD").output

    assert "password: changed" in output
    assert "Hunter" not in output
