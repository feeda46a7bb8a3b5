"""A `render` with nothing to do takes a shortcut, and two at once take turns."""

import subprocess
import time

import pytest

from tests.support.project import CONFIG, pinned, services
from tests.support.sandbox import BOT
from tests.support.tools import wait_until

# Says that a render has started, and holds it until the test lets it go.
WAITING_PLUGIN = """
    import os, pathlib, time

    signals = pathlib.Path(os.environ["SIGNALS"])
    (signals / f"started-{os.getpid()}").touch()
    while not (signals / "go").exists():
        time.sleep(0.01)
"""


def modules_imported_by_render(project):
    report = project.bot("render", fresh=True, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


def test_a_render_with_nothing_to_do_loads_no_template_engine(project):
    project.write(services(web=2))

    first = modules_imported_by_render(project)
    second = modules_imported_by_render(project)

    assert "jinja2" in first
    assert "jinja2" not in second


@pytest.mark.parametrize(
    "change",
    [
        services(web=9, api=1),
        {"templates/new.txt": "new"},
        {"templates/services.j2": "{% file 'other.txt' %}other{% endfile %}"},
        {"jobs/new.yaml": f"image: {pinned(0)}"},
        {"runner-image": pinned(2)},
        {"out/web.yaml": None},
        {"manifest-bot.lock": None},
        {"manifest-bot.yml": CONFIG.replace("output: out", "output: out, header: false")},
    ],
)
def test_the_shortcut_notices_every_change(project, change):
    assert project.bot("render", "--json").json["status"] == "clean"
    project.write(change)

    result = project.bot("render", "--json")

    assert result.json["status"] == "rendered"
    project.bot("check")


@pytest.mark.slow
def test_a_second_render_waits_for_the_first(project, tmp_path):
    signals = tmp_path / "signals"
    signals.mkdir()
    config = CONFIG.replace("output: out", "output: out, plugins: [wait.py]")
    project.write({"manifest-bot.yml": config, "wait.py": WAITING_PLUGIN, **services(web=2)})
    options = {"cwd": project.path, "env": project.variables() | {"SIGNALS": str(signals)}, "stdout": subprocess.PIPE}

    with subprocess.Popen([BOT, "render"], **options) as first, subprocess.Popen([BOT, "render"], **options) as second:
        try:
            wait_until(lambda: any(signals.iterdir()))
            time.sleep(1)
            started = list(signals.iterdir())
        finally:
            (signals / "go").touch()
        reports = sorted(process.communicate()[0].split()[0] for process in (first, second))

    assert len(started) == 1
    assert reports == [b"Everything", b"Rendered:"]
