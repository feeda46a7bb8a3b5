"""A gate with `before_push` also keeps a build's files out of the inbox, but only where they are what it objects to."""

from tests.support.project import BRANCH, pinned

UPSTREAM = {"up/a.json": "{}"}


def config(gate):
    return f"carry: [up/*.json]\ngates:\n  early: {{run: '{gate}', before_push: true}}\n"


def test_a_secret_in_a_carried_file_never_reaches_the_server(on_github):
    on_github.start(UPSTREAM, config("! grep -rq hunter[2] up"))

    on_github.build({"up/a.json": '{"word": "hunter2"}'}, expect="blocked", status=1)

    assert "hunter2" not in on_github.forge.everything_stored()
    assert "A gate stops the proposal" in on_github.issue["body"]


def test_a_build_is_kept_where_the_gate_objects_to_the_outputs(on_github):
    on_github.start({**UPSTREAM, "frozen": ""}, config(f"! test -e frozen || ! grep -rq {pinned(2)} out"))
    on_github.build({"runner-image": pinned(2)}, expect="blocked", status=1)
    on_github.push({"frozen": None})

    on_github.propose(expect="created")

    assert on_github.read("runner-image", BRANCH) == pinned(2)


def test_a_build_goes_on_where_the_gate_objects_only_to_its_being_unrendered(on_github):
    on_github.start(UPSTREAM, config("grep -qf runner-image out/web.yaml"))

    on_github.build({"runner-image": pinned(2)}, expect="created")

    on_github.propose(expect="unchanged")
