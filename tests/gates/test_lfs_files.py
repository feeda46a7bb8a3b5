"""`check --gates` in a checkout that has Git LFS pointers in place of content."""

import pytest

from tests.gates.gated import on_a_pull_request
from tests.support.pointers import clone_with_pointers
from tests.support.project import CONFIG

GATES = """\
gates:
  changed: {run: grep -qx new changed.bin}
  unrelated: {run: grep -qx old unrelated.bin}
"""


@pytest.mark.parametrize(("depth", "unrelated"), [(1, "passed"), (2, "inherited")])
def test_a_gate_gets_each_file_that_the_pull_request_may_have_changed(lfs, project, tmp_path, depth, unrelated):
    files = {".gitattributes": "*.bin filter=lfs -text", "changed.bin": "old\n", "unrelated.bin": "old\n"}
    base = project.commit({**files, "manifest-bot.yml": CONFIG + GATES})
    project.commit({"changed.bin": "new\n"})
    checkout = clone_with_pointers(project, f"--depth={depth}")

    result = checkout.bot("check", "--gates", "--json", status=None, env=on_a_pull_request(base, tmp_path))

    assert result.json["gates"] == {"changed": "passed", "unrelated": unrelated}
