"""A render never loses work."""

import itertools
import resource
import sys

import pytest

from bot.render.output import HEADER
from tests.support.world import CONFIG, digest, pinned, services

# Dies at the nth change to the file system.
KILLED_AT = """
import itertools, os, sys
steps = itertools.count(int(sys.argv.pop()), -1)
events = ("os.rename", "os.remove", "os.mkdir", "os.rmdir")
sys.addaudithook(lambda event, _: event in events and not next(steps) and os.kill(os.getpid(), 9))
from bot.cli.main import main
main(["render"])
"""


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
    assert f"{path}" in project.bot("diff").stdout.partition("Needs a look")[2].partition("Changes by")[0]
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


@pytest.mark.slow
def test_a_killed_run_is_finished_by_the_next_even_after_more_changes(project):
    for step in itertools.count():
        project.git("reset", "--quiet", "--hard")
        project.git("clean", "--quiet", "-dxf")
        project.write({**services(web=2, db=1), "runner-image": pinned(2)})
        if project.run(sys.executable, "-c", KILLED_AT, str(step)).returncode == 0:
            break
        for path in (project.path / "out").iterdir():
            assert path.read_text().endswith((f"{digest(1)}\n", f"{digest(2)}\n"))
        project.write(services(web=3)).bot("render")
        assert project.git("status", "--short", "--ignored", "out", ".*").split() == [
            "D",
            "out/api.yaml",
            "M",
            "out/web.yaml",
        ]
    assert step > 6


@pytest.mark.slow
def test_a_new_folder_of_outputs_appears_whole_or_not_at_all(repo):
    template = "{% for name in ['a', 'b', 'deep/c'] %}{% file name %}x{% endfile %}{% endfor %}"
    repo.commit({"manifest-bot.yml": "targets: {t: {templates: t, output: out}}", "t/x.j2": template})
    counts = set()
    for step in itertools.count():
        repo.git("clean", "--quiet", "-dxf")
        if repo.run(sys.executable, "-c", KILLED_AT, str(step)).returncode == 0:
            break
        counts.add(sum(name.startswith("out/") for name in repo.snapshot()))

    assert counts == {0, 3}


def branch_with(project, name, files):
    project.git("checkout", "--quiet", "-b", name, "main")
    project.write(files).bot("render")
    project.commit()


@pytest.fixture
def by_file(repo):
    template = "{% for name, n in s.items() %}{% file name ~ '.yaml' %}n: {{ n }}\n{% endfile %}{% endfor %}"
    repo.write(
        {"manifest-bot.yml": "targets: {t: {templates: t, output: out, data: [s: d/*.yaml]}}", "t/x.j2": template}
    )
    repo.write({"d/a.yaml": "1", "d/b.yaml": "1"}).bot("render")
    repo.commit()
    return repo


def test_changes_to_neighbouring_outputs_merge_cleanly(by_file):
    branch_with(by_file, "one", {"d/a.yaml": "2"})
    branch_with(by_file, "two", {"d/b.yaml": "2"})
    by_file.git("merge", "--no-edit", "one")
    by_file.bot("check")


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_render_repairs_a_conflicted_lock(by_file, style):
    branch_with(by_file, "one", {"d/c.yaml": "1", "d/a.yaml": "2"})
    branch_with(by_file, "two", {"d/d.yaml": "1", "d/a.yaml": "3"})
    assert by_file.run("git", "-c", f"merge.conflictStyle={style}", "merge", "one").returncode
    assert "<<<<<<<" in by_file.read("manifest-bot.lock")
    conflicted = by_file.read("out/a.yaml")
    by_file.write({"d/a.yaml": "4", "d/c.yaml": None, "out/a.yaml": conflicted + "mine: true\n"})
    by_file.refuses("render", says="--force")
    by_file.write({"out/a.yaml": conflicted}).bot("render")
    by_file.bot("check")
    assert by_file.read("out/a.yaml") == f"{HEADER}n: 4\n"
    assert sorted(path.name for path in (by_file.path / "out").iterdir()) == ["a.yaml", "b.yaml", "d.yaml"]


def test_pins_that_disagree_in_a_conflict_are_refused(repo):
    ours, theirs = (f'  a: {{"pin": "r/a:latest@{digest(n)}", "track": "r/a"}}\n' for n in (1, 2))
    lock = f"version: 1\nimages:\n<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n"
    repo.write({"manifest-bot.yml": "images: {a: {track: r/a}}", "manifest-bot.lock": lock})
    repo.refuses("render", "--force", says="pin image `a` differently")
    repo.write({"manifest-bot.lock": "version: 99"}).refuses("render", says="newer manifest-bot")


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
