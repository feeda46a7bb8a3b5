"""Git or the forge refuses, stalls or redirects. The error says why, and the token stays secret."""

import base64
import os
import subprocess
from urllib.parse import quote

import pytest

from bot.redact import basic_credentials
from tests.support.loopback import Loopback
from tests.support.project import BRANCH, services
from tests.support.traffic import is_api, is_push, quoting_the_token


@pytest.fixture
def stale(on_github):
    on_github.start().push(services(web=2))
    return on_github


def test_a_rejected_push_gives_the_remotes_reason(stale):
    stale.forge.bare.write({"hooks/pre-receive": "#!/bin/sh\necho 'signed commits only'; exit 1"})
    (stale.forge.bare.path / "hooks/pre-receive").chmod(0o755)
    assert "signed commits only" in stale.propose(status=3).stderr
    assert stale.pulls() == []


def test_an_output_among_the_workflows_names_the_token_that_can_push_it(stale):
    stale.push({"manifest-bot.yml": "targets: {w: {templates: w, output: .github/workflows}}", "w/a.yml.j2": "a: 1"})
    assert "`workflows` permission" in stale.propose(status=3).json["error"]["hint"]


def test_the_setting_that_forbids_pull_requests_is_named(stale):
    stale.forge.may_open_pull_requests = False
    error = stale.propose(status=3).stderr
    assert "Allow GitHub Actions to create and approve pull requests" in error
    assert f"/compare/main...{BRANCH}" in error
    stale.forge.may_open_pull_requests = True
    stale.propose(expect="created")


def test_a_rate_limit_is_waited_out_but_a_long_one_is_not(stale):
    limited = 403, {"message": "secondary rate limit"}
    waits = ["1"]

    def limit_the_first_pull_request(request):
        if request.method == "POST" and request.path.endswith("/pulls") and waits:
            return *limited, {"Retry-After": waits.pop()}
        return None

    stale.fault = limit_the_first_pull_request
    stale.propose(expect="created")
    stale.fault = lambda request: is_api(request) and (*limited, {"Retry-After": "3600"})
    stale.propose(status=3)
    assert len(stale.api_requests) == 1


def test_a_person_who_pushes_between_fetch_and_push_wins(stale):
    stale.propose(expect="created")
    stale.push(services(web=3))
    theirs = []

    def push_first(request):
        if is_push(request) and not theirs:
            theirs.append(stale.push({"a.txt": "mine"}, BRANCH))

    stale.fault = push_first
    stale.propose(expect="edited")
    assert [stale.tip()] == theirs


def test_the_checkouts_own_header_is_replaced(stale):
    stale.checkout.git("config", f"http.{stale.front.url}/.extraheader", "AUTHORIZATION: basic b2xkOm9sZA==")
    stale.propose(expect="created")
    git_requests = [request for request in stale.front.requests if not is_api(request)]
    sent = {tuple(request.headers.get_all("Authorization")) for request in git_requests}
    assert sent == {(f"Basic {basic_credentials(stale.token)}",)}


def test_the_token_goes_to_no_other_host(stale):
    with Loopback(lambda _: (404, {})) as other:
        stale.fault = lambda request: not is_api(request) and (302, b"", {"Location": other.url + request.target})
        stale.propose(status=3)
        stale.checkout.git("remote", "set-url", "origin", f"{other.url}/{stale.name}.git")
        stale.propose(status=3)
        assert other.requests
        assert not any(request.headers["Authorization"] for request in other.requests)
    assert "GITHUB_API_URL" in stale.propose(status=2, env={"GITHUB_API_URL": ""}).stderr


def test_the_token_is_in_no_output_argument_or_file_after_any_failure(stale, tmp_path):
    spy = tmp_path / "bin/git"
    spy.parent.mkdir()
    real = subprocess.getoutput("command -v git")
    spy.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/written/arguments\nexec {real} "$@"\n')
    spy.chmod(0o755)
    written = tmp_path / "written"
    written.mkdir()
    env = {"PATH": f"{spy.parent}:{os.environ['PATH']}", "GITHUB_ACTIONS": "true", "TMPDIR": str(written)}
    env |= {name: str(written / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    stale.push({"manifest-bot.yml": stale.maintainer.read("manifest-bot.yml") + "gates: {env: {run: 'env; false'}}"})
    outputs = []
    for words in ("/fleet", "upload-pack", "/pulls", "receive-pack", "/statuses", "/issues", "nothing"):
        stale.fault = quoting_the_token(words)
        outputs.append(stale.propose(status=None, env=env).output.encode())
    files = [path.read_bytes() for top in (written, stale.checkout.path) for path in top.rglob("*") if path.is_file()]
    everything = b"".join([*outputs, *files, stale.pull["body"].encode()])
    assert b"push" in (written / "arguments").read_bytes()
    assert b"***" in everything
    for form in (
        stale.token,
        quote(stale.token),
        basic_credentials(stale.token),
        base64.b64encode(stale.token.encode()).decode(),
    ):
        assert form.encode() not in everything


def test_a_full_clone_stays_full_and_a_shallow_one_is_deepened_for_the_cause(on_github):
    on_github.start().push(services(web=2), message="The cause")
    for _ in range(15):
        on_github.maintainer.commit()
    on_github.push_head("main")
    on_github.checkout = on_github.clone()
    assert "shallow history" in on_github.checkout.bot("diff").stdout
    assert "The cause" in on_github.propose("--dry-run").stderr
    on_github.checkout = on_github.clone("--no-tags")
    on_github.propose(expect="created")
    assert on_github.checkout.git("rev-parse", "--is-shallow-repository") == "false"


def test_a_detached_feature_checkout_proposes_the_base(stale):
    stale.checkout.git("checkout", "--quiet", "--detach")
    stale.checkout.commit(services(web=99))
    stale.propose(expect="created")
    assert "replicas: 2\n" in stale.read("out/web.yaml")


def test_a_config_that_does_not_load_goes_to_the_issue(stale):
    stale.push({"manifest-bot.yml": "gatez: {}"})
    stale.checkout = stale.clone()
    stale.propose(status=2)
    assert "gatez" in stale.issue["body"]


def test_with_issues_turned_off_it_warns(stale):
    stale.push({"mine.txt": "mine"}, BRANCH, start="main")
    stale.fault = lambda request: request.path.endswith("/issues") and (410, {"message": "Issues are disabled"})
    assert "issues are turned off" in stale.propose(expect="edited").stderr


def test_pull_request_target_is_refused(project):
    project.refuses("check", env={"GITHUB_EVENT_NAME": "pull_request_target"}, says="pull_request_target")
