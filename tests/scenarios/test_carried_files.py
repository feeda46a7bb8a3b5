"""Files that a build writes into its checkout go into the proposal."""

from tests.support.project import BRANCH, pinned, services

UPSTREAM = {"upstream/a.json": "1", "upstream/b.json": "2"}


def carrying(world):
    world.start(UPSTREAM, "carry: [upstream/*.json]")
    world.checkout.write({"runner-image": pinned(2), "upstream/a.json": None, "upstream/c.json": "3", "other.txt": "x"})
    return world.propose(expect="created").json["files"]


def test_carried_files_stay_until_a_fresh_run(on_github):
    files = carrying(on_github)
    assert (files["added"], files["removed"]) == (["upstream/c.json"], ["upstream/a.json"])
    on_github.switch(BRANCH).bot("check")
    on_github.checkout = on_github.clone()
    on_github.propose(expect="unchanged")
    assert on_github.writes == []
    on_github.push(services(web=5))
    on_github.propose(expect="updated")
    assert on_github.read("runner-image") == pinned(2)
    assert on_github.propose("--fresh", expect="updated").json["files"]["added"] == []
    assert on_github.read("runner-image") == pinned(1)


def test_the_base_wins_once_it_changes_a_carried_file(on_github):
    carrying(on_github)
    on_github.push({"runner-image": pinned(3)})
    on_github.checkout = on_github.clone()
    on_github.propose(expect="updated")
    assert on_github.read("runner-image") == pinned(3)
    assert on_github.maintainer.read("upstream/c.json") == "3"


def test_a_carried_file_that_is_ignored_or_a_link_is_refused(project, tmp_path):
    project.commit({"manifest-bot.yml": project.read("manifest-bot.yml") + "carry: [up/*]", ".gitignore": "*.log"})
    project.write({"up/a.log": "x"}).refuses("propose", "--local", says=["up/a.log", "`*.log` in .gitignore:1"])
    (tmp_path / "private").write_text("private")
    project.write({"up/a.log": None})
    (project.path / "up/link").symlink_to(tmp_path / "private")
    project.refuses("propose", "--local", says="up/link")


def test_an_old_job_that_is_rerun_does_not_replace_what_a_person_has_committed_since(on_github):
    on_github.start().push({"runner-image": pinned(3)})
    on_github.checkout.write({"runner-image": pinned(2)})
    on_github.propose(expect="created")
    assert pinned(3) in on_github.read("out/web.yaml")


def test_the_data_behind_an_unchanged_secret_stays_masked(project):
    config = project.read("manifest-bot.yml").replace("[data.yaml]", "[data.yaml, up.yaml]") + "carry: [up.yaml]"
    secret = {"templates/s.yaml.j2": "kind: Secret\nstringData:\n  a: {{ dsn }}", "up.yaml": "dsn: sup3rs3cret\nn: 1"}
    project.write({"manifest-bot.yml": config, **secret}).bot("render")
    project.commit()
    output = project.write({"up.yaml": "dsn: sup3rs3cret\nn: 2"}).bot("propose", "--local").stdout
    assert "+n: 2" in output
    assert "sup3rs3cret" not in output
