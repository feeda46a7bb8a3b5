"""Another config in the repository does not load."""

import pytest

from tests.support.project import CONFIG, services


@pytest.fixture(
    params=[
        {"b/manifest-bot.yml": "ledgers: {l: {path: l.json"},
        {"b/manifest-bot.yml": b"ledgers: \xff\x00"},
        {"b/manifest-bot.lock": "version: 99"},
        {"b/manifest-bot.lock": "outputs: ["},
    ],
    ids=["syntax error", "not text", "newer lock", "damaged lock"],
)
def beside_a_broken_config(project, request):
    project.write({"b/manifest-bot.yml": "targets: {t: {templates: t, output: out}}", "b/t/a.txt": "a"})
    project.bot("render", cwd="b")
    project.commit(request.param)
    return project


def test_another_teams_mistake_does_not_stop_this_config(beside_a_broken_config):
    project = beside_a_broken_config
    project.commit(services(web=2, api=1))

    assert project.bot("propose", "--local", "--json").json["status"] == "created"
    assert project.bot("render", "--json").json["status"] == "rendered"
    project.bot("check")


@pytest.mark.parametrize("name", ["out/a.txt", "l.json"])
def test_and_nothing_is_written_in_that_teams_folder(beside_a_broken_config, name):
    config = CONFIG + "  more: {templates: more, output: b}"
    project = beside_a_broken_config.write({"manifest-bot.yml": config, f"more/{name}": "{}"})

    project.refuses("render", "--force", says=f"b/{name}")
