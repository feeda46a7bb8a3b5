"""Findings to rows. The same change in many resources is one row."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

from bot.diff.compare import Difference
from bot.diff.comparison import Event, Finding
from bot.diff.resources import Resource
from bot.diff.topics import Topic, topic_of
from bot.diff.wording import Scrub, describe, inline, outline, short_path, short_value, where
from bot.text import Line, listed, rewritten
from bot.yaml.paths import ANY_ITEM, Item, Path, label_of

# Up to this many added resources of a kind each get a row with what they hold.
_MOST_OUTLINES = 12
# A field that changes in more ways than this is a wave, and its rows come last.
_WAVE = 5
_ITEMS_SHOWN = 12


def _is_plain_item(what: Difference | Event) -> bool:
    """Whether it is a scalar that a list gains or loses, such as a flag."""
    if isinstance(what, Event) or what.kind not in ("added", "removed"):
        return False
    return bool(what.path) and type(what.path[-1]) is Item and type(_value_of(what)) not in (dict, list)


def _value_of(difference: Difference) -> Any:
    return difference.old if difference.kind == "removed" else difference.new


def _in_any_item(path: Path) -> Path:
    """The path for the same field of any item. A role's rule keeps its name, which says what the change is on."""
    steps = list(path)
    for index, step in enumerate(path):
        if type(step) is Item and path[:index] != ("rules",):
            steps[index] = ANY_ITEM
    return tuple(steps)


def _shared_path(paths: Iterable[Path]) -> Path:
    """Paths that differ only in their items, with `*` where they do."""
    return tuple(steps[0] if len(set(steps)) == 1 else ANY_ITEM for steps in zip(*paths, strict=True))


def _own_fields(resource: Resource) -> Any:
    """A resource without the fields that its label already gives."""
    if type(resource.content) is not dict or not resource.identity.name:
        return resource.content
    fields = {key: value for key, value in resource.content.items() if key not in ("apiVersion", "kind")}
    metadata = {key: value for key, value in fields.pop("metadata").items() if key not in ("name", "namespace")}
    return fields | {"metadata": metadata} if metadata else fields


class ChangeRow:
    """One change, in every resource that has it. Its words are made only if it is shown."""

    def __init__(self, findings: list[Finding], topic: Topic, scrub: Scrub) -> None:
        # Each has its resource, with its file, and the path of its field.
        self.findings = findings
        self.topic = topic
        self.resources = list({id(finding.resource): finding.resource for finding in findings}.values())
        self._scrub = scrub
        self._what = findings[0].what
        self._differences = [finding.what for finding in findings if isinstance(finding.what, Difference)]

    @property
    def is_addition(self) -> bool:
        return self._what == Event("added")

    @property
    def is_removal(self) -> bool:
        return self._what == Event("removed")

    @property
    def path(self) -> Path:
        """Empty where the change is to the whole resource."""
        paths = {difference.path for difference in self._differences}
        if _is_plain_item(self._what) and len(paths) > 1:
            paths = {path[:-1] for path in paths}
        return _shared_path(paths)

    @cached_property
    def where(self) -> Line:
        return rewritten(where(self.resources), self._scrub)

    @cached_property
    def field(self) -> str:
        return short_path(self.path, self._scrub)

    @cached_property
    def change(self) -> list[Line]:
        if isinstance(self._what, Event):
            return self._describe_event(self._what)
        if _is_plain_item(self._what):
            values = dict.fromkeys(short_value(_value_of(each), self._scrub) for each in self._differences)
            lines: list[Line] = [[f"{self._what.kind} ", *listed(list(values), _ITEMS_SHOWN)]]
            places = len(_bundles(self.findings))
        else:
            lines = self._describe_difference(self._what)
            places = len(self.findings)
        if places > len(self.resources):
            lines.append([f"in {places:,} places"])
        return lines

    def _describe_difference(self, first: Difference) -> list[Line]:
        if first.kind == "removed" and len({inline(each.old) for each in self._differences}) > 1:
            names = dict.fromkeys(self._scrub(_name_of_removed(each)) for each in self._differences)
            return [["removed ", *listed(list(names))]]
        lines = describe(first, self._scrub)
        if self.findings[0].is_rename:
            lines[0] = [*lines[0], " (renamed)"]
        return lines

    def _describe_event(self, event: Event) -> list[Line]:
        if event.kind == "moved":
            files = dict.fromkeys(each.what.detail for each in self.findings if isinstance(each.what, Event))
            return [["moved from ", *listed(list(files), 2)]]
        if event.kind == "added" and len(self.resources) == 1 and (fields := _own_fields(self.resources[0])):
            return [["added"], *outline(fields, self._scrub, is_whole_document=True)]
        return [[event.detail or event.kind]]


def _name_of_removed(difference: Difference) -> str:
    step = difference.path[-1]
    return step.label if type(step) is Item else label_of(step)


def _bundles(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Each finding alone, except that the scalars which one list gains, or loses, stay together."""
    bundles: dict[Hashable, list[Finding]] = defaultdict(list)
    for number, finding in enumerate(findings):
        what = finding.what
        if isinstance(what, Difference) and _is_plain_item(what):
            bundles[id(finding.resource), what.path[:-1], what.kind].append(finding)
        else:
            bundles[number].append(finding)
    return list(bundles.values())


def _sameness(bundle: list[Finding], added_of_kind: Counter[str]) -> tuple[Hashable, Hashable]:
    """The field, and what must be equal besides for two bundles to share a row."""
    resource = bundle[0].resource
    what = bundle[0].what
    if isinstance(what, Event):
        if what.kind == "added" and resource.content is not None and added_of_kind[resource.kind] <= _MOST_OUTLINES:
            return id(resource), what.kind
        if what.kind in ("added", "removed"):
            return what.kind, resource.kind
        if what.kind == "moved":
            return what.kind, ""
        return what.kind, what.detail
    field = _in_any_item(what.path)
    if _is_plain_item(what):
        values = [inline(_value_of(each.what)) for each in bundle if isinstance(each.what, Difference)]
        return field[:-1], (what.kind, *values)
    # That a named field goes is the change, whatever it held.
    last = what.path[-1] if what.path else None
    if what.kind == "removed" and not (type(last) is Item and last.label.isdigit()):
        return field, what.kind
    return field, (what.kind, inline(what.old), inline(what.new))


def group(findings: Sequence[Finding], scrub: Scrub) -> list[ChangeRow]:
    """Removals first. Then the rarer a field's changes, the earlier, so that a wave of them buries nothing."""
    added_of_kind = Counter(finding.resource.kind for finding in findings if finding.what == Event("added"))
    groups: dict[tuple[Hashable, Hashable, Topic], list[Finding]] = defaultdict(list)
    for bundle in _bundles(findings):
        field, change = _sameness(bundle, added_of_kind)
        groups[field, change, topic_of(bundle[0])] += bundle
    rows_of_field = Counter(field for field, _, _ in groups)

    def rank(key: tuple[Hashable, Hashable, Topic]) -> tuple[bool, bool, int]:
        field = key[0]
        return field != "removed", rows_of_field[field] > _WAVE, -len(groups[key])

    return [ChangeRow(groups[key], key[2], scrub) for key in sorted(groups, key=rank)]
