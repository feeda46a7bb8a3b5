"""The proposal's commit, by way of `propose --local`."""

import re

import pytest

from tests.support.project import BRANCH, CONFIG, PROJECT, pinned, services
from tests.support.sandbox import Sandbox


@pytest.fixture
def stale(project):
    project.commit(services(web=2, api=1))
    return project


def test_it_makes_a_branch_and_touches_nothing_else(project):
    assert project.bot("propose", "--local", "--json").json["status"] == "clean"
    project.commit(services(web=2, api=1))
    before = project.write({"templates/untracked.txt": "private"}).snapshot()

    result = project.bot("propose", "--local")

    assert "`1` → `2`" in result.stdout
    assert project.snapshot() == before
    assert project.git("diff", "--name-only", "main", BRANCH).split() == ["manifest-bot.lock", "out/web.yaml"]
    assert project.git("status", "--short", "--branch").split("\n") == ["## main", "?? templates/untracked.txt"]


@pytest.mark.parametrize("between", [None, {"README.md": "hello"}], ids=["nothing", "an unrelated commit"])
def test_the_same_proposal_again_is_unchanged(stale, between):
    stale.bot("propose", "--local", env={"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"})
    tip = stale.git("rev-parse", BRANCH)
    if between:
        stale.commit(between)

    assert stale.bot("propose", "--local", "--json").json["status"] == "unchanged"

    assert stale.git("rev-parse", BRANCH) == tip
    stale.commit(services(web=3))
    assert stale.bot("propose", "--local", "--json").json["status"] == "updated"


def test_a_repository_with_sha256_ids_keeps_its_proposal_and_its_build(tmp_path):
    repo = Sandbox(tmp_path / "repo")
    repo.git("init", "--quiet", "--object-format=sha256")
    repo.write(PROJECT).bot("render")
    repo.commit()
    repo.write({"runner-image": pinned(2)}).bot("propose", "--local")
    repo.git("checkout", "--quiet", "--", ".")

    assert repo.bot("propose", "--local", "--json").json["status"] == "unchanged"

    repo.commit(services(web=2, api=1))
    assert repo.bot("propose", "--local", "--json").json["status"] == "updated"
    assert f"replicas: 2\n  image: {pinned(2)}" in repo.git("show", f"{BRANCH}:out/web.yaml")


def test_the_encoding_of_the_users_log_does_not_matter(project):
    project.git("config", "i18n.logOutputEncoding", "UTF-16")
    project.write({"runner-image": pinned(2)}).bot("render")
    project.commit()

    project.bot("rollback", "runner")

    assert pinned(1) in project.read("out/web.yaml")


def test_a_branch_that_is_checked_out_or_edited_is_not_moved(stale, tmp_path):
    stale.bot("propose", "--local")
    stale.commit(services(web=3))
    stale.git("worktree", "add", "--quiet", tmp_path / "other", BRANCH)
    stale.refuses("propose", "--local", says="checked out")
    stale.git("-C", tmp_path / "other", "commit", "--allow-empty", "--message", "Mine")
    stale.git("worktree", "remove", tmp_path / "other")
    stale.refuses("propose", "--local", says="a person's work")


def test_a_persons_branch_is_not_moved_even_forward(stale):
    stale.git("branch", "release")
    stale.commit({"manifest-bot.yml": stale.read("manifest-bot.yml") + "pull_request: {branch: release}"})
    stale.refuses("propose", "--local", says="a person's work")


def test_an_ignored_output_is_refused(stale):
    stale.commit({".gitignore": "\ndb.*\n", **services(db=1)})
    stale.refuses("propose", "--local", says=["out/db.yaml", "`db.*` in .gitignore"])


def test_attributes_and_modes_hold(stale):
    stale.write({".gitattributes": "templates/* -text\nout/* text eol=lf", "templates/run.sh": b"a\r\n"})
    (stale.path / "templates/run.sh").chmod(0o755)
    stale.commit()
    stale.git("config", "core.fileMode", "false")
    stale.bot("propose", "--local")
    assert stale.git("ls-tree", "--format=%(objectmode) %(objectsize)", BRANCH, "out/run.sh") == "100755 2"


def test_a_submodule_is_not_overwritten(stale):
    stale.git("rm", "-r", "--quiet", "out")
    stale.git("update-index", "--add", "--cacheinfo", f"160000,{stale.git('rev-parse', 'HEAD')},out")
    stale.git("commit", "--message", "Submodule")
    stale.refuses("propose", "--local", says="submodule")


def test_gits_signing_config_is_honoured(stale, tmp_path):
    signer = tmp_path / "sign"
    signer.write_text("#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho 'a signature'")
    signer.chmod(0o755)
    stale.git("config", "commit.gpgSign", "true")
    stale.git("config", "gpg.program", signer)
    stale.bot("propose", "--local")
    assert re.search("gpgsig(-sha256)? a signature", stale.git("cat-file", "commit", BRANCH))


def write_one_file(path):
    return {"templates/one.j2": f"{{% file '{path}' %}}text{{% endfile %}}"}


@pytest.mark.parametrize(("old", "new"), [("a", "a/b/c"), ("a/b/c", "a")])
def test_a_file_and_a_folder_can_swap_places(project, old, new):
    project.write(write_one_file(old)).bot("render")
    project.commit(write_one_file(new))

    files = project.bot("propose", "--local", "--json").json["files"]

    assert (files["removed"], files["added"]) == ([f"out/{old}"], [f"out/{new}"])
    assert project.git("show", f"{BRANCH}:out/{new}") == "text"


@pytest.mark.parametrize("command", [("propose", "--local"), ("render", "--force")], ids=" ".join)
@pytest.mark.parametrize(("mine", "output"), [("a", "a/b/c"), ("a/b/c", "a")])
def test_but_not_with_a_persons_file(project, command, mine, output):
    project.commit({f"out/{mine}": "mine", **write_one_file(output)})

    project.refuses(*command, says=[f"out/{output}", "folder"])


def test_a_plugin_finds_a_carried_file_on_disk(project):
    plugin = "import pathlib\nassert [path.name for path in pathlib.Path('up').iterdir()] == ['new']\n"
    config = CONFIG.replace("output: out", "output: out, plugins: [plugin.py]") + "carry: [up/*]"
    project.commit({"manifest-bot.yml": config, "plugin.py": plugin, "up/old": "old"})
    project.write({"up/old": None, "up/new": "new"})

    files = project.bot("propose", "--local", "--json").json["files"]

    assert (files["removed"], files["added"]) == (["up/old"], ["up/new"])


def test_a_base_or_a_config_that_is_not_there_is_named(project):
    project.refuses("propose", "--local", "--base", "relaese", says="no branch `relaese`")
    project.write({"new.yml": CONFIG}).refuses("propose", "--local", "--config", "new.yml", says="not committed")


def test_git_is_asked_for_the_head_once(project):
    assert project.bot("propose", "--local", "--verbose").stderr.count("HEAD^{commit}") == 1
