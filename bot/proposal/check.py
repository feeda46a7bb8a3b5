"""`check --gates`: the gates on what the working tree renders to."""

from bot.forge.settings import pull_request_event
from bot.gates.rendered import rendered_commit
from bot.gates.run import run_gates
from bot.gates.verdict import GateResult
from bot.git.repository import Repository, repository_at
from bot.plan.model import Plan


def _base(repository: Repository) -> str | None:
    """On a pull request HEAD already holds the change, so only the pull request's base can excuse a failure."""
    if (event := pull_request_event()) is None:
        return repository.head()
    parents = repository.read_commit(repository.head()).parents
    is_trial_merge = parents[1:] == [event["head"].get("sha")]
    return repository.commit_of(parents[0] if is_trial_merge else event["base"].get("sha", ""))


def gates_on_render(plan: Plan) -> dict[str, GateResult]:
    repository = repository_at(plan.project.root)
    with rendered_commit(plan) as (scratch, commit):
        return run_gates(plan, scratch, commit, _base(repository), base_from=repository)
