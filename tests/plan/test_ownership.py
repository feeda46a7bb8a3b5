"""A render never loses work."""

import resource

import pytest

from tests.support.project import CONFIG, services


def test_only_the_locks_own_files_are_pruned(project):
    project.commit({"templates/x/y.txt": "y"})
    project.write({"out/mine.yaml": "mine"}).bot("render")
    project.write({**services(web=1), "templates/x/y.txt": None})
    assert project.bot("render", "--json").json["files"]["removed"] == ["out/api.yaml", "out/x/y.txt"]
    assert sorted(path.name for path in (project.path / "out").iterdir()) == ["mine.yaml", "web.yaml"]


def test_a_moved_output_folder_leaves_nothing_behind(project):
    project.write({"templates/a.json": "{}"}).bot("render")
    project.write({"manifest-bot.yml": CONFIG.replace("output: out", "output: deploy")}).bot("render")
    assert not (project.path / "out").exists()


def test_an_unchanged_file_is_not_touched(project):
    before = (project.path / "out/api.yaml").stat()
    project.write(services(web=2, api=1)).bot("render")
    after = (project.path / "out/api.yaml").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize(
    "work",
    [
        {"out/web.yaml": "edited: true"},
        {"out/api.yaml": "edited: true", **services(web=1)},
        {"out/db.yaml": "mine: true", **services(web=1, api=1, db=1)},
    ],
)
def test_uncommitted_work_is_refused_and_committed_work_is_replaced(project, work):
    path = next(iter(work))
    project.git("update-index", "--assume-unchanged", "out/web.yaml")
    project.write(work).refuses("render", says=[path, "--force"])
    project.git("update-index", "--no-assume-unchanged", "out/web.yaml")
    project.commit()
    assert path in project.bot("diff").stdout.partition("Needs a look")[2].partition("Changes by")[0]
    assert "hand-written text" in project.bot("render").stdout


def test_force_discards_it(project):
    rendered = project.snapshot()
    project.write({"out/web.yaml": "edited: true"}).bot("render", "--force")
    assert project.snapshot() == rendered


def test_allow_stale_passes_drift_but_not_a_hand_edit(project):
    project.write(services(web=2, api=1)).refuses("check", status=1, says="spec.replicas: 1 → 2")
    assert "spec.replicas" in project.bot("check", "--allow-stale").stdout
    project.commit({"out/api.yaml": "edited: true"})
    project.refuses("check", "--allow-stale", status=1, says="out/api.yaml: this file is generated")


def test_a_crlf_checkout_is_not_drift(project):
    project.write({path: content.replace(b"\n", b"\r\n") for path, content in project.snapshot().items()})
    project.bot("check")
    project.write(services(web=2)).bot("render")


def test_a_file_and_a_folder_can_swap_places(repo):
    repo.write({"manifest-bot.yml": "targets: {t: {templates: t, output: out}}"})
    for path in ("a", "a/b/c", "a"):
        repo.write({"t/x.j2": f"{{% file '{path}' %}}text{{% endfile %}}"}).bot("render")
        assert repo.read(f"out/{path}") == "text"
    repo.write({"t/x.j2": "{% file 'b' %}1{% endfile %}{% file 'c' %}1{% endfile %}", "out/c/mine": "mine"})
    repo.refuses("render", "--force", says="out/c: a folder with other files")


def test_a_sparse_checkout_is_refused(project):
    project.bot("render")
    project.git("sparse-checkout", "set", "templates", "out", "jobs")
    project.refuses("render", says="sparse checkout")


def test_a_write_that_fails_half_way_changes_no_file(project):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    project.write({**services(web=2, api=2), "templates/z.txt.j2": "{{ 'x' * 20000 }}"})

    project.refuses("render", says="file too large", preexec_fn=limit_file_size)


def test_empty_folders_give_way_to_a_file(project):
    (project.path / "out/db.yaml/empty").mkdir(parents=True)

    project.write(services(db=1)).bot("render")

    assert "name: db" in project.read("out/db.yaml")


def test_a_lock_that_is_a_link_is_refused(project):
    project.git("mv", "manifest-bot.lock", "elsewhere")
    (project.path / "manifest-bot.lock").symlink_to("elsewhere")

    project.write(services(web=2)).refuses("render", says="symlink")
