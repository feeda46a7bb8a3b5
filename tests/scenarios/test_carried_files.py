from tests.support.world import BRANCH, pinned, services

UPSTREAM = {"upstream/a.json": "1", "upstream/b.json": "2"}


def carrying(world):
    world.start(UPSTREAM, "carry: [upstream/*.json]")
    world.checkout.write({"runner-image": pinned(2), "upstream/a.json": None, "upstream/c.json": "3", "other.txt": "x"})
    return world.propose(expect="created").json["files"]


def test_they_stay_until_a_fresh_run(world):
    files = carrying(world)
    assert (files["added"], files["removed"]) == (["upstream/c.json"], ["upstream/a.json"])
    world.switch(BRANCH).bot("check")
    world.checkout = world.clone()
    world.propose(expect="unchanged")
    assert world.writes == []
    world.push(services(web=5))
    world.propose(expect="updated")
    assert world.switch(BRANCH).read("runner-image") == pinned(2)
    assert world.propose("--fresh", expect="updated").json["files"]["added"] == []
    assert world.switch(BRANCH).read("runner-image") == pinned(1)


def test_the_base_wins_once_it_changes_them(on_github):
    carrying(on_github)
    on_github.push({"runner-image": pinned(3)})
    on_github.checkout = on_github.clone()
    on_github.propose(expect="updated")
    assert on_github.switch(BRANCH).read("runner-image") == pinned(3)
    assert on_github.maintainer.read("upstream/c.json") == "3"


def test_an_ignored_or_linked_one_is_refused(project, tmp_path):
    project.commit({"manifest-bot.yml": project.read("manifest-bot.yml") + "carry: [up/*]", ".gitignore": "*.log"})
    project.write({"up/a.log": "x"}).refuses("propose", "--local", says=["up/a.log", "`*.log` in .gitignore:1"])
    (tmp_path / "private").write_text("private")
    (project.write({"up/a.log": None}).path / "up/link").symlink_to(tmp_path / "private")
    project.refuses("propose", "--local", says="up/link")
