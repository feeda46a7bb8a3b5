"""Running a config's gates on a commit, each run in a fresh scratch repository."""

import os
import re
from functools import partial

from bot.config.project import Project
from bot.config.schema import Gate
from bot.diff.masking import Masker
from bot.gates.process import gate_environment, run_command
from bot.gates.verdict import GateResult, Run, judge
from bot.git.repository import GitError, Repository
from bot.git.scratch import scratch_checkout
from bot.plan.model import Plan
from bot.redact import is_secret_name, redact
from bot.render.sources import TEMPLATE_SUFFIXES
from bot.text import clipped

_LOG_LINES, _LOG_WIDTH, _LOG_CHARACTERS = 20, 200, 2000
_ALL_LOGS_CHARACTERS = 8000
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_CREDENTIAL_KEYS = r"^credential\.|\.extraheader$|^url\..*@.*\.(push)?insteadof$"


def _changed_anything(scratch: Repository, commit: str) -> bool:
    try:
        return scratch.commit_of("HEAD") != commit or bool(
            scratch.run("status", "--porcelain", "--untracked-files=all")
        )
    except GitError:
        return True


def run_once(gate: Gate, project: Project, repository: Repository, commit: str) -> Run:
    with scratch_checkout(repository, commit) as scratch:
        folder, environment = (scratch.path / project.config_in_repo).parent, gate_environment()
        if not folder.is_dir():
            return Run(127, False, "")
        if any(
            scratch.ask("config", scope, "--includes", "--get-regexp", _CREDENTIAL_KEYS)
            for scope in ("--global", "--system")
        ):
            environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        status, log = run_command(gate.run, folder, gate.timeout, environment)
        return Run(status, _changed_anything(scratch, commit), log)


def _masked_tail(log: str, plan: Plan) -> str:
    if not log.strip():
        return ""
    masker = Masker(plan.project.config.diff)
    # Actions hides a job's secrets in its own log, but not in what is posted.
    for name, value in os.environ.items():
        if is_secret_name(name):
            masker.hide(value)
    for path, content in plan.inputs.contents.items():
        if not path.endswith((*TEMPLATE_SUFFIXES, ".py")):
            masker.learn(path, content)
    for path, (_, output) in plan.files().items():
        masker.learn(path, output.content)
    lines = masker.text(redact(_COLOUR.sub("", log))).strip("\n").splitlines()[-_LOG_LINES:]
    lines = [clipped(masker.scrub(line), _LOG_WIDTH) for line in lines]
    while sum(map(len, lines)) > min(_LOG_CHARACTERS, _ALL_LOGS_CHARACTERS // len(plan.project.config.gates)):
        del lines[0]
    return "\n".join(lines)


def run_gates(
    plan: Plan, repository: Repository, commit: str, base: str | None, base_from: Repository | None = None
) -> dict[str, GateResult]:
    """`base_from` holds the base, where `repository` may not."""
    results = {}
    for name, gate in plan.project.config.gates.items():
        on = partial(run_once, gate, plan.project)
        on_base = partial(on, base_from or repository, base) if base else None
        verdict, log = judge(partial(on, repository, commit), on_base)
        is_excused = verdict == "passed" or (verdict == "inherited" and gate.allow_inherited)
        results[name] = GateResult(verdict, not is_excused, _masked_tail(log, plan))
    return results
