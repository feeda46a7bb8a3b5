"""A repository on a forge, with a maintainer's clone and the bot's shallow one."""

import itertools
import json
import subprocess
import time

import requests

from bot.redact import basic_credentials
from tests.support.loopback import Loopback
from tests.support.sandbox import BOT, Sandbox

BRANCH = "manifest-bot/regenerate"
CONFIG = """\
images:
  runner: {file: runner-image, repin: [jobs/*.yaml]}
targets:
  fleet: {templates: templates, output: out, data: [data.yaml]}
"""


def digest(number):
    return f"sha256:{number:064x}"


def pinned(number):
    return f"registry.example.test/runner@{digest(number)}"


def services(**replicas):
    return {"data.yaml": json.dumps({"services": replicas})}


PROJECT = {
    "manifest-bot.yml": CONFIG,
    "runner-image": pinned(1),
    "jobs/nightly.yaml": f"image: {pinned(1)}  # by hand\n",
    **services(web=1, api=1),
    "templates/services.j2": """
        {% for name, replicas in services.items() %}
        {% file name ~ ".yaml" %}
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: {{ name }}
        spec:
          replicas: {{ replicas }}
          image: {{ images.runner }}
        {% endfile %}
        {% endfor %}
    """,
}


def wait_until(condition):
    for _ in range(300):
        if condition():
            return
        time.sleep(0.1)
    raise TimeoutError


class World:
    """The bot reaches the forge through `front`, which records its requests and lets `fault` answer instead."""

    def __init__(self, folder, forge):
        self.folder, self.forge, self.name, self.fault = folder, forge, forge.new_repository(), None
        self.front = Loopback(lambda request: (self.fault and self.fault(request)) or forge.answer(request))
        self.direct = Loopback(forge.answer)
        self.is_gitea, self.token, self._clones = (
            forge.api_prefix == "/api/v1",
            forge.tokens["robot"],
            itertools.count(),
        )
        self._owner_header = f"http.extraheader=Authorization: Basic {basic_credentials(forge.tokens['owner'])}"
        self.maintainer = Sandbox(folder / "maintainer")
        self.maintainer.git("init", "--quiet")
        self.maintainer.git("config", *self._owner_header.split("=", 1))
        self.maintainer.git("remote", "add", "origin", f"{self.direct.url}/{self.name}.git")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.front.__exit__()
        self.direct.__exit__()
        assert getattr(self.forge, "violations", []) == []

    def start(self, files=None, config=""):
        """Push a project whose outputs are up to date, and clone it for the bot."""
        self.maintainer.write({**PROJECT, "manifest-bot.yml": CONFIG + config, **(files or {})}).bot(
            "render", "--update"
        )
        self.maintainer.commit(message="Start")
        self.maintainer.git("push", "--quiet", "origin", "main")
        self.checkout = self.clone()
        # Gitea learns a moment after the push that the repository is no longer empty.
        wait_until(lambda: self.api("GET", "/pulls", check=False).ok)
        return self

    def clone(self, *options):
        path, url = self.folder / f"bot-{next(self._clones)}", f"{self.direct.url}/{self.name}.git"
        self.maintainer.git(
            "-c",
            self._owner_header.partition("=")[0] + "=",
            "-c",
            self._owner_header,
            "clone",
            "--quiet",
            *(options or ["--depth=1"]),
            url,
            str(path),
        )
        clone = Sandbox(path)
        clone.git("remote", "set-url", "origin", f"{self.front.url}/{self.name}.git")
        clone.env = {"GITHUB_TOKEN": self.token, "GITHUB_API_URL": self.front.url + self.forge.api_prefix}
        return clone

    def propose(self, *options, expect=None, status=0, **keywords):
        self.front.requests.clear()
        result = self.checkout.bot("propose", "--json", *options, status=status, **keywords)
        assert expect in (None, result.json["status"]), result.output
        return result

    def spawn(self, checkout=None):
        checkout = checkout or self.checkout
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([BOT, "propose"], cwd=checkout.path, env=checkout.variables(), **pipes)

    @property
    def writes(self):
        """What the bot's last run changed at the forge."""
        reads = ("git-upload-pack", "/graphql")
        return [f"{r.method} {r.path}" for r in self.front.requests if r.method != "GET" and not r.path.endswith(reads)]

    def api(self, method, path, body=None, check=True):
        url = f"{self.direct.url}{self.forge.api_prefix}/repos/{self.name}{path}"
        answer = requests.request(
            method, url, json=body, headers={"Authorization": f"token {self.forge.tokens['owner']}"}
        )
        assert answer.ok or not check, answer.text
        return answer

    def every(self, path):
        pages = (self.api("GET", f"{path}{'&' if '?' in path else '?'}page={n}") for n in itertools.count(1))
        items = []
        for page in pages:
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

    def comments(self, number):
        return [comment["body"] for comment in self.every(f"/issues/{number}/comments")]

    def statuses(self):
        found = sorted(self.every(f"/commits/{self.tip()}/statuses"), key=lambda status: status["id"])
        return [status.get("state") or status["status"] for status in found]

    def tip(self, branch=BRANCH):
        return self.maintainer.git("ls-remote", "origin", f"refs/heads/{branch}").partition("\t")[0] or None

    def switch(self, branch, start=None):
        """The maintainer's clone, on the remote's tip of a branch."""
        self.maintainer.git("fetch", "--quiet", "--prune", "origin")
        self.maintainer.git("checkout", "--quiet", "--force", "-B", branch, f"origin/{start or branch}")
        return self.maintainer

    def push(self, files=None, branch="main", start=None, message="Change"):
        commit = self.switch(branch, start).commit(files, message)
        self.push_head(branch)
        return commit

    def push_head(self, branch):
        self.maintainer.git("push", "--quiet", "--force", "origin", f"HEAD:refs/heads/{branch}")

    def settle(self):
        """Gitea moves a pull request's ref a moment after the push."""
        head = f"refs/pull/{self.pull['number']}/head"
        wait_until(lambda: self.maintainer.git("ls-remote", "origin", head).startswith(self.tip() or ""))

    def edit(self, **fields):
        self.settle()
        self.api("PATCH", f"/pulls/{self.pull['number']}", fields)

    def merge(self, method="merge"):
        """Whether it could be merged."""
        self.settle()
        verb, body = ("POST", {"Do": method}) if self.is_gitea else ("PUT", {"merge_method": method})
        for _ in range(100):
            answer = self.api(verb, f"/pulls/{self.pull['number']}/merge", body, check=False)
            if "try again later" not in answer.text:
                break
            time.sleep(0.1)
        return answer.ok
