"""Generated files that no lock lists."""

import pytest

from tests.support.project import services


def leave_an_output_behind(project):
    """The lock is committed, and the deletion of out/api.yaml is not."""
    project.write(services(web=1)).bot("render")
    project.git("checkout", "--", "out/api.yaml")
    project.commit()


@pytest.mark.parametrize(("command", "status"), [("check", 1), ("diff", 0)])
def test_a_generated_file_that_no_lock_lists_is_named(project, command, status):
    project.write({"out/mine.yaml": "by: hand"})
    leave_an_output_behind(project)

    output = project.bot(command, status=status).output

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
