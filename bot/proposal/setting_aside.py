"""Drafting without a build whose files do not render, so that one bad build holds up nothing else.

The build stays in the inbox, and is proposed once it does render.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from bot import log
from bot.errors import BotError
from bot.paths import RepoPath
from bot.proposal.backlog import Backlog
from bot.proposal.draft import Draft
from bot.proposal.drafting import Drafter, Groundwork
from bot.proposal.inbox import Build
from bot.proposal.lanes import Lane

_MOST_ATTEMPTS = 12


class SetAside(NamedTuple):
    builds: list[Build]
    # What happens with them.
    error: BotError


class Drafted(NamedTuple):
    drafts: list[Draft]
    set_aside: list[SetAside]


def _errors(drafts: list[Draft]) -> list[BotError]:
    return [draft.error for draft in drafts if draft.error]


def _files_spoken_for(left_out: list[Build], drafts: list[Draft]) -> set[RepoPath]:
    set_aside = {file.path for build in left_out for file in build.files}
    carried = {path for draft in drafts if draft.evaluated for path in draft.evaluated.carried}
    return set_aside | carried


def _suspects(backlog_without: Callable[[list[Build]], Backlog]) -> Iterator[list[Build]]:
    """Sets of builds to leave out: each one alone, and then all of them with each of those before them."""
    left_out: list[Build] = []
    while newest := backlog_without(left_out).builds:
        for build in newest:
            yield [*left_out, build]
        left_out += newest
        if len(newest) > 1:
            yield list(left_out)


def draft_lanes(
    groundwork: Groundwork, lanes: list[Lane], backlog: Backlog, backlog_without: Callable[[list[Build]], Backlog]
) -> Drafted:
    """The drafts are in the order of `lanes`."""
    drafter = Drafter(groundwork, backlog)
    by_lane: dict[Lane, Draft] = {}
    set_aside = []
    scopes = dict.fromkeys(lane.scope for lane in lanes)
    for scope in sorted(scopes, key=lambda scope: scope is None):
        of_scope = [lane for lane in lanes if lane.scope == scope]
        drafts = drafter.draft_scope(of_scope)
        errors = _errors(drafts)
        if errors and backlog.files:
            for suspects in islice(_suspects(backlog_without), _MOST_ATTEMPTS):
                others = Drafter(groundwork, backlog_without(suspects)).draft_scope(of_scope)
                if not _errors(others):
                    log.debug(f"set aside the builds of {', '.join(build.commit[:8] for build in suspects)}")
                    set_aside.append(SetAside(suspects, errors[0]))
                    drafter.count_as_taken(_files_spoken_for(suspects, others))
                    drafts = others
                    break
        by_lane |= {draft.lane: draft for draft in drafts}
    return Drafted([by_lane[lane] for lane in lanes], set_aside)
