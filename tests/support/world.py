"""A repository on a forge, with a maintainer's clone and the bot's shallow one."""

import itertools
import json
import tempfile
import time

from bot.redact import basic_credentials
from tests.support.forks import ForkedRun
from tests.support.loopback import Loopback, new_client
from tests.support.project import BRANCH, CONFIG, PROJECT, as_a_build, digest, pinned, services
from tests.support.sandbox import BOT, Sandbox
from tests.support.snapshots import done_once
from tests.support.tools import wait_until
from tests.support.traffic import is_api, is_write

__all__ = [
    "BRANCH",
    "CONFIG",
    "PROJECT",
    "World",
    "as_a_build",
    "built",
    "digest",
    "opened",
    "pinned",
    "proposing",
    "services",
    "wait_until",
]

ORIGIN_SETTINGS = """\
[http]
extraheader = {header}
[remote "origin"]
url = {url}
fetch = +refs/heads/*:refs/remotes/origin/*
"""


def proposing(checkout):
    """A run of `propose` that has not started yet."""
    return ForkedRun([BOT, "propose"], checkout.path, checkout.variables())


class World:
    """The bot reaches the forge through `front`, which records its requests and lets `fault` answer instead."""

    def __init__(self, folder, forge):
        self.folder = folder
        self.forge = forge
        self.name = forge.new_repository()
        self.is_gitea = forge.api_prefix == "/api/v1"
        self.token = forge.tokens["robot"]
        self.fault = None
        self.front = Loopback(self._answer_the_bot)
        self.direct = Loopback(forge.answer)
        self._client = new_client()
        self._owner_header = f"Authorization: Basic {basic_credentials(forge.tokens['owner'])}"
        self.maintainer = self.new_working_copy("maintainer", self.name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.close()
        self.front.__exit__()
        self.direct.__exit__()
        assert getattr(self.forge, "violations", []) == []

    def _answer_the_bot(self, request):
        injected = self.fault(request) if self.fault else None
        return injected or self.forge.answer(request)

    def new_working_copy(self, folder, name):
        """An empty repository of the owner's, whose origin is this repository of the forge."""
        copy = Sandbox(self.folder / folder)
        copy.git("init", "--quiet")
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

    def start(self, files=None, config="", project=PROJECT):
        """Push a project whose outputs are up to date, and clone it for the bot."""
        files = {**project, "manifest-bot.yml": CONFIG + config, **(files or {})}
        if "track" in repr(files):
            # A registry has a say in the result.
            return self._start_with(files)
        return done_once(World._start_with)(self, files)

    def _start_with(self, files):
        self.maintainer.write(files)
        self.maintainer.bot("render", "--update")
        self.maintainer.commit(message="Start")
        self.push_head("main")
        self.checkout = self.clone()
        self.await_first_push()
        return self

    def await_first_push(self):
        """Gitea learns a moment after the push that the repository is no longer empty."""
        if self.is_gitea:
            wait_until(lambda: self.api("GET", "/pulls", check=False).ok)

    def clone(self, *options):
        """A checkout as a workflow gets one: shallow unless `options` say otherwise, and with no credentials."""
        path = tempfile.mkdtemp(prefix="bot-", dir=self.folder)
        cloning = ("clone", "--quiet", *(options or ["--depth=1"]), self.url, path)
        # A submodule is another repository, and a benchmark's clone is to cost what a user's does.
        if self.is_gitea and ("--recurse-submodules" in options or not self.forge.is_quick):
            as_owner = ("-c", "http.extraheader=", "-c", f"http.extraheader={self._owner_header}")
            self.maintainer.git(*as_owner, *cloning)
        else:
            self._reach_origin(*cloning)
        clone = self.as_checkout(path)
        clone.git("remote", "set-url", "origin", f"{self.front.url}/{self.name}.git")
        return clone

    def as_checkout(self, path):
        """A folder in which the bot has the variables that lead to this forge."""
        checkout = Sandbox(path)
        checkout.env = {"GITHUB_TOKEN": self.token, "GITHUB_API_URL": self.front.url + self.forge.api_prefix}
        return checkout

    def event_variables(self, event):
        """The variables of a workflow that this event has started."""
        path = self.folder / "event.json"
        path.write_text(json.dumps(event))
        return {"GITHUB_EVENT_PATH": str(path)}

    def propose(self, *options, expect=None, status=0, checkout=None, **keywords):
        self.front.requests.clear()
        result = (checkout or self.checkout).bot("propose", "--json", *options, status=status, **keywords)
        assert expect in (None, result.json["status"]), result.output
        return result

    def build(self, files, checkout=None, **keywords):
        """A workflow that writes these files and runs the bot. Its checkout is gone when the next run starts."""
        return self.propose(checkout=as_a_build(checkout or self.clone(), files), **keywords)

    def kill_the_bot(self, is_last, checkout=None):
        """A `propose` that dies once the forge has carried out the first request that `is_last` accepts."""
        run = proposing(checkout or self.checkout)

        def fault(request):
            if not is_last(request):
                return None
            answer = self.forge.answer(request)
            run.kill()
            return answer

        self.fault = fault
        _, _, errors = run.start().wait()
        self.fault = None
        assert "Traceback" not in errors

    def run_two_bots(self):
        """Both at once, and both must succeed."""
        runs = [proposing(self.clone()), proposing(self.clone())]
        for run in runs:
            run.start()
        for status, _, errors in [run.wait() for run in runs]:
            assert status == 0, errors

    @property
    def writes(self):
        """What the bot's last run changed at the forge."""
        return [f"{request.method} {request.path}" for request in self.front.requests if is_write(request)]

    @property
    def api_requests(self):
        return [f"{request.method} {request.target}" for request in self.front.requests if is_api(request)]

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


@done_once
def opened(world, config=""):
    """The bot has an open pull request that scales `web` to 2."""
    world.start(config=config).push(services(web=2, api=1), message="Scale web")
    world.propose(expect="created")
    return world


@done_once
def built(world, config=""):
    """The bot has an open pull request with the second runner image, which a build brought."""
    world.start(config=config).build({"runner-image": pinned(2)}, expect="created")
    return world
