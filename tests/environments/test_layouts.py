"""Which scope a file belongs to, and how files pass from one scope to another."""

import pytest

from tests.support.fleet import lanes, reconfigure
from tests.support.world import BRANCH, as_a_build, pinned

ENVIRONMENTS = "environments: {dev: {}, prod: {from: dev}}\n"
IMAGES = "images: {web: {file: image}}\n"
PLAIN = "targets:\n  app: {templates: t, output: live}\n"
MATRIX = "targets:\n  app: {matrix: {environment: [dev, prod]}, templates: t, output: 'out/{environment}'}\n"
SHARED_FOLDER = MATRIX.replace("out/{environment}", "out")
SOURCES = {"image": pinned(1), "t/web.yaml.j2": "image: {{ images.web }}\n"}
JOB = f"image: {pinned(1)}\n"


def start(repo, config, files=SOURCES):
    repo.write({"manifest-bot.yml": config, **files}).bot("render")
    repo.commit()


def propose(repo, status=0):
    return repo.bot("propose", "--local", "--json", status=status)


def merge(repo, environment=None):
    repo.git("merge", "--quiet", "--no-edit", f"{BRANCH}--{environment}" if environment else BRANCH)


def overlays(*patterns):
    config = ENVIRONMENTS + f"images: {{web: {{file: image, repin: {list(patterns)}}}}}\n"
    return {"manifest-bot.yml": config, "image": pinned(1), "overlays/dev/job.yaml": JOB, "overlays/prod/job.yaml": JOB}


@pytest.mark.parametrize("command", ["render", "render --environment prod", "propose --local"])
@pytest.mark.parametrize(
    ("pattern", "says"),
    [
        ("overlays/**/*.yaml", "and outside every environment"),
        ("overlays/{environment}/../prod/job.yaml", "overlays/prod/job.yaml both in dev and in prod"),
    ],
)
def test_two_scopes_cannot_repin_one_image_in_one_file(repo, command, pattern, says):
    repo.commit(overlays("overlays/{environment}/*.yaml", pattern))

    result = repo.bot(*command.split(), status=2)

    assert says in result.stderr
    assert repo.git("log", "--all", "--not", "main", "--", "overlays") == ""
    assert repo.git("status", "--short") == ""


def test_two_scopes_may_list_a_file_that_does_not_name_the_image(repo):
    files = overlays("overlays/{environment}/*.yaml", "**/shared.yaml")
    repo.write({**files, "shared.yaml": JOB, "overlays/prod/shared.yaml": "replicas: 2\n"}).bot("render")

    repo.write({"image": pinned(2)}).bot("render")

    assert pinned(2) in repo.read("shared.yaml")
    assert pinned(1) in repo.read("overlays/prod/job.yaml")


def test_outputs_that_move_into_environments_stay_until_each_has_its_own(repo):
    start(repo, IMAGES + PLAIN, {**SOURCES, "t/notes.txt": "no header"})
    repo.commit({"manifest-bot.yml": ENVIRONMENTS + IMAGES + MATRIX})

    assert lanes(propose(repo)) == {"None": "waiting", "dev": "created", "prod": "created"}
    merge(repo, "dev")
    assert lanes(propose(repo))["None"] == "waiting"
    merge(repo, "prod")

    assert propose(repo).json["files"]["removed"] == ["live/notes.txt", "live/web.yaml"]
    merge(repo)
    repo.bot("check")


def test_render_moves_them_in_one_step(repo):
    start(repo, IMAGES + PLAIN)

    files = repo.write({"manifest-bot.yml": ENVIRONMENTS + IMAGES + MATRIX}).bot("render", "--json").json["files"]

    assert files["added"] == ["out/dev/web.yaml", "out/prod/web.yaml"]
    assert files["removed"] == ["live/web.yaml"]


