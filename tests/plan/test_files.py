"""Files as repositories really hold them: ignored, linked, and with other line ends, modes and encodings."""

import os
import shutil
import stat
import subprocess

import pytest

from tests.support.project import BRANCH, pinned, services
from tests.support.sandbox import Sandbox


@pytest.mark.parametrize(("old", "new"), [(b"a\r\n", b"a\n"), (b"a\n", b"a\r\n")], ids=["to LF", "to CRLF"])
def test_a_copied_file_follows_a_change_of_line_ends(project, old, new):
    project.write({"templates/start.sh": old}).bot("render")
    project.commit()
    project.commit({"templates/start.sh": new})

    project.bot("check", status=1)
    project.bot("propose", "--local")
    project.bot("render")

    assert project.git("rev-parse", f"{BRANCH}:out/start.sh") == project.git("rev-parse", "HEAD:templates/start.sh")
    assert project.read("out/start.sh") == new.decode()
    project.bot("check")


@pytest.mark.parametrize("setting", ["core.autocrlf", "an attribute"])
def test_line_ends_that_git_converts_are_not_drift(project, tmp_path, setting):
    project.write({"templates/start.sh": "a\n"}).bot("render")
    project.commit({".gitattributes": "* text eol=crlf"} if setting == "an attribute" else {})
    options = ("--config", "core.autocrlf=true") if setting == "core.autocrlf" else ()
    project.git("clone", "--quiet", *options, ".", tmp_path / "clone")
    clone = Sandbox(tmp_path / "clone")
    assert clone.read("out/start.sh") == "a\r\n"

    clone.bot("check")
    assert clone.bot("propose", "--local", "--json").json["status"] == "clean"
    clone.write(services(web=2, api=1)).bot("render")

    assert clone.git("diff", "--name-only").split() == ["data.yaml", "manifest-bot.lock", "out/web.yaml"]


@pytest.mark.parametrize("link", [".github", ".github/workflows", "data", "templates", "manifests"])
def test_init_writes_through_no_link_out_of_the_repository(repo, tmp_path, link):
    outside = Sandbox(tmp_path / "outside")
    (repo.path / link).parent.mkdir(exist_ok=True)
    (repo.path / link).symlink_to(outside.path)

    repo.refuses("init", says=link)

    assert outside.snapshot() == {}


@pytest.mark.parametrize("was_committed", [True, False])
@pytest.mark.parametrize("ignore_file", [".gitignore", ".git/info/exclude"])
def test_render_and_check_agree_when_a_copied_file_becomes_ignored(project, ignore_file, was_committed):
    project.write({"templates/notes.txt": "text"})
    if was_committed:
        project.commit()
    project.bot("render")
    project.git("rm", "--quiet", "--cached", "--ignore-unmatch", "templates/notes.txt")
    project.write({ignore_file: "/templates/notes.txt"})

    project.bot("check", status=1)
    result = project.bot("render", "--json")

    assert result.json["files"]["removed"] == ["out/notes.txt"]
    project.bot("check")


@pytest.fixture(scope="session")
def latin_1(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    define = ["localedef", "--inputfile=en_US", "--charmap=ISO-8859-1", folder / "en_US.ISO-8859-1"]
    if not shutil.which("localedef") or subprocess.run(define).returncode:
        pytest.skip("a Latin-1 locale cannot be made: install Debian's `locales`")
    return {"LOCPATH": str(folder), "LC_ALL": "en_US.ISO-8859-1"}


@pytest.mark.parametrize("locale", ["Latin-1", "ASCII"])
@pytest.mark.slow
def test_names_and_text_are_utf_8_in_any_locale(project, request, locale):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    env = request.getfixturevalue("latin_1") if locale == "Latin-1" else ascii_only
    options = {"env": env, "errors": "replace", "fresh": True}
    project.write({"data.yaml": "services: {café: 1, 東京: 1}", "templates/naïve.txt": "text"}).bot("render")
    project.commit()
    project.commit({"data.yaml": "services: {café: 2, 東京: 2}"})

    project.bot("diff", **options)
    project.bot("propose", "--local", **options)
    project.bot("render", **options)

    assert sorted(os.listdir(project.path / "out")) == ["café.yaml", "naïve.txt", "東京.yaml"]
    assert project.git("diff", BRANCH) == ""
    project.bot("check")


@pytest.mark.parametrize("mode", [0o600, 0o664], ids=oct)
def test_a_rewritten_file_keeps_its_mode(project, mode):
    paths = [project.path / name for name in ("out/web.yaml", "jobs/nightly.yaml", "manifest-bot.lock")]
    for path in paths:
        path.chmod(mode)

    project.write({"runner-image": pinned(2)}).bot("render")

    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [mode] * 3


def test_a_private_file_stays_private_when_it_becomes_executable_and_back(project):
    project.write({"templates/run.sh": "a"}).bot("render")
    (project.path / "out/run.sh").chmod(0o600)

    for of_template, expected in [(0o755, 0o700), (0o644, 0o600)]:
        (project.path / "templates/run.sh").chmod(of_template)
        project.bot("render")
        assert stat.S_IMODE((project.path / "out/run.sh").stat().st_mode) == expected
