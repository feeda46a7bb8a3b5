"""`propose`: look, draft, decide, act. A run that loses a race starts again."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from bot.config.load import project_in, repository_root
from bot.config.project import Project
from bot.config.schema import Config
from bot.errors import BotError, RaceLost, ServiceError, UnresolvedError
from bot.forge.client import Forge
from bot.forge.connect import connect
from bot.git.remote import Remote
from bot.git.repository import repository_at
from bot.git.scratch import scratch_checkout
from bot.proposal.act import act
from bot.proposal.attention import Needs, keep_attention, needs_after
from bot.proposal.branch import History
from bot.proposal.decide import decide
from bot.proposal.draft import make_draft
from bot.proposal.observe import Observed
from bot.proposal.outcome import Outcome

_ATTEMPTS = 4


class Options(NamedTuple):
    base: str | None = None
    dry_run: bool = False
    retry: bool = False
    fresh: bool = False


@contextmanager
def _reporting_errors(forge: Forge, project: Project, options: Options) -> Iterator[None]:
    """Nobody watches a scheduled run, so a base that does not render goes to the issue."""
    try:
        yield
    except BotError as error:
        if not (options.dry_run or isinstance(error, ServiceError | UnresolvedError)):
            with suppress(ServiceError):
                keep_attention(forge, project, Needs(error=str(error)))
        raise


def _fetch_base(remote: Remote, name: str) -> str:
    if (base := remote.fetch(f"refs/heads/{name}")) is None:
        raise BotError(f"origin has no branch `{name}`", hint="Push it, or pass --base.")
    return base


def report_broken_config(config: Path, options: Options) -> None:
    """The checkout's config does not load. If the base's does not either, that goes to the issue."""
    checkout = Project(Config(), config, repository_root(config.parent))
    with suppress(BotError):
        forge, remote = connect(repository_at(checkout.root))
        base = _fetch_base(remote, options.base or forge.default_branch())
        with scratch_checkout(remote.repository, base) as scratch, _reporting_errors(forge, checkout, options):
            project_in(scratch.path, checkout)


def _attempt(checkout: Project, forge: Forge, remote: Remote, base_name: str, options: Options) -> Outcome:
    # The branch first: a newer run that pushes after this takes the lease, so an older base never wins.
    tip = remote.fetch(f"refs/heads/{checkout.branch}")
    base = _fetch_base(remote, base_name)
    history = History(remote.repository, base, remote.deepen)
    with scratch_checkout(remote.repository, base) as scratch:
        with _reporting_errors(forge, checkout, options):
            project = project_in(scratch.path, checkout)
        if project.branch != checkout.branch:
            tip = remote.fetch(f"refs/heads/{project.branch}")
        seen = Observed(project, forge, remote, history, base_name, tip)
        with _reporting_errors(forge, checkout, options):
            draft = make_draft(
                project, checkout, scratch, history, None if options.fresh else seen.live, seen.pins_from
            )
    status = decide(seen.facts(draft, options.retry))
    if options.dry_run:
        return Outcome(status, draft, draft.review, seen.open and seen.open[:2])
    outcome = act(status, seen, draft, options.retry)
    needs = needs_after(outcome.review, edited=status == "edited", has_changes=draft.proposal is not None)
    if (any(needs) or not draft.failures) and not keep_attention(forge, project, needs):
        return outcome._replace(warnings=[*outcome.warnings, "something needs attention, but issues are turned off"])
    return outcome


def propose(checkout: Project, options: Options) -> Outcome:
    forge, remote = connect(repository_at(checkout.root))
    base_name = options.base or forge.default_branch()
    for attempt in range(1, _ATTEMPTS):
        try:
            return _attempt(checkout, forge, remote, base_name, options)
        except RaceLost:
            time.sleep(random.uniform(0.1, 0.4) * attempt)
    return _attempt(checkout, forge, remote, base_name, options)
