"""All the risks of a comparison, and their lines."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from bot.data.documents import file_text, parse_file
from bot.diff.comparison import Comparison, Event
from bot.diff.edits import alike_at_start
from bot.diff.resources import Resource, resources_in
from bot.diff.wording import names_in, noun_for, places_of
from bot.review.risks.access import ROLE_KINDS, access_risks, is_ordinary_access
from bot.review.risks.model import Hazard, Risk
from bot.review.risks.plain_secrets import plain_secret_risks
from bot.review.risks.rules import LOSSES
from bot.review.risks.settings import immutable_risks, loss_risks, setting_risks
from bot.text import Code, Line, counted, joined, listed
from bot.yaml.split import split_documents

_NAMES_SHOWN = 10
_MOST_FILES_WITH_REMOVALS = 10


class _Roles:
    """The roles in the outputs, read only once a binding asks for one."""

    def __init__(self, comparison: Comparison, files: Mapping[str, bytes]) -> None:
        self._comparison = comparison
        self._files = files
        pairs = (change.pair for change in comparison.resource_changes)
        self._added = {(pair.new.file, pair.new.identity) for pair in pairs if pair.new and not pair.old}

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[Resource]]:
        roles = defaultdict(list)
        for resource in self._resources_with_verbs():
            if resource.kind in ROLE_KINDS:
                roles[resource.kind, resource.identity.name].append(resource)
        return roles

    def _resources_with_verbs(self) -> Iterator[Resource]:
        for path, content in self._files.items():
            pieces = split_documents(file_text(content) or "") if b"verbs" in content else []
            for piece in pieces:
                documents = parse_file(path, piece) if "verbs" in piece else None
                for document in documents or ():
                    yield from resources_in(path, self._comparison.masker.document(document))

    def find(self, binding: Resource, kind: str, name: str) -> Resource | None:
        """The role nearest to the binding's file. None for an added one, whose own line has its access."""
        namespaces = ("", binding.identity.namespace)
        roles = [role for role in self._by_name.get((kind, name), ()) if role.identity.namespace in namespaces]
        role = max(roles, key=lambda role: alike_at_start(role.file, binding.file), default=None)
        return None if role is None or (role.file, role.identity) in self._added else role


def find_risks(comparison: Comparison, files: Mapping[str, bytes]) -> list[Risk]:
    """`files` are the outputs as they will be, without those whose content may not be shown."""
    roles = _Roles(comparison, files)
    risks: list[Risk] = []
    access: list[Risk] = []
    for change in comparison.resource_changes:
        risks += loss_risks(change.pair)
        risks += plain_secret_risks(change, comparison.masker.held_by_secrets)
        risks += setting_risks(change)
        risks += immutable_risks(change)
        access += access_risks(change.pair, roles.find)
    return risks + sorted(access, key=is_ordinary_access)


def _subject(resources: Sequence[Resource], hazard: Hazard, with_places: bool) -> Line:
    first = resources[0]
    if len(resources) == 1:
        names: Line = [Code(first.label or first.file)]
    else:
        most = len(resources) if hazard is Hazard.DATA_LOSS else _NAMES_SHOWN
        labels = list(dict.fromkeys(resource.label or resource.file for resource in resources))
        is_by_name = noun_for(resources) != "resource" and len(names_in(resources)) == len(labels)
        amount = counted(len(resources), noun_for(resources))
        names = [amount, " (", *listed(names_in(resources) if is_by_name else labels, most), ")"]
    return [*names, " in ", *places_of(resources)] if with_places and first.label else names


def risk_lines(risks: Sequence[Risk], files: Mapping[str, bytes]) -> dict[Hazard, list[Line]]:
    """A line for each resource and hazard. Resources of which the same is said share one."""
    of_resource: dict[tuple[Hazard, int], list[Risk]] = defaultdict(list)
    for risk in risks:
        of_resource[risk.hazard, id(risk.resource)].append(risk)
    alike: dict[tuple[Hazard, tuple[str, ...]], list[Resource]] = defaultdict(list)
    for (hazard, _), own in of_resource.items():
        says = joined((risk.says for risk in own), "; ")
        alike[hazard, tuple(says)].append(own[0].resource)
    # Several folders may be several environments, with the same names in each.
    with_places = len({posixpath.dirname(path) for path in (*files, *(risk.resource.file for risk in risks))}) > 1
    lines: dict[Hazard, list[Line]] = {hazard: [] for hazard in Hazard}
    for (hazard, says), resources in alike.items():
        lines[hazard].append([*_subject(resources, hazard, with_places), ": ", *says])
    return lines


def removal_lines(comparison: Comparison) -> Iterator[Line]:
    """The removals that have no line as a risk, by file."""
    removed: dict[str, list[str]] = defaultdict(list)
    for finding in comparison.findings:
        if finding.what == Event("removed") and finding.resource.kind not in LOSSES:
            removed[finding.resource.file].append(finding.resource.label)
    files = list(removed)
    for file in files[:_MOST_FILES_WITH_REMOVALS]:
        labels = [label for label in removed[file] if label]
        named = [*listed(labels, _NAMES_SHOWN), " in "] if labels else []
        yield ["Removed: ", *named, Code(file)]
    if rest := files[_MOST_FILES_WITH_REMOVALS:]:
        yield [f"Removed: {sum(len(removed[file]) for file in rest):,} more, in {counted(len(rest), 'file')}"]
