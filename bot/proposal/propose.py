"""The two ways to run `propose`: against a forge, and with `--local`."""

from contextlib import suppress
from pathlib import Path

from bot.errors import BotError, RaceLost, ServiceError
from bot.forge.client import Forge
from bot.forge.connect import connect
from bot.git.remote import OwnRefs
from bot.git.repository import repository_at
from bot.ledger.report import ledger_reports
from bot.paths import RepoPath
from bot.proposal import concerns
from bot.proposal.attention import GATES_PART, OUTSIDE_PART, RUN_PART, Attention
from bot.proposal.concerns import Concern
from bot.proposal.inherited import failing_on_base, inherited_concerns
from bot.proposal.outcome import RunOutcome
from bot.proposal.round import Options, Round
from bot.proposal.run import Run


def _awaiting_ledgers(played: Round) -> list[Concern]:
    """The issue follows the base. Evidence that only a pull request holds is shown where the base has none waiting."""
    awaiting = {report.name: report for report in played.ledgers if report.state == "awaiting"}
    with suppress(BotError):
        on_base = ledger_reports(played.observer.project)
        awaiting |= {report.name: report for report in on_base if report.state == "awaiting"}
    return [Concern((), ledger=report) for report in awaiting.values()]


def _keep_attention(forge: Forge, played: Round, outcome: RunOutcome) -> None:
    observer = played.observer
    issues, _ = observer.own_posts
    attention = Attention(forge, observer.project.config_path, issues)
    parts: dict[str, list[Concern]] = {}
    if played.options.environment is None:
        parts = {name: [] for name in attention.parts}
    parts[RUN_PART] = [*map(concerns.of_error, outcome.errors)]
    for lane in played.outcomes:
        scope = lane.description.draft.lane.scope
        parts.setdefault(scope or OUTSIDE_PART, []).extend(concerns.of_lane(lane))
    if played.options.environment is None:
        parts[OUTSIDE_PART] += _awaiting_ledgers(played)
    failing = failing_on_base(observer.project, observer.base, attention.inherited, outcome.lanes)
    parts[GATES_PART] = inherited_concerns(failing)
    attention.set_parts(parts)
    attention.note_inherited(failing)
    if not attention.save():
        outcome.warnings.append("something needs attention, but issues are turned off")


def _report_failure(forge: Forge, config_path: RepoPath, errors: list[BotError]) -> None:
    """Nobody watches a scheduled run, so what stops it goes to the issue."""
    with suppress(ServiceError):
        issues, _ = forge.own_open_posts()
        attention = Attention(forge, config_path, issues)
        attention.set_parts({RUN_PART: [*map(concerns.of_error, errors)]})
        attention.save()


def propose(root: Path, config_path: RepoPath, options: Options) -> RunOutcome:
    checkout = repository_at(root)
    forge, origin, api_failure = connect(checkout)
    if api_failure:
        # Git alone is enough to save what the build brought, for the next run to propose.
        with suppress(BotError):
            if base_name := options.base or origin.default_branch():
                Run(checkout, config_path, origin, forge, base_name, options).save_build()
        raise api_failure
    run = Run(checkout, config_path, origin, forge, options.base or forge.default_branch, options)
    run.save_build()
    try:
        outcome = run.play()
    except BotError as error:
        if not options.dry_run:
            _report_failure(forge, config_path, [*run.errors, error])
        raise
    if run.last_round and not options.dry_run:
        try:
            _keep_attention(forge, run.last_round, outcome)
        except RaceLost:
            # It is unclear whether the write took effect, and looking again settles that.
            _keep_attention(forge, run.last_round, outcome)
    return outcome


def propose_locally(root: Path, config_path: RepoPath, options: Options) -> RunOutcome:
    checkout = repository_at(root)
    checkout.head()
    run = Run(checkout, config_path, OwnRefs(checkout), None, options.base or "HEAD", options)
    run.save_build()
    return run.play()