def test_a_target_that_moves_into_running_environments_stays_until_they_have_it(repo):
    config = ENVIRONMENTS + IMAGES + MATRIX
    start(repo, config + "  jobs: {templates: jobs, output: live}\n", {**SOURCES, "jobs/job.yaml.j2": "a: 1\n"})
    repo.commit({"manifest-bot.yml": config, "jobs/job.yaml.j2": None, "t/job.yaml.j2": "a: 1\n"})

    assert lanes(propose(repo)) == {"None": "waiting", "dev": "created", "prod": "created"}


@pytest.mark.parametrize("targets", [MATRIX, SHARED_FOLDER], ids=["a folder each", "one folder"])
def test_a_renamed_environment_keeps_its_outputs_and_pins_until_the_new_one_has_started(repo, targets):
    template = "{% file environment ~ '.yaml' %}\nimage: {{ images.web }}\n{% endfile %}\n"
    start(repo, ENVIRONMENTS + IMAGES + targets, {**SOURCES, "t/web.yaml.j2": template})
    repo.commit({"manifest-bot.yml": repo.read("manifest-bot.yml").replace("prod", "live")})

    before = propose(repo)
    merge(repo, "live")
    after = propose(repo)

    assert lanes(before)["None"] == "waiting"
    assert before.json["files"]["removed"] == []
    assert [path.rpartition("/")[2] for path in after.json["files"]["removed"]] == ["prod.yaml"]
    assert "waiting" not in lanes(after).values()


def test_other_changes_go_on_while_a_new_environment_does_not_render(repo):
    other = "  other: {templates: other, output: rest}\n"
    start(repo, IMAGES + PLAIN + other, {**SOURCES, "other/a.yaml.j2": "a: 1\n"})
    broken = MATRIX.replace("templates: t", "templates: t, data: [missing.yaml]")
    repo.commit({"manifest-bot.yml": ENVIRONMENTS + IMAGES + broken + other, "other/a.yaml.j2": "a: 2\n"})

    files = propose(repo, status=2).json["files"]

    assert "rest/a.yaml" in files["changed"]
    assert files["removed"] == []


def test_an_environment_that_makes_nothing_is_not_waited_for(repo):
    start(repo, IMAGES + PLAIN)
    repo.commit({"manifest-bot.yml": ENVIRONMENTS + IMAGES + PLAIN.replace("live", "moved")})

    assert propose(repo).json["files"]["removed"] == ["live/web.yaml"]


@pytest.mark.parametrize("options", ["", "--environment dev", "--environment prod"])
def test_environments_that_share_an_output_are_named_once_they_differ(repo, options):
    start(repo, ENVIRONMENTS + IMAGES + SHARED_FOLDER)

    repo.write({"image": pinned(2)})

    repo.refuses("render", *options.split(), says=["app (dev)", "app (prod)", "`{environment}` in `output`"])


def test_the_hint_names_whichever_variable_of_the_matrix_differs(repo):
    start(repo, ENVIRONMENTS + IMAGES + MATRIX)
    repo.write({**reconfigure(repo, "prod]}", "prod], region: [eu, us]}"), "t/a.txt.j2": "{{ region }}"})

    repo.refuses("render", says=["app (dev, eu)", "app (dev, us)", "with `{region}` in `output`"])


@pytest.mark.parametrize("config", [PLAIN, ENVIRONMENTS + MATRIX], ids=["one lane", "several"])
def test_a_run_whose_build_is_set_aside_proposes_none_of_it_and_is_not_called_clean(repo, config):
    reading = config.replace("templates: t", "templates: t, data: [up.yaml]")
    start(repo, IMAGES + reading + "carry: [up.yaml]\n", {**SOURCES, "up.yaml": "a: 1\n"})

    result = as_a_build(repo, {"up.yaml": "a: [\n"}).bot("propose", "--local", status=2)

    assert "up.yaml" in result.stderr
    assert "nothing to propose" not in result.output
    assert repo.git("branch", "--list", "manifest-bot/*") == ""
