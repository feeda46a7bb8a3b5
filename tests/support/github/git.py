"""Git over HTTP, through git's own backend, with GitHub's refusals."""

import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.github.pulls import Pulls
from tests.support.github.state import NAME, Refusal

SETTINGS = {"uploadpack.allowAnySHA1InWant": "true", "uploadpack.allowFilter": "true", "receive.hideRefs": "refs/pull/"}
FLUSH = b"0000"
REPORT_BAND = b"\x01"


def packets(stream):
    """The payloads of git's length-prefixed lines, up to the first flush."""
    while stream and not stream.startswith(FLUSH):
        length = int(stream[:4], 16)
        yield stream[4:length]
        stream = stream[length:]


def framed(payloads):
    return b"".join(b"%04x%s" % (len(payload) + 4, payload) for payload in payloads) + FLUSH


def with_reasons(answer, reasons):
    """The answer to a push, with GitHub's reason for each refused ref where git says "hook declined"."""
    messages = [packet for packet in packets(answer) if not packet.startswith(REPORT_BAND)]
    report = b"".join(packet[1:] for packet in packets(answer) if packet.startswith(REPORT_BAND))
    lines = list(packets(report))
    for reason in reasons:
        ref = reason.split()[0]
        lines[lines.index(b"ng %s hook declined\n" % ref)] = b"ng %s\n" % reason
    return framed([*messages, REPORT_BAND + framed(lines)])


class Git(Pulls):
    def __init__(self, folder):
        super().__init__(folder)
        self.bare.git("init", "--quiet", "--bare", "--initial-branch=main")
        for key, value in SETTINGS.items():
            self.bare.git("config", key, value)
        shutil.copy(Path(__file__).with_name("update-hook.sh"), self.bare.path / "hooks/update")
        # A test may write a refusal of its own into this one.
        self.bare.write({"hooks/pre-receive": "#!/bin/sh"})
        (self.bare.path / "hooks/pre-receive").chmod(0o755)

    def push_rules(self):
        lines = [f"queued {self.item(number)['head']['ref']}" for number in self.queue]
        for glob, rules in self.rulesets.items():
            lines += [f"{rule} {glob}" for rule in rules]
        return "\n".join(lines)

    def git(self, request, user):
        _, owner, name, route = request.path.split("/", 3)
        # Git is served under a former name too, with no redirect.
        if f"{owner}/{name.removesuffix('.git')}" not in (self.name, *self.former_names):
            raise Refusal(404, "Repository not found.")
        reasons = self.folder / "reasons"
        variables = {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": f"/{NAME}.git/{route}",
            "QUERY_STRING": urlsplit(request.target).query,
            "CONTENT_TYPE": request.headers["Content-Type"] or "",
            "REMOTE_USER": user,
            "HTTP_GIT_PROTOCOL": request.headers["Git-Protocol"] or "",
            "HTTP_CONTENT_ENCODING": request.headers["Content-Encoding"] or "",
            "REPOSITORY": self.name,
            "RULES": self.push_rules(),
            "REASONS": str(reasons),
        }
        done = subprocess.run(
            ["git", "http-backend"], input=request.body, env=os.environ | variables, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        if route == "git-receive-pack":
            self.follow_branches()
        if reasons.exists():
            body = with_reasons(body, reasons.read_bytes().splitlines())
            reasons.unlink()
        return int(headers.pop("Status", "200")[:3]), body, headers
