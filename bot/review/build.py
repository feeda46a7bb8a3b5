"""A plan to its review."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from bot.config.templates import TemplateTarget
from bot.diff.files import Comparison
from bot.diff.rows import Row, group
from bot.images.pins import Pin
from bot.ledger.report import LedgerReport
from bot.packs import PackReview, load_pack
from bot.paths import RepoPath
from bot.plan.compare import with_filters_marked
from bot.plan.model import Change, Plan, count_files
from bot.plan.rendering import Rendering
from bot.review.model import Review
from bot.text import Code, Line, counted, listed, short_digests, tally

_MOST_REMOVALS = 10


def _summary(changes: Sequence[Change], comparison: Comparison, has_lock_change: bool) -> str:
    if not changes:
        return "Only the lock changes." if has_lock_change else "No changes."
    verbs = {
        id(finding.resource): finding.what if finding.what in ("added", "removed") else "changed"
        for finding in comparison.findings
        if finding.resource.label
    }
    counts = Counter(verbs.values())
    resources = tally(((counts[verb], verb) for verb in ("added", "changed", "removed")), "resource")
    return f"{resources} ({count_files(list(changes))})." if resources else f"{count_files(list(changes))}."


def image_moves(old: Mapping[str, Pin], new: Mapping[str, Pin]) -> Iterator[Line]:
    for name, pin in new.items():
        if name not in old:
            yield ["Image ", Code(name), " is pinned to ", Code(short_digests(pin.pin))]
        elif old[name].pin != pin.pin:
            is_same = old[name].reference.repository == (repository := pin.reference.repository)
            sides = (side.pin[len(repository) + 1 :] if is_same else side.pin for side in (old[name], pin))
            before, after = (Code(short_digests(side)) for side in sides)
            yield [
                "Image ",
                Code(name),
                *([" (", Code(repository), ")"] if is_same else []),
                ": ",
                before,
                " → ",
                after,
            ]


def skip_lines(old: Mapping[str, Pin], new: Mapping[str, Pin]) -> list[Line]:
    """How to refuse each new digest for good."""
    moved = {name: pin for name, pin in new.items() if pin.track and name in old and old[name].pin != pin.pin}
    skips = {name: Code(f'skip: ["{pin.reference.digest}"]') for name, pin in moved.items()}
    hold = Code("hold: true")
    return [["To keep ", Code(name), " as it was, add ", skip, " or ", hold] for name, skip in skips.items()]


def _warnings(
    plan: Rendering, changes: Sequence[Change], rows: Sequence[Row], failures: Mapping[str, str]
) -> Iterator[Line]:
    removed: dict[str, list[str]] = {}
    for resource in (resource for row in rows if row.is_removal for resource in row.resources):
        removed.setdefault(resource.file, []).append(resource.label)
    for file, labels in list(removed.items())[:_MOST_REMOVALS]:
        named = listed(list(filter(None, labels)))
        yield ["Removed: ", *named, " in " if named else "", Code(file)]
    if rest := list(removed.values())[_MOST_REMOVALS:]:
        yield [f"Removed: {sum(map(len, rest)):,} more, in {counted(len(rest), 'file')}"]
    phrases = {"edited": "Hand edits are lost in ", "unlisted": "Hand-written, and now replaced: "}
    for foreign, phrase in phrases.items():
        if paths := [change.path for change in changes if change.foreign == foreign]:
            yield [phrase, *listed(paths, 10)]
    for name, reason in failures.items():
        yield ["Image ", Code(name), f" keeps its pin, because its look-up failed: {reason}"]
    if plan.pending:
        yield ["Pending until the bot looks it up: ", *listed(plan.pending)]


def _pack_reviews(plan: Rendering, changes: Sequence[Change]) -> Iterator[tuple[str, PackReview]]:
    for name, target in plan.project.config.targets.items():
        if isinstance(target, TemplateTarget) or not any(change.target == name for change in changes):
            continue
        after: dict[RepoPath, bytes | None] = {path: output.content for path, output in plan.outputs[name].items()}
        before = after | {change.path: change.old for change in changes if change.target == name}
        folder = plan.inputs.path_of(target.output)
        sides = [
            {posixpath.relpath(path, folder): text for path, text in side.items() if text} for side in (before, after)
        ]
        yield name, load_pack(target.pack).review(name, *sides)


def _note(name: str, review: PackReview) -> Line:
    before, after = review.note_before, review.note_after
    was = f" Before: {before}" if before and before != after else ""
    return [Code(name), f": {after}{was}"]


def _most_telling_first(changes: Sequence[Change], rows: Sequence[Row]) -> list[Change]:
    """A file with a change of its own comes before the files that all change alike."""
    rarity: dict[str, int] = {}
    for row in rows:
        for resource in row.resources:
            rarity[resource.file] = min(len(row.resources), rarity.get(resource.file, len(row.resources)))
    return sorted(changes, key=lambda change: (change.new is None, rarity.get(change.path, 0), change.path))


def build_review(
    rendering: Rendering,
    plan: Plan,
    *,
    warnings: Sequence[Line] = (),
    causes: Sequence[Line] = (),
    failures: Mapping[str, str] | None = None,
    ledgers: Sequence[LedgerReport] = (),
) -> Review:
    changes = [change for change in with_filters_marked(plan) if change.kind != "lock"]
    outputs = {
        name: {str(path): file.content for path, file in files.items()} for name, files in rendering.outputs.items()
    }
    comparison = Comparison(changes, outputs, rendering.project.config.diff)
    rows = group(comparison.findings, comparison.masker.scrub)
    packs = dict(_pack_reviews(rendering, changes))
    pins = [
        {" in ".join(filter(None, slot)): pin for slot, pin in lock.pins.items()}
        for lock in (rendering.old_lock, rendering.lock)
    ]
    return Review(
        summary=_summary(changes, comparison, bool(plan.changes)),
        notes=[_note(name, review) for name, review in packs.items()],
        why=[*image_moves(*pins), *causes, *skip_lines(*pins)],
        warnings=[*warnings, *_warnings(rendering, changes, rows, failures or {})],
        findings=[finding for review in packs.values() for finding in review.findings],
        chain=next((review.chain for review in packs.values() if review.chain), []),
        rows=rows,
        ignored=comparison.ignored,
        all_ledgers=list(ledgers),
        files=_most_telling_first([change for change in changes if change.path not in comparison.quiet], rows),
        masker=comparison.masker,
    )
