"""The patches that kustomize, Flux and Argo CD hold inline, by what they apply to."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from bot.diff.compare import documents_in
from bot.diff.resources import Identity, Resource, field_at, text_at
from bot.secrets.masked import shown
from bot.yaml.paths import Path

_PATCH_LISTS = frozenset({"patches", "patchesStrategicMerge", "patchesJson6902"})
# A kustomization.yaml needs no kind.
_PATCHING_KINDS = ("", "Kustomization", "Component", "HelmRelease", "Application", "ApplicationSet")
_ANY_KIND = "*"


def _entries(value: Any) -> Iterator[Any]:
    if type(value) is list:
        for item in value:
            yield from _entries(item)
    elif type(value) is dict:
        for key, item in value.items():
            if key in _PATCH_LISTS and type(item) is list:
                yield from item
            elif type(item) in (dict, list):
                yield from _entries(item)


def _documents_of(entry: Any) -> list[Any]:
    """A patch is text, or in Flux's older fields a mapping or a list."""
    patch = entry.get("patch", entry) if type(entry) is dict else entry
    if type(patch) in (dict, list):
        return [patch]
    # A patch whose comment is masked has no masked documents.
    return documents_in(patch) or documents_in(shown(patch)) or []


def _set_by(operation: Any) -> Any:
    """What an operation of a JSON patch sets, at its place in an otherwise empty resource."""
    if field_at(operation, "op") not in ("add", "replace"):
        return None
    value = operation.get("value")
    for step in reversed(text_at(operation, "path").split("/")[1:]):
        is_position = step.isdigit() or step == "-"
        value = [value] if is_position else {step.replace("~1", "/").replace("~0", "~"): value}
    return value


def is_in_a_patch(kind: str, path: Path) -> bool:
    return kind in _PATCHING_KINDS and not _PATCH_LISTS.isdisjoint(path)


def inline_patches(resource: Resource | None) -> dict[Identity, Resource]:
    """For each target, a resource of the target's kind, whose content is the list of what is patched in."""
    if resource is None or resource.kind not in _PATCHING_KINDS:
        return {}
    contents: dict[Identity, list[Any]] = defaultdict(list)
    for entry in _entries(resource.content):
        for document in _documents_of(entry):
            kind = text_at(entry, "target", "kind") or text_at(document, "kind")
            name = text_at(entry, "target", "name") or text_at(document, "metadata", "name")
            namespace = text_at(entry, "target", "namespace") or text_at(document, "metadata", "namespace")
            selected = text_at(entry, "target", "labelSelector") or name
            target = Identity("", kind or _ANY_KIND, namespace, selected)
            contents[target] += map(_set_by, document) if type(document) is list else [document]
    return {target: Resource(resource.file, target, content) for target, content in contents.items()}
