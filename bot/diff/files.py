"""Changed files to findings: one for each field, resource or file that differs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from bot.config.diff import DiffOptions
from bot.diff.compare import Difference, compare
from bot.diff.documents import as_text, is_structured, parse_file
from bot.diff.masking import Masked, Masker
from bot.diff.resources import NAMELESS, Pair, Resource, identity_of, pair_across_files, pair_within_file
from bot.plan.model import Change
from bot.progress import progress
from bot.yaml.paths import Patterns
from bot.yaml.split import split_documents


class Finding(Struct, frozen=True, gc=False):
    resource: Resource
    # A difference in its content, or a phrase for what happened to the whole of it.
    what: Difference | str


class Comparison:
    """`outputs` holds every file of each target as it will be, to tell a move from a namesake."""

    def __init__(
        self, changes: Sequence[Change], outputs: Mapping[str, Mapping[str, bytes]], options: DiffOptions
    ) -> None:
        self.masker = Masker(options)
        self.findings: list[Finding] = []
        self.ignored = 0
        self._ignore = Patterns(options.ignore)
        self._with_ignored: set[str] = set()
        pairs: dict[str | None, list[Pair]] = defaultdict(list)
        for change in progress(changes, "Comparing"):
            pairs[change.target] += self._pairs(change)
        if any(change.kind == "carried" for change in changes):
            # A carried file may be the data behind a Secret that did not change.
            for path, content in (file for files in outputs.values() for file in files.items()):
                self.masker.learn(path, content)
        touched = set()
        for target, matched in pairs.items():
            for old, new in pair_across_files(matched, outputs.get(target or "", {})):
                if self._compare(old, new):
                    touched |= {side.file for side in (old, new) if side}
        touched |= {finding.resource.file for finding in self.findings}
        # Files in which only ignored paths changed. The review shows no lines of these.
        self.quiet = self._with_ignored - touched
        for change in changes:
            if change.mode_changes:
                self._add_file(change, "made executable" if change.executable else "no longer executable")
            elif change.path not in touched and change.path not in self.quiet:
                self._add_file(change, _file_phrase(change, "comments, order or layout only"))

    def _add_file(self, change: Change, what: Difference | str) -> None:
        self.findings.append(Finding(Resource(change.path, NAMELESS), what))

    def _resources(self, path: str, piece: str) -> list[Resource] | None:
        documents: Any = parse_file(path, piece)
        if documents and self.masker.concerns(piece):
            documents = map(self.masker.document, documents)
        return documents if documents is None else [Resource(path, identity_of(doc), doc) for doc in documents]

    def _pairs(self, change: Change) -> list[Pair]:
        old, new = as_text(change.old), as_text(change.new)
        if change.old == change.new:
            return []
        if old is None or new is None:
            self._add_file(change, _file_phrase(change, "binary content changed"))
            return []
        if not (is_structured(change.path, old) or is_structured(change.path, new)):
            self._compare_as_text(change, old, new)
            return []
        sides = split_documents(old), split_documents(new)
        if len(sides[0]) == len(sides[1]):
            # A piece that stayed in its place is read only for the secrets that it may hold.
            differing = [(a, b) for a, b in zip(*sides, strict=True) if a != b or self.masker.concerns(a)]
            sides = [a for a, _ in differing], [b for _, b in differing]
        parsed = [[self._resources(change.path, piece) for piece in side] for side in sides]
        if any(resources is None for side in parsed for resources in side):
            self._add_file(change, _file_phrase(change, "changed, and one side does not parse"))
            return []
        before, after = ([resource for resources in side for resource in resources or ()] for side in parsed)
        return list(pair_within_file(before, after))

    def _compare_as_text(self, change: Change, old: str, new: str) -> None:
        sides = Masked(f"{old}\n", self.masker.text(f"{old}\n")), Masked(f"{new}\n", self.masker.text(f"{new}\n"))
        if change.old is None or change.new is None or old == new:
            self._add_file(change, _file_phrase(change, "line ends or encoding only"))
            return
        for difference in compare(*sides):
            self._add_file(change, difference)

    def _compare(self, old: Resource | None, new: Resource | None) -> bool:
        """Whether there is anything to report."""
        before = len(self.findings)
        if old and new:
            if old.file != new.file:
                self.findings.append(Finding(new, "moved from another file"))
            for difference in compare(old.content, new.content):
                if self._is_ignored(difference):
                    self.ignored += 1
                    self._with_ignored.add(new.file)
                else:
                    self.findings.append(Finding(new, difference))
        elif resource := old or new:
            self.findings.append(Finding(resource, "added" if new else "removed"))
        return len(self.findings) > before

    def _is_ignored(self, difference: Difference) -> bool:
        return bool(self._ignore) and self._ignore.cover(difference.path)


def _file_phrase(change: Change, otherwise: str) -> str:
    if change.old is None or change.new is None:
        return "added" if change.old is None else "removed"
    return otherwise
