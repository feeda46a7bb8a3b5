"""A repository on a forge, and what people do to it through git and the API."""

import itertools
import time

from bot.redact import basic_credentials
from tests.support.loopback import Loopback, new_client
from tests.support.project import BRANCH
from tests.support.sandbox import Sandbox
from tests.support.tools import wait_until

ORIGIN_SETTINGS = """\
[http]
extraheader = {header}
[remote "origin"]
url = {url}
fetch = +refs/heads/*:refs/remotes/origin/*
"""


class HostedRepository:
    """Its owner reaches the forge through `direct`, and works in the clone `maintainer`."""

    def __init__(self, folder, forge):
        self.folder = folder
        self.forge = forge
        self.name = forge.new_repository()
        self.is_gitea = forge.api_prefix == "/api/v1"
        self.direct = Loopback(forge.answer)
        self._client = new_client()
        self._owner_header = f"Authorization: Basic {basic_credentials(forge.tokens['owner'])}"
        self.maintainer = self.new_working_copy("maintainer", self.name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.close()
        self.direct.__exit__()
        assert getattr(self.forge, "violations", []) == []

    def new_working_copy(self, folder, name):
        """An empty repository of the owner's, whose origin is this repository of the forge."""
        copy = Sandbox(self.folder / folder)
        copy.git("init", "--quiet", "--object-format=sha1")
        settings = ORIGIN_SETTINGS.format(header=self._owner_header, url=f"{self.direct.url}/{name}.git")
        copy.write({".git/config": copy.read(".git/config") + settings})
        return copy

    @property
    def url(self):
        """Where people reach the repository."""
        return f"{self.direct.url}/{self.name}.git"

    def _reach_origin(self, *arguments):
        """A git command of the maintainer's that fetches or pushes."""
        return self.forge.git_as_owner(self.maintainer, self.url, *arguments)

    def await_first_push(self):
        """Gitea learns a moment after the push that the repository is no longer empty."""
        if self.is_gitea:
            wait_until(lambda: self.api("GET", "/pulls", check=False).ok)

    def api(self, method, path, body=None, check=True):
        url = f"{self.direct.url}{self.forge.api_prefix}/repos/{self.name}{path}"
        headers = {"Authorization": f"token {self.forge.tokens['owner']}"}
        answer = self._client.request(method, url, json=body, headers=headers)
        assert answer.ok or not check, answer.text
        return answer

    def every(self, path):
        separator = "&" if "?" in path else "?"
        items = []
        for number in itertools.count(1):
            page = self.api("GET", f"{path}{separator}page={number}")
            items += page.json()
            if "next" not in page.links:
                break
        return items

    def pulls(self, state="open"):
        return sorted(self.every(f"/pulls?state={state}"), key=lambda pull: pull["number"])

    @property
    def pull(self):
        (only,) = self.pulls()
        return only

    def issues(self, state="open"):
        return [issue for issue in self.every(f"/issues?state={state}") if not issue.get("pull_request")]

    @property
    def issue(self):
        (only,) = self.issues()
        return only

    def comments(self, number):
        return [comment["body"] for comment in self.every(f"/issues/{number}/comments")]

    def statuses(self):
        found = sorted(self.every(f"/commits/{self.tip()}/statuses"), key=lambda status: status["id"])
        return [status.get("state") or status["status"] for status in found]

    def refs(self):
        """Every ref of the server, to its commit."""
        return self.forge.refs_of(self.maintainer, self.url)

    def tip(self, branch=BRANCH):
        return self.refs().get(f"refs/heads/{branch}")

    def refs_that_hold(self, commit):
        self._reach_origin("fetch", "--quiet", "--prune", "origin", "+refs/*:refs/server/*")
        listing = ("for-each-ref", "--format=refs/%(refname:lstrip=2)", "--contains", commit, "refs/server")
        return self.maintainer.git(*listing).split()

    def switch(self, branch, start=None):
        """The maintainer's clone, on the remote's tip of a branch."""
        self._reach_origin("fetch", "--quiet", "--prune", "origin")
        self.maintainer.git("checkout", "--quiet", "--force", "-B", branch, f"origin/{start or branch}")
        return self.maintainer

    def read(self, name, branch=BRANCH):
        return self.switch(branch).read(name)

    def push(self, files=None, branch="main", start=None, message="Change"):
        commit = self.switch(branch, start).commit(files, message)
        self.push_head(branch)
        return commit

    def render_and_push(self, files):
        """A change to the base that comes with its outputs."""
        self.switch("main").write(files).bot("render")
        self.maintainer.commit()
        self.push_head("main")

    def push_head(self, *branches):
        refspecs = [f"HEAD:refs/heads/{branch}" for branch in branches]
        self._reach_origin("push", "--quiet", "--force", "origin", *refspecs)

    def delete_branch(self, branch=BRANCH):
        self._reach_origin("push", "--quiet", "origin", f":refs/heads/{branch}")
        # Gitea closes its pull request a moment later.
        if self.is_gitea:
            wait_until(lambda: all(pull["head"]["label"] != branch for pull in self.pulls()))

    def open_pull(self, branch):
        """A person's pull request, from a branch that is already pushed."""
        return self.api("POST", "/pulls", {"title": "Topic", "head": branch, "base": "main"}).json()

    def settle(self, pull=None):
        """Gitea moves a pull request's ref a moment after the push."""
        pull = pull or self.pull

        def has_moved():
            refs = self.refs()
            head = refs.get(f"refs/pull/{pull['number']}/head")
            return refs.get(f"refs/heads/{pull['head']['ref']}") in (head, None)

        if self.is_gitea:
            wait_until(has_moved)

    def edit(self, pull=None, **fields):
        """Change a pull request, by default the only open one."""
        pull = pull or self.pull
        self.settle(pull)
        self.api("PATCH", f"/pulls/{pull['number']}", fields)

    def merge(self, method="merge", pull=None):
        """Whether it could be merged."""
        pull = pull or self.pull
        self.settle(pull)
        path = f"/pulls/{pull['number']}/merge"
        if not self.is_gitea:
            return self.api("PUT", path, {"merge_method": method}, check=False).ok
        for _ in range(100):
            answer = self.api("POST", path, {"Do": method}, check=False)
            if "try again later" not in answer.text:
                break
            time.sleep(0.1)
        return answer.ok

    def require_check(self):
        """No pull request merges until the check `ci` has passed."""
        if self.is_gitea:
            rule = {
                "rule_name": "main",
                "enable_push": True,
                "enable_status_check": True,
                "status_check_contexts": ["ci"],
            }
            self.api("POST", "/branch_protections", rule)
        else:
            self.forge.required_checks = {"ci"}

    def arm_auto_merge(self, number):
        """A person lets a pull request merge as soon as the required check `ci` passes."""
        self.require_check()
        if self.is_gitea:
            wait_until(lambda: self.api("GET", f"/pulls/{number}").json()["mergeable"])
            self.api("POST", f"/pulls/{number}/merge", {"Do": "merge", "merge_when_checks_succeed": True})
        else:
            self.forge.arm(number)
