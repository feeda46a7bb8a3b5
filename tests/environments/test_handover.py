"""Outputs that pass from one lane to another are never missing from the base."""

import pytest

from tests.environments.layouts import ENVIRONMENTS, IMAGES, MATRIX, PLAIN, SHARED_FOLDER, SOURCES, start
from tests.environments.releases import merge, propose
from tests.support.fleet import lanes
from tests.support.project import BRANCH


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


def in_environment(name, templates, output):
    return f"  {templates}-{name}: {{matrix: {{environment: [{name}]}}, templates: {templates}, output: {output}}}\n"


RUNNING = ENVIRONMENTS + IMAGES + MATRIX
JOBS_OUTSIDE = RUNNING + "  jobs: {templates: jobs, output: live}\n"
JOBS_IN_PROD = RUNNING + in_environment("prod", "jobs", "batch/prod")
BACKUP = "kind: Job\nmetadata: {name: backup}\n"
JOBS = {**SOURCES, "jobs/backup.yaml.j2": BACKUP, "jobs/report.yaml.j2": "a: 1\n", "jobs/notes.txt": "no header"}
NO_BACKUP = {"jobs/backup.yaml.j2": None}
# The config before, the change, the lanes that gain the backup job, and the one that loses it.
MOVES = {
    "a target leaves the environments": (JOBS_IN_PROD, {"manifest-bot.yml": JOBS_OUTSIDE}, [None], "prod"),
    "a target goes to another environment": (
        JOBS_IN_PROD,
        {"manifest-bot.yml": RUNNING + in_environment("dev", "jobs", "batch/dev")},
        ["dev"],
        "prod",
    ),
    "a template goes into environments": (
        JOBS_OUTSIDE,
        {**NO_BACKUP, "t/backup.yaml.j2": BACKUP},
        ["dev", "prod"],
        None,
    ),
    "and its file is renamed": (JOBS_OUTSIDE, {**NO_BACKUP, "t/nightly.yaml.j2": BACKUP}, ["dev", "prod"], None),
    "and its resource is renamed": (
        JOBS_OUTSIDE,
        {**NO_BACKUP, "t/jobs.j2": "{% file 'backup-' ~ environment ~ '.yaml' %}\nkind: Job\n{% endfile %}\n"},
        ["dev", "prod"],
        None,
    ),
    "and joins a file that is there": (
        JOBS_OUTSIDE,
        {**NO_BACKUP, "t/web.yaml.j2": f"image: {{{{ images.web }}}}\n---\n{BACKUP}"},
        ["dev", "prod"],
        None,
    ),
}


@pytest.mark.parametrize(("config", "change", "gaining", "losing"), MOVES.values(), ids=MOVES)
def test_an_output_that_moves_to_other_lanes_stays_until_each_has_it(repo, config, change, gaining, losing):
    start(repo, config, JOBS)
    old_output = repo.git("ls-files", "*/backup.yaml")
    repo.commit(change)

    for scope in gaining:
        meanwhile = propose(repo)
        assert lanes(meanwhile)[str(losing)] == "waiting"
        merge(repo, scope)
    propose(repo)
    merge(repo, losing)

    assert old_output not in repo.git("ls-files").split()
    repo.bot("check")


def test_it_also_stays_while_its_new_place_does_not_render(repo):
    start(repo, JOBS_OUTSIDE, JOBS)
    repo.commit({**NO_BACKUP, "t/backup.yaml.j2": BACKUP + "at: {{ undefined }}\n"})

    assert lanes(propose(repo, status=2))["None"] == "waiting"


@pytest.mark.parametrize(
    ("change", "losing"),
    [
        ({**NO_BACKUP, "t/mail.yaml.j2": "kind: Job\nmetadata: {name: mail}\n"}, [None]),
        ({"t/web.yaml.j2": None, "t/site.yaml.j2": SOURCES["t/web.yaml.j2"]}, ["dev", "prod"]),
        ({"manifest-bot.yml": JOBS_OUTSIDE.replace("out/{", "clusters/{")}, ["dev", "prod"]),
    ],
    ids=["an unrelated file is added", "a file is renamed everywhere", "every folder is renamed"],
)
def test_a_removal_does_not_wait_where_nothing_moves_between_lanes(repo, change, losing):
    start(repo, JOBS_OUTSIDE, JOBS)
    repo.commit(change)

    result = propose(repo)

    assert set(lanes(result).values()) == {"created"}
    for lane in result.json["pull_requests"]:
        loses_a_file = repo.git("diff", "--no-renames", "--diff-filter=D", "main", lane["branch"]) != ""
        assert loses_a_file == (lane["environment"] in losing)


