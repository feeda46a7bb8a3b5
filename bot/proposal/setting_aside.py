"""Drafting without a build whose files do not render, so that one bad build holds up nothing else.

The build stays in the inbox, and is proposed once it does render.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple, TypeVar

from bot import log
from bot.errors import BotError
from bot.paths import RepoPath
from bot.proposal.backlog import Backlog
from bot.proposal.draft import Draft
from bot.proposal.drafting import Drafter, Groundwork
from bot.proposal.inbox import Build
from bot.proposal.lanes import Lane

T = TypeVar("T")
_MOST_ATTEMPTS = 12
# Among more files or builds than this, trying each in turn might use up the attempts before it gets to the bad one.
_FEW = 5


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


def _to_blame(items: list[T], renders_with: Callable[[list[T]], bool]) -> list[T]:
    """The few items without which the rest render, found by halving. All of them, where there are no such few."""
    if len(items) <= _FEW or not renders_with([]):
        return items
    kept = list(items)
    blamed = []
    for _ in range(_FEW):
        fewest_that_fail = bisect_left(range(len(kept)), True, lo=1, key=lambda count: not renders_with(kept[:count]))
        blamed.append(kept.pop(fewest_that_fail - 1))
        if renders_with(kept):
            return blamed
    return items


def _suspects(builds_without: Callable[[list[Build]], list[Build]]) -> Iterator[list[Build]]:
    """Sets of builds to leave out: each one alone, and then all of them with each of those before them."""
    left_out: list[Build] = []
    while newest := builds_without(left_out):
        for build in newest:
            yield [*left_out, build]
        left_out += newest
        if len(newest) > 1:
            yield list(left_out)


def _without_bad_builds(
    groundwork: Groundwork, failed: list[Draft], backlog: Backlog, backlog_without: Callable[[list[Build]], Backlog]
) -> tuple[list[Build], list[Draft]] | None:
    """The builds to set aside, and one scope's drafts without them. `failed` are its drafts with them."""
    lanes = [draft.lane for draft in failed]
    # An attempt is first made on the lanes that failed, which need only the data lane beside them.
    failing_lanes = [draft.lane for draft in failed if draft.error or draft.lane.name is None]

    def renders(attempt: Backlog) -> bool:
        return not _errors(Drafter(groundwork, attempt).draft_scope(failing_lanes))

    def renders_with_only(paths: list[RepoPath]) -> bool:
        return renders(backlog._replace(files={path: backlog.files[path] for path in paths}))

    innocent = backlog.files.keys() - _to_blame(list(backlog.files), renders_with_only)

    def builds_without(left_out: list[Build]) -> list[Build]:
        builds = [one for one in backlog_without(left_out).builds if not {file.path for file in one.files} <= innocent]

        def renders_with(kept: list[Build]) -> bool:
            return renders(backlog_without([*left_out, *(build for build in builds if build not in kept)]))

        # Many builds may have brought the blamed file, each with its own key of a map.
        return _to_blame(builds, renders_with)

    for suspects in islice(_suspects(builds_without), _MOST_ATTEMPTS):
        attempt = backlog_without(suspects)
        if failing_lanes == lanes or renders(attempt):
            drafts = Drafter(groundwork, attempt).draft_scope(lanes)
            if not _errors(drafts):
                return suspects, drafts
    return None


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
        if errors and backlog.files and (found := _without_bad_builds(groundwork, drafts, backlog, backlog_without)):
            bad_builds, drafts = found
            log.debug(f"set aside the builds of {', '.join(build.commit[:8] for build in bad_builds)}")
            set_aside.append(SetAside(bad_builds, errors[0]))
            drafter.count_as_taken(_files_spoken_for(bad_builds, drafts))
        by_lane |= {draft.lane: draft for draft in drafts}
    return Drafted([by_lane[lane] for lane in lanes], set_aside)
