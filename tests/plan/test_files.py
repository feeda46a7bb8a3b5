"""Files as repositories really hold them: left over, hidden, ignored, with other line ends, modes and encodings."""

import os
import shutil
import stat
import subprocess

import pytest

from tests.support.sandbox import Sandbox
from tests.support.world import BRANCH, CONFIG, pinned, services


def leave_an_output_behind(project):
    """The lock is committed, and the deletion of out/api.yaml is not."""
    project.write(services(web=1)).bot("render")
    project.git("checkout", "--", "out/api.yaml")
    project.commit()


@pytest.mark.parametrize("command", ["check", "diff"])
def test_a_generated_file_that_no_lock_lists_is_named(project, command):
    project.write({"out/mine.yaml": "by: hand"})
    leave_an_output_behind(project)

    output = project.bot(command, status=None).output

    assert "out/api.yaml" in output
    assert "out/mine.yaml" not in output


def test_it_is_named_in_a_proposal_and_never_removed(project):
    leave_an_output_behind(project)
    project.commit(services(web=2))

    proposal = project.bot("propose", "--local", "--json")
    project.bot("render")

    assert "out/api.yaml" in proposal.stderr
    assert proposal.json["files"]["removed"] == []
    assert (project.path / "out/api.yaml").exists()


def test_it_is_in_the_issue_until_a_person_removes_it(on_github):
    leave_an_output_behind(on_github.start().maintainer)
    on_github.push_head("main")

    on_github.propose(expect="clean")

    assert "out/api.yaml" in on_github.issue["body"]
    on_github.push({"out/api.yaml": None})
    on_github.propose(expect="clean")
    assert on_github.issues() == []


def test_another_configs_output_in_the_same_folder_is_not_left_over(project):
    project.write({"other.yml": "targets: {t: {templates: other, output: out}}", "other/theirs.yaml.j2": "a: 1"})
    project.bot("render", "--config", "other.yml")

    assert "theirs.yaml" not in project.bot("check").output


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


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("up/*", ["up/a"]),
        ("up/**", ["up/a", "up/deep/b"]),
        ("up/**/*", ["up/a", "up/deep/b"]),
        ("up/.*", ["up/.env"]),
        ("up/.env", ["up/.env"]),
    ],
)
def test_carry_takes_a_dot_file_only_by_its_dot(project, glob, expected):
    project.commit({"manifest-bot.yml": CONFIG + f"carry: ['{glob}']"})
    project.write(dict.fromkeys(["up/a", "up/.env", "up/deep/b", "up/deep/.env", "up/.cache/c"], "new"))

    assert project.bot("propose", "--local", "--json").json["files"]["added"] == expected


@pytest.mark.parametrize(("glob", "expected"), [("ci/*.yml", "ci/build.yml"), ("ci/.*.yml", "ci/.pipeline.yml")])
def test_repin_takes_a_dot_file_only_by_its_dot(project, glob, expected):
    project.write(dict.fromkeys(["ci/build.yml", "ci/.pipeline.yml"], f"image: {pinned(0)}"))
    project.write({"manifest-bot.yml": CONFIG.replace("jobs/*.yaml", glob)})

    assert project.bot("render", "--json").json["files"]["changed"] == [expected]


def test_protected_covers_dot_files(project):
    project.write({"manifest-bot.yml": CONFIG + "protected: ['out/*.txt']", "templates/.hidden.txt": "text"})

    project.refuses("render", says=["out/.hidden.txt", "protected"])


def test_exclude_covers_dot_files(project):
    config = CONFIG.replace("output: out", "output: out, exclude: ['*.bak']")
    project.write({"manifest-bot.yml": config, "templates/.old.bak": "text", "templates/.kept": "text"})

    assert project.bot("render", "--json").json["files"]["added"] == ["out/.kept"]


@pytest.mark.parametrize("link", [".github", ".github/workflows", "data", "templates", "manifests"])
def test_init_writes_through_no_link_out_of_the_repository(repo, tmp_path, link):
    outside = Sandbox(tmp_path / "outside")
    (repo.path / link).parent.mkdir(exist_ok=True)
    (repo.path / link).symlink_to(outside.path)

    repo.refuses("init", says=link)

    assert outside.snapshot() == {}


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
