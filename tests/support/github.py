"""A strict stand-in for GitHub, over a real bare repository. `robot` has the rights of a workflow's GITHUB_TOKEN."""

import base64
import itertools
import os
import re
import secrets
import subprocess
import threading
from urllib.parse import urlsplit

from tests.support.openapi import violations
from tests.support.sandbox import Sandbox

NAME = "owner/fleet"
LOGINS = {"owner": "owner", "robot": "github-actions[bot]"}
REFUSE_WORKFLOWS = """\
#!/bin/sh
while read -r old new ref; do
  paths=$(git log --format= --name-only "$new" --not --all 2>&1)
  if [ "$REMOTE_USER" = robot ] && echo "$paths" | grep -q '^.github/workflows/'; then
    echo 'refusing to allow a GitHub App to create or update workflow without `workflows` permission'; exit 1
  fi
done
"""


class Refusal(Exception):
    pass


class GitHub:
    api_prefix = "/api/v3"

    def __init__(self, folder):
        self.bare = Sandbox(folder / f"{NAME}.git")
        self.bare.git("init", "--quiet", "--bare", "--initial-branch=main")
        self.bare.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.bare.write({"hooks/pre-receive": REFUSE_WORKFLOWS})
        (self.bare.path / "hooks/pre-receive").chmod(0o755)
        self.folder, self.tokens = folder, {user: f"ghs_{secrets.token_hex(16)}" for user in LOGINS}
        self.items, self.comments, self.statuses, self.violations = {}, {}, [], []
        self.ids, self.turn = itertools.count(1000), threading.Lock()
        self.may_open_pull_requests = True

    def new_repository(self):
        return NAME

    def answer(self, request):
        (header, *extra) = request.headers.get_all("Authorization") or [""]
        scheme, _, secret = header.partition(" ")
        secret = base64.b64decode(secret).decode().partition(":")[2] if scheme.lower() == "basic" else secret
        user = next((user for user, token in self.tokens.items() if token == secret), None)
        if extra or not user:
            return 400 if extra else 401, {"message": "Bad credentials"}, {"WWW-Authenticate": "Basic"}
        with self.turn:
            try:
                return self.api(request, user) if request.path.startswith("/api/") else self.git(request, user)
            except Refusal as refusal:
                return refusal.args[0], {"message": refusal.args[1]}

    def git(self, request, user):
        variables = {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": urlsplit(request.target).query,
            "CONTENT_TYPE": request.headers["Content-Type"] or "",
            "REMOTE_USER": user,
            "HTTP_GIT_PROTOCOL": request.headers["Git-Protocol"] or "",
            "HTTP_CONTENT_ENCODING": request.headers["Content-Encoding"] or "",
        }
        done = subprocess.run(
            ["git", "http-backend"], input=request.body, env=os.environ | variables, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        if request.path.endswith("git-receive-pack"):
            self.follow_branches()
        return int(headers.pop("Status", "200")[:3]), body, headers

    def tip(self, branch):
        return self.bare.run("git", "rev-parse", "--quiet", "--verify", f"refs/heads/{branch}").stdout.strip()

    def follow_branches(self):
        for pull in self.items.values():
            if pull["state"] == "open" and "head" in pull and pull["head"]["repo"]["id"] == 1:
                if tip := self.tip(pull["head"]["ref"]):
                    self.bare.git("update-ref", f"refs/pull/{pull['number']}/head", tip)
                else:
                    pull["state"] = "closed"

    def api(self, request, user):
        path, body = request.path.removeprefix(self.api_prefix), request.json
        if path == "/api/graphql":
            return 200, {"data": {"viewer": {"login": LOGINS[user]}}}
        self.violations += [
            f"{request.method} {path}: {v}" for v in violations(request.method, path, request.query, body)
        ]
        if path == "/user":
            return (
                (403, {"message": "Resource not accessible by integration"})
                if user == "robot"
                else (200, {"login": user})
            )
        if len((body or {}).get("body", "")) > 65_536:
            raise Refusal(422, "body is too long (maximum is 65536 characters)")
        route = path.removeprefix(f"/repos/{NAME}")
        keys = re.findall(r"/([0-9a-f]{40}|\d+)(?=/|$)", route)
        name = "_".join([request.method.lower(), *re.sub(r"/([0-9a-f]{40}|\d+)(?=/|$)", "/n", route).split("/")[1:]])
        if not hasattr(self, name):
            raise Refusal(404, "Not Found")
        result = getattr(self, name)(*keys, **request.query, **(body or {}), user={"login": LOGINS[user]})
        if not isinstance(result, list) or request.method != "GET":
            return 200, result
        size, page = int(request.query.get("per_page", 30)), int(request.query.get("page", 1))
        link = {"Link": f'<{request.path}?page={page + 1}>; rel="next"'} if len(result) > size * page else {}
        return 200, result[size * (page - 1) : size * page], link

    def get(self, **_):
        return {"id": 1, "default_branch": "main"}

    def listing(self, state="open", **_):
        return [item for item in reversed(self.items.values()) if state in ("all", item["state"])]

    def get_issues(self, creator=None, **query):
        return [item for item in self.listing(**query) if creator in (None, item["user"]["login"])]

    def get_pulls(self, head="", **query):
        return [p for p in self.listing(**query) if "head" in p and (":" not in head or p["head"]["label"] == head)]

    def post_issues(self, title, user, body=None, **_):
        number = len(self.items) + 1
        self.items[number] = {
            "number": number,
            "title": title,
            "body": body,
            "user": user,
            "state": "open",
            "labels": [],
        }
        return self.items[number]

    def post_pulls(self, head, base, user, draft=False, **fields):
        fork, _, branch = head.rpartition(":")
        if user["login"] != "owner" and not self.may_open_pull_requests:
            raise Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.")
        if not fork and self.get_pulls(f"owner:{branch}"):
            raise Refusal(422, f"A pull request already exists for owner:{branch}.")
        if not fork and self.tip(branch) in ("", self.tip(base)):
            raise Refusal(422, f"No commits between {base} and {branch}")
        pull = self.post_issues(user=user, **fields)
        pull |= {"html_url": f"https://github.example.test/{NAME}/pull/{pull['number']}", "merged_at": None}
        pull |= {"head": {"ref": branch, "label": f"{fork or 'owner'}:{branch}", "repo": {"id": 2 if fork else 1}}}
        pull |= {"base": {"ref": base, "repo": {"id": 1}}, "draft": draft, "requested_reviewers": []}
        pull["pull_request"] = {"url": pull["html_url"]}
        self.follow_branches()
        return pull

    def get_pulls_n(self, number, **_):
        return self.items[int(number)]

    def patch_pulls_n(self, number, user, **fields):
        self.items[int(number)] |= fields
        return self.items[int(number)]

    patch_issues_n = patch_pulls_n

    def put_pulls_n_merge(self, number, merge_method, **_):
        pull = self.items[int(number)]
        base, head = self.tip(pull["base"]["ref"]), self.tip(pull["head"]["ref"])
        if (merged := self.bare.run("git", "merge-tree", "--write-tree", base, head)).returncode:
            raise Refusal(405, "Pull Request has merge conflicts")
        parents = ("-p", base, "-p", head) if merge_method == "merge" else ("-p", base)
        commit = self.bare.git("commit-tree", *parents, "-m", pull["title"], merged.stdout.strip())
        self.bare.git("update-ref", f"refs/heads/{pull['base']['ref']}", commit)
        pull |= {"state": "closed", "merged_at": "2026-01-01T00:00:00Z"}
        return {"merged": True}

    def post_pulls_n_requested_reviewers(self, number, user, reviewers=(), team_reviewers=()):
        if set(reviewers) - {"owner"}:
            raise Refusal(422, "Reviews may only be requested from collaborators.")
        self.items[int(number)]["requested_reviewers"] = [{"login": name} for name in reviewers]
        return self.items[int(number)]

    def post_issues_n_labels(self, number, labels, **_):
        present = self.items[int(number)]["labels"]
        present += [{"name": name} for name in labels if {"name": name} not in present]
        return present

    def get_issues_n_comments(self, number, **_):
        return [comment for comment in self.comments.values() if comment["on"] == number]

    def post_issues_n_comments(self, number, body, user):
        comment = {"id": next(self.ids), "on": number, "body": body, "user": user}
        return self.comments.setdefault(comment["id"], comment)

    def patch_issues_comments_n(self, key, body, **_):
        self.comments[int(key)]["body"] = body
        return self.comments[int(key)]

    def delete_issues_comments_n(self, key, **_):
        return self.comments.pop(int(key), {})

    def get_commits_n_statuses(self, commit, **_):
        return [status for status in reversed(self.statuses) if status["sha"] == commit]

    def post_statuses_n(self, commit, **fields):
        if len(fields["description"]) > 140:
            raise Refusal(422, "description is too long (maximum is 140 characters)")
        self.statuses.append({"id": next(self.ids), "sha": commit, **fields})
        return self.statuses[-1]