REPORT = BACKUP.replace("backup", "report")


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ({"jobs/all.yaml.j2": f"{REPORT}---\n{BACKUP}"}, {"jobs/all.yaml.j2": REPORT}),
        (
            {**JOBS, "jobs/kustomization.yaml": "resources: [backup.yaml, report.yaml]"},
            {**NO_BACKUP, "jobs/kustomization.yaml": "resources: [report.yaml]"},
        ),
    ],
    ids=["a file of several resources", "a kustomization"],
)
def test_a_lane_waits_whole_where_a_file_that_stays_would_drop_what_moves(repo, before, change):
    start(repo, JOBS_OUTSIDE, {**SOURCES, **before})
    repo.commit({**change, "t/backup.yaml.j2": BACKUP})

    meanwhile = propose(repo)
    merge(repo, "dev")
    merge(repo, "prod")

    assert lanes(meanwhile) == {"None": "waiting", "dev": "created", "prod": "created"}
    assert repo.git("branch", "--list", BRANCH) == ""
    assert lanes(propose(repo)) == {"None": "created"}


def holding(layout, folder, *names):
    """The templates of a folder that makes a Job of each name."""
    jobs = {f"{name}.yaml": BACKUP.replace("backup", name) for name in names}
    if layout == "files that stay":
        return {f"{folder}/all.yaml": "---\n".join(jobs.values())}
    if layout == "listed files":
        jobs["kustomization.yaml"] = f"resources: [{', '.join(jobs)}]"
    return {f"{folder}/{name}": text for name, text in jobs.items()}


def swap(repo, layout, layout_in_environments=None):
    """The backup job goes into the environments, and the report job comes out of them."""
    inner = layout_in_environments or layout
    before = holding(layout, "jobs", "backup") | holding(inner, "t", "report")
    start(repo, JOBS_OUTSIDE, SOURCES | before)
    repo.commit(dict.fromkeys(before) | holding(layout, "jobs", "report") | holding(inner, "t", "backup"))


def test_lanes_that_swap_files_of_their_own_do_not_wait_for_each_other(repo):
    swap(repo, "files of their own")

    assert lanes(propose(repo)) == {"None": "created", "dev": "created", "prod": "created"}


@pytest.mark.parametrize("layout", ["files that stay", "listed files"])
def test_lanes_that_can_only_swap_at_once_propose_nothing_and_name_the_cure(repo, layout):
    swap(repo, layout)

    result = propose(repo)
    repo.bot("render")
    repo.commit()

    assert lanes(result) == {"None": "waiting", "dev": "waiting", "prod": "waiting"}
    assert all("`manifest-bot render`" in lane["reason"] for lane in result.json["pull_requests"])
    assert lanes(propose(repo)) == {}


def test_a_run_for_one_environment_names_that_cure_too(repo):
    swap(repo, "files that stay")

    assert "`manifest-bot render`" in repo.bot("propose", "--local", "--environment", "dev").output


def test_in_a_swap_the_lanes_that_can_keep_their_old_files_go_first(repo):
    swap(repo, "files that stay", "files of their own")

    result = propose(repo)

    assert lanes(result) == {"None": "waiting", "dev": "created", "prod": "created"}
    assert "manifest-bot render" not in result.output


def test_lanes_that_pass_resources_along_merge_from_the_last_to_the_first(repo):
    def holding_in_turn(*names):
        folders = zip(["jobs", "first", "last"], names, strict=True)
        return {f"{folder}/all.yaml": BACKUP.replace("backup", name) for folder, name in folders}

    targets = in_environment("dev", "first", "batch/dev") + in_environment("prod", "last", "batch/prod")
    start(repo, JOBS_OUTSIDE + targets, SOURCES | holding_in_turn("backup", "report", "old"))
    repo.commit(holding_in_turn("new", "backup", "report"))

    for scope in ("prod", "dev", None):
        result = propose(repo)
        assert [name for name, status in lanes(result).items() if status != "waiting"] == [str(scope)]
        assert "manifest-bot render" not in result.output
        merge(repo, scope)

    repo.bot("check")
