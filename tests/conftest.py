import os

import pytest

from tests.support.sandbox import Sandbox

GIT_CONFIG = """\
[user]
name = Test Maintainer
email = maintainer@example.test
[init]
defaultBranch = main
[gc]
auto = 0
"""


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test sees the developer's tokens, git config, Docker config or caches, or the runner that CI is on."""
    home = tmp_path_factory.mktemp("home")
    (home / "gitconfig").write_text(GIT_CONFIG)
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GITHUB_", "GH_", "GITEA_", "GIT_", "ACTIONS_", "RUNNER_")):
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("DOCKER_CONFIG", str(home / "docker"))
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        yield


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    sandbox = Sandbox(tmp_path / "repo")
    sandbox.git("init", "--quiet")
    return sandbox


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report
