"""A render that is killed at any step leaves whole files, and the next one finishes its work."""

import itertools
import signal

import pytest

from tests.support.project import CONFIG, digest, pinned, services

pytestmark = pytest.mark.slow

# With KILL_AT, the render dies at that change to the file system.
DYING_PLUGIN = """
    import itertools, os, signal, sys

    steps = itertools.count()

    def die_at_the_step(event, _):
        is_change = event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")
        if is_change and str(next(steps)) == os.environ.get("KILL_AT"):
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(die_at_the_step)
"""


def killed_at_each_step(repo, files):
    """Yields after each render of these changes that died, until one gets through."""
    for step in itertools.count():
        repo.git("reset", "--quiet", "--hard")
        repo.git("clean", "--quiet", "-dxf")
        status = repo.write(files).bot("render", status=None, env={"KILL_AT": str(step)}).returncode
        if status == 0:
            return
        assert status == -signal.SIGKILL
        yield step


def test_a_killed_run_is_finished_by_the_next_even_after_more_changes(project):
    config = CONFIG.replace("output: out", "output: out, plugins: [die.py]")
    project.commit({"manifest-bot.yml": config, "die.py": DYING_PLUGIN})
    deaths = 0

    for _ in killed_at_each_step(project, {**services(web=2, db=1), "runner-image": pinned(2)}):
        deaths += 1
        for path in (project.path / "out").iterdir():
            assert path.read_text().endswith((f"{digest(1)}\n", f"{digest(2)}\n"))
        project.write(services(web=3)).bot("render")
        changes = project.git("status", "--short", "--ignored", "out", ".*")
        assert changes == "D out/api.yaml\n M out/web.yaml"

    assert deaths > 6


def test_a_new_folder_of_outputs_appears_whole_or_not_at_all(repo):
    config = "targets: {t: {templates: t, output: out, plugins: [die.py]}}"
    template = "{% for name in ['a', 'b', 'deep/c'] %}{% file name %}x{% endfile %}{% endfor %}"
    repo.commit({"manifest-bot.yml": config, "t/x.j2": template, "die.py": DYING_PLUGIN})
    counts = set()

    for _ in killed_at_each_step(repo, {}):
        outputs = [name for name in repo.snapshot() if name.startswith("out/")]
        counts.add(len(outputs))

    assert counts == {0, 3}
