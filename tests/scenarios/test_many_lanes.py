"""What many lanes have in common is asked, rendered and said once."""

from tests.support.fleet import fleet, lanes, promote, publish, pull_of, start, wait
from tests.support.project import pinned

NAMES = ("web", "api", "cart")


def branches_asked_about(world):
    return [request.query["head"].partition("--")[2] for request in world.front.requests if "head" in request.query]


def test_lanes_that_wait_or_whose_registry_is_down_cost_no_request_each_and_share_a_section(on_github, registry):
    world = start(on_github, fleet(registry, dict.fromkeys(NAMES, "")))
    wait(world, hours=3)
    publish(registry, **dict.fromkeys(NAMES, "1.1.0"))
    promote(world.maintainer, "dev")
    world.push_head("main")
    publish(registry, web="1.2.0")
    waiting = {f"staging {name}": "waiting" for name in NAMES}

    proposed = world.propose()

    assert lanes(proposed) == {"dev web": "created", **waiting}
    assert branches_asked_about(world) == ["dev.web"]

    world.edit(pull_of(world, proposed, "dev web"), state="closed")
    registry.before = lambda _: (404, {})

    assert lanes(world.propose(status=1)) == {"dev web": "declined", **waiting}
    assert branches_asked_about(world) == ["dev.web"]
    body = world.issue["body"]
    assert body.count("###") == 1
    assert "cannot be looked up for `web in dev`, `api in dev`, `cart in dev`" in body
    assert all(f"- `{name}`: " in body for name in NAMES)


def test_declined_lanes_share_the_rendering_that_tells_whether_the_base_is_stale(on_github):
    images = ", ".join(f"{name}: {{file: images/{name}}}" for name in NAMES)
    project = {
        "manifest-bot.yml": f"""
            images: {{{images}}}
            targets: {{cluster: {{templates: templates, output: out}}}}
            pull_request: {{images: apart}}
        """,
        **{f"images/{name}": pinned(1) for name in NAMES},
        **{f"templates/{name}.yaml.j2": f"image: {{{{ images.{name} }}}}\n" for name in NAMES},
    }
    world = start(on_github, project)
    world.push({f"images/{name}": pinned(2) for name in NAMES})
    world.propose(expect="created")
    for pull in world.pulls():
        world.edit(pull, state="closed")

    result = world.propose("--verbose", expect="declined")

    assert world.issue["body"].count("leaves the outputs out of date") == len(NAMES)
    # One for the data lane, one for each image's, and one for the issue.
    assert result.stderr.count("target cluster gives") == 1 + len(NAMES) + 1
