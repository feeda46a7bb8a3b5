"""The access that roles and bindings gain."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

from bot.diff.pairing import Pair
from bot.diff.resources import Resource, field_at, list_at, text_at
from bot.review.risks.model import Hazard, Risk
from bot.secrets.masked import real
from bot.text import Code, Line, joined, listed

ROLE_KINDS = ("Role", "ClusterRole")
_BINDING_KINDS = ("RoleBinding", "ClusterRoleBinding")
_AGGREGATES_TO = "rbac.authorization.k8s.io/aggregate-to-"
# Access to these leads to more access, so it is named first.
_SENSITIVE = (
    "*",
    "secrets",
    "pods/exec",
    "serviceaccounts/token",
    "nodes/proxy",
    "clusterroles",
    "clusterrolebindings",
)
_VERB_ORDER = ("*", "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection")
_MOST_CLAUSES = 30
_MOST_TARGETS = 60

# Finds the role of a kind and name that a binding refers to, if the outputs hold it.
RoleFinder = Callable[[Resource, str, str], Resource | None]


class _Word(NamedTuple):
    """A string of a rule: as it is, to compare, and as it may be shown."""

    real: str
    shown: str


class _Grant(NamedTuple):
    """One verb on one resource or URL. The name `*` stands for a rule that names no objects."""

    group: _Word
    target: _Word
    name: _Word
    verb: _Word


_ANY = _Word("*", "*")
_NO_GROUP = _Word("(URL)", "")


def _words(rule: Any, key: str) -> list[_Word]:
    return [_Word(str(real(value) or ""), text_at(value)) for value in list_at(rule, key)]


def _grants(role: Resource | None) -> Iterator[_Grant]:
    for rule in list_at(role and role.content, "rules"):
        verbs = _words(rule, "verbs")
        names = _words(rule, "resourceNames") or [_ANY]
        groups = _words(rule, "apiGroups") or [_Word("", "")]
        yield from map(_Grant._make, product(groups, _words(rule, "resources"), names, verbs))
        yield from map(_Grant._make, product([_NO_GROUP], _words(rule, "nonResourceURLs"), [_ANY], verbs))


def _is_covered(grant: _Grant, held: set[tuple[str, ...]]) -> bool:
    group, target, name, verb = (word.real for word in grant)
    if grant.group == _NO_GROUP:
        groups = [group]
        targets = [target, *(f"{target[:end]}*" for end in range(len(target) + 1))]
    else:
        groups = [group, "*"]
        targets = [target, "*", f"*/{target.partition('/')[2]}"]
    return not held.isdisjoint(product(groups, targets, (name, "*"), (verb, "*")))


def _target_in_words(grant: _Grant, ambiguous: set[str]) -> str:
    text = grant.target.shown
    if grant.group.shown and (text in ambiguous or text.startswith("*")):
        resource, slash, part = text.partition("/")
        text = f"{resource}.{grant.group.shown}{slash}{part}"
    return text if grant.name == _ANY else f"{text} named {grant.name.shown}"


def _verb_rank(verb: str) -> tuple[int, str]:
    position = _VERB_ORDER.index(verb) if verb in _VERB_ORDER else len(_VERB_ORDER)
    return position, verb


def _is_ordinary(target: str) -> bool:
    return target.partition(".")[0] not in _SENSITIVE


def is_ordinary_access(risk: Risk) -> bool:
    return all(map(_is_ordinary, risk.says))


def _gains(old: Resource | None, new: Resource) -> Line:
    """Such as "+ create, patch `events`; + get `storageclasses`". Empty where the role gains nothing."""
    before = list(_grants(old))
    after = list(_grants(new))
    held = {tuple(word.real for word in grant) for grant in before}
    groups_of = defaultdict(set)
    for grant in before + after:
        groups_of[grant.target.shown].add(grant.group)
    ambiguous = {target for target, groups in groups_of.items() if len(groups) > 1}
    verbs_on: dict[str, set[str]] = defaultdict(set)
    for grant in after:
        if not _is_covered(grant, held):
            verbs_on[_target_in_words(grant, ambiguous)].add(grant.verb.shown)
    targets_of: dict[str, list[str]] = defaultdict(list)
    for target in sorted(verbs_on, key=_is_ordinary):
        verbs = ["every verb on"] if "*" in verbs_on[target] else sorted(verbs_on[target], key=_verb_rank)
        targets_of[", ".join(verbs)].append(target)
    clauses: list[Line] = [[f"+ {verbs} ", *listed(targets, _MOST_TARGETS)] for verbs, targets in targets_of.items()]
    if len(clauses) > _MOST_CLAUSES:
        clauses[_MOST_CLAUSES:] = [[f"and {len(clauses) - _MOST_CLAUSES:,} more sets of verbs"]]
    return joined(clauses, "; ")


def _aggregates_to(role: Resource | None) -> set[str]:
    labels = field_at(role and role.content, "metadata", "labels")
    names = labels if type(labels) is dict else {}
    return {name.removeprefix(_AGGREGATES_TO) for name in map(str, names) if name.startswith(_AGGREGATES_TO)}


def _selectors(role: Resource | None) -> set[str]:
    return set(map(text_at, list_at(role and role.content, "aggregationRule", "clusterRoleSelectors")))


def _role_risks(old: Resource | None, new: Resource) -> Iterator[Line]:
    if gains := _gains(old, new):
        yield gains
    if built_in := sorted(_aggregates_to(new) - _aggregates_to(old)):
        yield ["adds its access to the role ", *listed(built_in)]
    if selectors := sorted(_selectors(new) - _selectors(old)):
        yield ["takes the access of every role that matches ", *listed(selectors)]


class _Subject(NamedTuple):
    kind: str
    namespace: str
    # To compare, and to show.
    real_name: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


def _subjects(binding: Resource) -> Iterator[_Subject]:
    for subject in list_at(binding.content, "subjects"):
        kind = text_at(subject, "kind")
        namespace = text_at(subject, "namespace") or binding.identity.namespace
        real_name = str(real(field_at(subject, "name")))
        yield _Subject(kind, namespace if kind == "ServiceAccount" else "", real_name, text_at(subject, "name"))


def _role_of(binding: Resource) -> tuple[str, str]:
    return text_at(binding.content, "roleRef", "kind"), text_at(binding.content, "roleRef", "name")


def _binding_risks(old: Resource | None, new: Resource, find_role: RoleFinder) -> Iterator[Line]:
    kind, name = _role_of(new)
    had = set(_subjects(old)) if old and _role_of(old) == (kind, name) else set()
    # A namespace that is only filled in makes no new subject.
    gained = [each for each in _subjects(new) if each not in had and each._replace(namespace="") not in had]
    if not gained:
        return
    line = ["gives ", Code(f"{kind} {name}"), " to ", *listed(list(map(str, gained)), _MOST_TARGETS)]
    role = find_role(new, kind, name)
    if role and (gains := _gains(None, role)):
        line += [": ", *gains]
    yield line


def access_risks(pair: Pair, find_role: RoleFinder) -> Iterator[Risk]:
    old, new = pair
    if new is None:
        return
    # What was granted in one namespace is new in another.
    if old and old.identity.namespace not in ("", new.identity.namespace):
        old = None
    if new.kind in ROLE_KINDS:
        yield from (Risk(Hazard.ACCESS, new, line) for line in _role_risks(old, new))
    elif new.kind in _BINDING_KINDS:
        yield from (Risk(Hazard.ACCESS, new, line) for line in _binding_risks(old, new, find_role))
