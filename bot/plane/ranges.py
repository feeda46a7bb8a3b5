"""The lines that each case's fix touched: from the lock, a clone, or a fetch of its two pins."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, to_builtins

from bot.data.shapes import ShapeError, convert
from bot.errors import BotError, ServiceError
from bot.packs import Job
from bot.plane.measurement import Case
from bot.plane.names import repository_key
from bot.progress import progress
from bot.yaml.dump import plain

if TYPE_CHECKING:
    from bot.git.hunks import Side

Ranges = dict[str, list[tuple[int, int]]]
_AT_ONCE = 8


class Fix(Struct, frozen=True):
    old: Ranges
    new: Ranges


def record_key(case: Case) -> str:
    return f"fix {repository_key(case.repo)} {case.vulnerable}..{case.fixed}"


def _ranges(sides: Iterable["Side"]) -> Ranges:
    """A file that is absent on this side adds [0, 0] to the file before it. Recorded scores depend on that."""
    ranges: Ranges = {}
    path = None
    for side in sides:
        if path := side.path or path:
            ranges.setdefault(path, []).append((side.first, side.first + max(side.lines, 1) - 1))
    return ranges


def _from_clone(case: Case, clone: Path) -> Fix:
    from bot.git.hunks import hunks

    found = list(hunks(clone, case.vulnerable, case.fixed))
    return Fix(_ranges(old for old, _ in found), _ranges(new for _, new in found))


def _find(case: Case, repos: str, job: Job) -> Fix | None:
    from bot.git.hunks import fetched_commits
    from bot.git.repository import GitError

    clone, problem = job.cache_folder / repos / case.id, "has no clone"
    if clone.is_dir():
        try:
            return _from_clone(case, clone)
        except GitError:
            problem = "has a clone that lacks its pins"
    if job.fetch:
        try:
            with fetched_commits(case.repo, case.vulnerable, case.fixed) as fetched:
                return _from_clone(case, fetched)
        except GitError as error:
            raise ServiceError(f"case {case.id}: its pins could not be fetched: {error.cause}") from None
    if job.allow_pending:
        return None
    hint = "Clone it there, or let `manifest-bot render --update` fetch its two pins."
    raise BotError(f"case {case.id} {problem}", f"{repos}/{case.id}", hint=hint)


def find_fixes(cases: Sequence[Case], repos: str, job: Job) -> dict[str, Fix]:
    """By `record_key`. A fix that is pending is left out."""
    job.inputs.path_of(repos)
    wanted = {record_key(case): case for case in cases}
    try:
        fixes = {key: convert(job.records[key], Fix) for key in wanted if key in job.records}
    except ShapeError as error:
        raise BotError(f"a fix in the lock is damaged: {error}", hint="Delete its line from the lock.") from None
    if missing := [key for key in wanted if key not in fixes]:
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            searches = {key: pool.submit(_find, wanted[key], repos, job) for key in missing}
            fixes |= {key: fix for key in progress(missing, "Reading fixes") if (fix := searches[key].result())}
        finally:
            pool.shutdown(cancel_futures=True)
    return fixes


def as_records(fixes: dict[str, Fix]) -> dict[str, object]:
    return dict(plain(to_builtins(fixes)))
