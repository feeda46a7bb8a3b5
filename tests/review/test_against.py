"""`diff --against` compares what two commits render."""

from tests.support.project import pinned, services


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
