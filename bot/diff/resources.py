"""Matching the documents of two sets of files."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from bot.diff.documents import as_text, parse
from bot.diff.masking import shown
from bot.yaml.paths import label_of


class Identity(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str


class Resource(Struct, frozen=True, gc=False):
    file: str
    identity: Identity
    content: Any = None

    @property
    def label(self) -> str:
        """Empty for a document with neither kind nor name."""
        _, kind, namespace, name = self.identity
        return f"{kind} {f'{namespace}/' if namespace and name else ''}{name}".strip()


NAMELESS = Identity("", "", "", "")
Pair = tuple[Resource | None, Resource | None]


def identity_of(document: Any) -> Identity:
    if type(document) is not dict:
        return NAMELESS
    metadata = document["metadata"] if type(document.get("metadata")) is dict else {}
    fields = document.get("apiVersion"), document.get("kind"), metadata.get("namespace"), metadata.get("name")
    version, kind, namespace, name = ("" if field is None else label_of(shown(field)) for field in fields)
    return Identity(version.rpartition("/")[0], kind, namespace if name else "", name)


def pair_within_file(old: Sequence[Resource], new: Sequence[Resource]) -> Iterator[Pair]:
    """By identity, and by position among those that share one, as nameless documents of one kind do."""
    waiting: dict[Identity, list[Resource]] = defaultdict(list)
    for resource in reversed(old):
        waiting[resource.identity].append(resource)
    for resource in new:
        yield waiting[resource.identity].pop() if waiting[resource.identity] else None, resource
    left = {id(resource) for resources in waiting.values() for resource in resources}
    yield from ((resource, None) for resource in old if id(resource) in left)


def pair_across_files(pairs: Sequence[Pair], files: Mapping[str, bytes]) -> list[Pair]:
    """Join a removal and an addition where their identity is unique on both sides. `files` is the new side."""
    removed = Counter(old.identity for old, new in pairs if old and not new and old.identity.name)
    added = {new.identity: new for old, new in pairs if new and not old and removed[new.identity] == 1}
    if added:
        present: Counter[Identity] = Counter()
        names = [identity.name.encode(errors="replace") for identity in added]
        for content in files.values():
            if len(names) > 50 or any(name in content for name in names):
                present.update(map(identity_of, parse(as_text(content) or "") or ()))
        added = {identity: resource for identity, resource in added.items() if present[identity] == 1}
    return [
        (old, added[old.identity]) if old and not new and old.identity in added else (old, new)
        for old, new in pairs
        if old or not new or new.identity not in added
    ]
