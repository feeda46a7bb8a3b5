"""A real Gitea, with the users `owner` and `robot`."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.loopback import new_client
from tests.support.tools import free_port, serving, tool

NOBODY = 65534
PASSED_ON = ("Content-Type", "Link", "Location", "WWW-Authenticate", "X-Total-Count")
SETTINGS = """\
RUN_MODE = prod
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[git.config]
core.fsync = none
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = {page_size}
[log]
LEVEL = Warn
"""
# Less waiting and housekeeping, with the same answers.
QUICK_SETTINGS = """\
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[git.config]
receive.autogc = false
gc.auto = 0
maintenance.auto = false
"""
QUICK_VARIABLES = {"GOGC": "800", "GOMAXPROCS": "1"}
# For its own pushes, Gitea's hooks do nothing.
QUICK_HOOK = """\
#!/bin/sh
[ "$GITEA_INTERNAL_PUSH" = true ] || . hooks/{hook}.d/gitea
"""


class Gitea:
    api_prefix = "/api/v1"

    def __init__(self, url, tokens, home, is_quick):
        self.url = url
        self.tokens = tokens
        self.repositories = Path(home, "data/gitea-repositories")
        self.is_quick = is_quick
        self._client = new_client()

    def call(self, method, path, body=None):
        headers = {"Authorization": f"token {self.tokens['owner']}"}
        self._client.request(method, f"{self.url}/api/v1{path}", json=body, headers=headers).raise_for_status()

    def new_repository(self):
        name = uuid.uuid4().hex[:12]
        self.call("POST", "/user/repos", {"name": name, "default_branch": "main", "private": True})
        self.call("PUT", f"/repos/owner/{name}/collaborators/robot", {"permission": "write"})
        if self.is_quick:
            self._lighten_hooks(self.repositories / f"owner/{name}.git/hooks")
        return f"owner/{name}"

    def _lighten_hooks(self, folder):
        """Each hook starts Gitea's large program. `update` only refuses a push to refs/pull."""
        (folder / "update").unlink()
        for hook in ("pre-receive", "post-receive"):
            (folder / hook).write_text(QUICK_HOOK.format(hook=hook))

    def git_as_owner(self, copy, url, *arguments):
        """A git command of the owner's. One that only reads does so from Gitea's folder, with far less work."""
        command, *rest = arguments
        if command not in ("clone", "fetch", "ls-remote"):
            return copy.git(*arguments)
        folder = self.repositories / urlsplit(url).path.removeprefix("/")
        shortcut = f"url.{folder.as_uri()}.insteadOf={url}"
        # The folder may be another user's.
        trusting = f"--upload-pack=git -c safe.directory={folder} upload-pack"
        return copy.git("-c", shortcut, command, trusting, *rest)

    def refs_of(self, copy, url):
        """Every ref of a repository, to its commit."""
        lines = self.git_as_owner(copy, url, "ls-remote", "--refs", "origin").splitlines()
        return {ref: commit for commit, ref in map(str.split, lines)}

    def answer(self, request):
        headers = {name: value for name, value in request.headers.items() if name != "Transfer-Encoding"}
        answer = self._client.request(
            request.method, self.url + request.target, headers=headers, data=request.body, allow_redirects=False
        )
        kept = {name: answer.headers[name] for name in PASSED_ON if name in answer.headers}
        return answer.status_code, answer.content, kept


@contextmanager
def running_gitea(page_size=5, is_quick=True):
    """The benchmark's is not quick, so that Gitea's share of a time is what users would see."""
    program = tool("gitea")
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory(prefix="gitea-", ignore_cleanup_errors=True) as home:
        settings = SETTINGS.format(home=home, port=port, page_size=page_size)
        variables = {"PATH": os.defpath, "HOME": home, "USER": "gitea"}
        if is_quick:
            settings += QUICK_SETTINGS
            variables |= QUICK_VARIABLES
        Path(home, "app.ini").write_text(settings)
        options = {"cwd": home, "env": variables}
        if os.geteuid() == 0:
            # Gitea refuses root, and nobody else may be able to reach the checkout.
            program = shutil.copy(program, home)
            options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            for path in (home, f"{home}/app.ini"):
                os.chown(path, NOBODY, NOBODY)
        gitea = [program, "--config", f"{home}/app.ini"]

        def run(*args):
            return subprocess.run([*gitea, *args], check=True, capture_output=True, text=True, **options).stdout

        run("migrate")
        create = ("admin", "user", "create", "--random-password", "--must-change-password=false", "--access-token")
        tokens = {}
        for user in ("owner", "robot"):
            said = run(*create, "--access-token-scopes", "all", "--username", user, "--email", f"{user}@example.test")
            tokens[user] = next(line for line in said.splitlines() if "token" in line.lower()).split()[-1]
        with serving([*gitea, "web"], url, f"{home}/log.txt", **options):
            yield Gitea(url, tokens, home, is_quick)
