"""`check --gates` in a checkout that has Git LFS pointers in place of content."""

import json

import pytest

from tests.support.project import CONFIG
from tests.support.sandbox import Sandbox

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
    checkout = Sandbox(tmp_path / "checkout")
    clone = ("git", "clone", "--quiet", f"--depth={depth}", project.path.as_uri(), ".")
    checkout.run(*clone, env={"GIT_LFS_SKIP_SMUDGE": "1"}, check=True)
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"pull_request": {"head": {}, "base": {"sha": base}}}))

    result = checkout.bot("check", "--gates", "--json", status=None, env={"GITHUB_EVENT_PATH": str(event)})

    assert result.json["gates"] == {"changed": "passed", "unrelated": unrelated}
