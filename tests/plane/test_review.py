import re

from tests.support.plane import LOOP, PLAIN, REPOS, make_inputs
from tests.support.world import pinned


def test_the_first_screen_of_a_new_image_and_one_budget(repo):
    make_inputs(repo.path, "--cases", "15", "--no-repos")
    repo.write({"manifest-bot.yml": PLAIN}).bot("render")
    repo.commit()
    triage = f"data/triage/{min((repo.path / 'data/triage').iterdir()).name}"
    repo.commit({triage: re.sub(r'"usd": [\d.]+', '"usd": 0.9', repo.read(triage), count=1)}, "Record again")
    repo.commit({"plane/runner-image": pinned(2)}, "Publish the runner")
    screen = "\n".join(repo.bot("diff").stdout.splitlines()[:24])
    for words in ("15 cases", "usd ceiling", "Record again", "Publish the runner", "15 of 15 memory keys", "Budget of"):
        assert words in screen
    assert re.search(r"96 Tasks in plane/tasks/\n +spec.image: ", screen)


def test_a_new_chain_is_drawn(plane):
    plane.bot("render")
    plane.write({"plane/runner-image": pinned(2)})
    assert "mermaid" not in plane.bot("diff", "--format", "markdown").stdout
    drawn = plane.write({"manifest-bot.yml": PLAIN + REPOS + LOOP}).bot("diff", "--format", "markdown").stdout
    assert 'nalerts["alerts"] --> nremember["remember"]' in drawn
    assert 'nfacts["facts"] --> nremember' not in drawn
