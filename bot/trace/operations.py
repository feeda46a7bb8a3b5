"""The trace of an operation's result, from the traces of its operands. The result itself is never computed here."""

from collections.abc import Callable, Iterator, KeysView, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from jinja2 import Undefined
from msgspec.structs import replace

from bot.render.parts import Fragment
from bot.trace.containers import Containers, entries_of, is_container, merged, own_origins
from bot.trace.values import NOWHERE, Origins, Traced, TracedLayout, union

_ENCODERS = {
    **dict.fromkeys(("to_yaml", "to_nice_yaml"), ".yaml"),
    **dict.fromkeys(("to_json", "to_nice_json", "tojson"), ".json"),
    "to_toml": ".toml",
}
# Filters and tests that do not look at what a container holds.
_SHALLOW = frozenset(
    {"length", "count", "bool", "not", "defined", "undefined", "none", "mapping", "sequence", "iterable"}
)
_ONE_OF_THE_OPERANDS = frozenset({"default", "d", "mandatory", "ternary"})
_ONE_OF_THE_ITEMS = frozenset({"first", "last", "min", "max"})
_PAIRS = frozenset({"items", "dictsort", "dict2items"})
_SELECTING = frozenset({"select", "reject", "selectattr", "rejectattr", "sort", "unique", "groupby"})
CHANGING_METHODS = frozenset(
    {"append", "extend", "insert", "update", "setdefault", "pop", "popitem", "remove", "clear", "sort", "reverse"}
)


class TraceStep(NamedTuple):
    """What the compiler knows of one expression."""

    # The method of `Operations` that traces it.
    rule: str
    # The name of the attribute, filter, test or method.
    name: str = ""
    # Which operand names the attribute that a filter reads of each item.
    attribute: int | None = None
    # The names of the last operands: a call's keywords, or the bounds that a slice has.
    keywords: tuple[str, ...] = ()


def _replayed(items: list[Any], error: Exception | None) -> Iterator[Any]:
    yield from items
    if error:
        raise error


def _drained(generator: Iterator[Any]) -> tuple[list[Any], Iterator[Any]]:
    """Its items, and a generator to take its place. That fails where it would have, if a template reads so far."""
    items: list[Any] = []
    try:
        items.extend(generator)
    except Exception as error:
        return items, _replayed(items, error)
    return items, _replayed(items, None)


class Operations:
    def __init__(self, containers: Containers) -> None:
        self._containers = containers
        # The plugin that defines each filter and test.
        self.plugin_filters: dict[str, Origins] = {}
        self.plugin_tests: dict[str, Origins] = {}

    def member(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        owner, *subscript = operands
        if not subscript:
            return self._containers.member(owner, step.name, value)
        key = self._containers.whole(subscript[0])
        return self._containers.member(owner, key.value, value).under(key.sources, key.conditions)

    def part(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        """A slice."""
        if not is_container(value):
            return self.operation(step, value, operands)
        owner, *bounds = operands
        given = {name: bound.value for name, bound in zip(step.keywords, bounds, strict=True)}
        items = self._containers.members(owner)[given.get("start") : given.get("stop") : given.get("step")]
        self._containers.note_items(value, [_chosen(item, bounds) for item in items])
        return merged(value, operands)

    def sequence(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        self._containers.note_items(value, operands)
        return Traced(value)

    def mapping(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        keys = {key.value: key for key in operands[::2]}
        members = {key.value: member for key, member in zip(operands[::2], operands[1::2], strict=True)}
        self._containers.note(value, members, keys)
        return Traced(value)

    def choice(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        """An inline `if`, `and` or `or`: the result is the last operand that ran."""
        if operands[-1].value is not value:
            return merged(value, operands)
        return _chosen(operands[-1], operands[:-1])

    def concatenation(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        return self.operation(step, value, self._containers.members(operands[0]))

    def membership(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        needle, haystack = operands
        if not isinstance(haystack.value, Mapping):
            return self.operation(step, value, operands)
        if needle.value in haystack.value:
            return merged(value, [needle, self._containers.key(haystack, needle.value)])
        return merged(value, operands)

    def test(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        if step.name in self.plugin_tests:
            return self._of_plugin(self.plugin_tests[step.name], value, operands)
        if step.name in _SHALLOW or step.name == "string":
            return merged(value, operands)
        return self.operation(step, value, operands)

    def call(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        if operands and any(origin.kind == "plugin" for origin in operands[0].origins):
            return self._containers.made_of(value, operands)
        return self.operation(step, value, self._with_keywords_as_a_mapping(step, operands))

    def _with_keywords_as_a_mapping(self, step: TraceStep, operands: list[Traced]) -> list[Traced]:
        """So that `dict(a=b)` and `update(a=b)` find each value by its key."""
        if not step.keywords:
            return operands
        first = len(operands) - len(step.keywords)
        members = dict(zip(step.keywords, operands[first:], strict=True))
        mapping = {name: member.value for name, member in members.items()}
        self._containers.note(mapping, members)
        return [*operands[:first], Traced(mapping)]

    def method(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        owner, *arguments = operands
        if isinstance(owner.value, Mapping):
            if step.name == "get" and arguments and arguments[0].value in owner.value:
                return self.member(step, value, operands[:2])
            if step.name == "get":
                return self.choice(step, value, arguments)
            if step.name in ("items", "keys", "values"):
                return self._view(step.name, value, owner)
        if step.name in CHANGING_METHODS and is_container(owner.value):
            return self._change(step, value, owner, self._with_keywords_as_a_mapping(step, arguments))
        return self.call(step, value, operands)

    def _view(self, name: str, view: Any, owner: Traced) -> Traced:
        containers = self._containers
        if isinstance(view, KeysView):
            containers.note_items(view, containers.items(owner))
            return merged(view, [owner])
        # A view makes new pairs each time that it is read, and those would have no trace.
        items = list(view)
        containers.note_items(items, self._pairs(items, owner) if name == "items" else containers.members(owner))
        return merged(items, [owner])

    def _pairs(self, pairs: Sequence[Any], owner: Traced) -> Iterator[Traced]:
        for pair in pairs:
            (first, key), (second, value) = entries_of(pair)
            member = self._containers.member(owner, key, value)
            labels = {name: Traced(name) for name in (first, second)}
            self._containers.note(pair, {first: self._containers.key(owner, key), second: member}, labels)
            yield Traced(pair, member.origins)

    def _change(self, step: TraceStep, value: Any, owner: Traced, arguments: list[Traced]) -> Traced:
        """A method that changed its container."""
        containers = self._containers
        container = owner.value
        known = containers.known(container)
        if known is None:
            return containers.made_of(value, [owner, *arguments])
        if step.name == "append":
            known.members[len(container) - 1] = arguments[0]
            return Traced(value)
        earlier = type(container)()
        for key, member in known.members.items():
            if isinstance(earlier, dict):
                earlier[key] = member.value
            else:
                earlier.append(member.value)
        containers.note(earlier, known.members, known.keys)
        containers.forget(container)
        containers.adopt(container, [Traced(earlier), *arguments])
        if step.name == "setdefault":
            return self.member(step, value, [owner, arguments[0]])
        if step.name == "pop" and isinstance(earlier, dict):
            return self.method(TraceStep("method", "get"), value, [merged(earlier, [owner]), *arguments])
        if step.name == "pop":
            return containers.member(Traced(earlier), arguments[0].value if arguments else -1, value)
        return Traced(value)

    def filter(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        name = step.name
        subject = operands[0]
        if name in self.plugin_filters:
            return self._of_plugin(self.plugin_filters[name], value, operands)
        if name in _SHALLOW:
            return merged(value, operands)
        if name in _ENCODERS:
            return self._encoded(_ENCODERS[name], value, operands)
        if name in _ONE_OF_THE_OPERANDS:
            return _one_of(value, operands[1:] if name == "ternary" else operands, subject)
        if name in _ONE_OF_THE_ITEMS:
            return self._one_item(step, value, operands)
        if name in _PAIRS:
            return self._with_items(value, [subject], lambda pairs: self._pairs(pairs, subject))
        if name == "map":
            return self._with_items(value, operands, lambda results: self._mapped(step, results, operands))
        if name == "zip":
            return self._with_items(value, operands, lambda rows: self._zipped(rows, operands))
        if name == "reverse" and not isinstance(value, str):
            return self._with_items(value, operands, lambda _: reversed(self._containers.items(subject)))
        if name in _SELECTING:
            return self._selected(step, value, operands)
        if step.attribute is not None:
            return self._containers.made_of(value, [*self._attributes(step, operands), *operands[1:]])
        return self.operation(step, value, operands)

    def _of_plugin(self, plugin: Origins, value: Any, operands: list[Traced]) -> Traced:
        made = self._containers.made_of(value, operands)
        return replace(made, origins=made.origins | plugin)

    def _encoded(self, suffix: str, text: str, operands: list[Traced]) -> Traced:
        fields: dict[tuple[str, ...], Traced] = {}
        for path, field in self._containers.fields(operands[0]):
            fields[path] = merged(None, [fields[path], field]) if path in fields else field
        encoded = merged(text, list(fields.values()))
        layout = TracedLayout(str.__str__(text), encoded.sources, encoded.conditions, suffix, fields)
        return Traced(text, encoded.sources | own_origins(operands[1:]), NOWHERE, encoded.conditions, layout)

    def _attribute(self, item: Traced, path: Any) -> Traced:
        """What a filter reads of an item, by a path such as `ports.0.name`."""
        for name in str(path).split("."):
            key = int(name) if name.isdigit() else name
            try:
                value = item.value[key]
            except Exception:
                return Traced(None, NOWHERE if is_container(item.value) else item.origins, item.choices)
            item = self._containers.member(item, key, value)
        return item

    def _attributes(self, step: TraceStep, operands: list[Traced]) -> list[Traced]:
        """What a filter reads of each item."""
        items = self._containers.items(operands[0])
        if step.attribute is None:
            return items
        paths = str(operands[step.attribute].value).split(",")
        return [_as_one([self._attribute(item, path) for path in paths]) for item in items]

    def _one_item(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        items = self._containers.items(operands[0])
        if step.name in ("first", "last"):
            return _one_of(value, items[::-1] if step.name == "last" else items, Traced(None))
        compared = self._containers.made_of(None, self._attributes(step, operands))
        return _one_of(value, items, Traced(None)).under(conditions=compared.influences)

    def _with_items(self, value: Any, operands: list[Traced], traces: Callable[[list[Any]], Any]) -> Traced:
        """A list or a generator, whose items `traces` gives the traces of."""
        items = value
        if isinstance(value, Iterator):
            items, value = _drained(value)
        self._containers.note_items(value, traces(items))
        return Traced(value, own_origins(operands), NOWHERE, operands[0].conditions)

    def _mapped(self, step: TraceStep, results: list[Any], operands: list[Traced]) -> Iterator[Traced]:
        for result, read in zip(results, self._attributes(step, operands), strict=False):
            if step.attribute is None:
                # A generator cannot be replaced where it stands in another, so its items are as their source.
                if isinstance(result, Iterator):
                    yield self._containers.made_of(result, [read, *operands[2:]])
                else:
                    yield self.filter(TraceStep("filter", operands[1].value), result, [read, *operands[2:]])
            elif read.value is result:
                yield read
            else:
                yield merged(result, [read, *operands[1:]])

    def _zipped(self, rows: list[Any], operands: list[Traced]) -> Iterator[Traced]:
        for row, *items in zip(rows, *map(self._containers.items, operands), strict=False):
            self._containers.note_items(row, items)
            yield Traced(row)

    def _selected(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        """Some of the items, or all in another order. Each is there because of what the filter read of it."""
        containers = self._containers
        items = containers.items(operands[0])
        read = [containers.whole(attribute).influences for attribute in self._attributes(step, operands)]
        arguments = containers.made_of(None, operands[1:]).influences
        for operand in operands[1:]:
            with suppress(TypeError):
                arguments |= self.plugin_tests.get(operand.value, NOWHERE)
        judged = [item.under(conditions=own | arguments) for item, own in zip(items, read, strict=True)]

        def traces(kept: list[Any]) -> list[Traced]:
            containers.adopt(kept, judged)
            return containers.members(Traced(kept))

        selected = self._with_items(value, operands[:1], traces)
        if step.name in ("sort", "groupby"):
            return selected
        return replace(selected, origins=selected.origins | union(read) | arguments)

    def operation(self, step: TraceStep, value: Any, operands: list[Traced]) -> Traced:
        """Any other operation. Its result is made of all its operands."""
        containers = self._containers
        if not operands:
            return Traced(value)
        if isinstance(value, Iterator):
            items, value = _drained(value)
            containers.adopt(items, operands)
            containers.note_items(value, containers.members(Traced(items)))
        elif is_container(value):
            containers.adopt(value, operands)
        elif isinstance(value, str):
            return self._text(value, operands)
        else:
            return containers.made_of(value, operands)
        return Traced(value, own_origins(operands), NOWHERE, operands[0].conditions)

    def _text(self, text: str, operands: list[Traced]) -> Traced:
        if type(text) is Fragment:
            # The parts of a macro's text keep their own traces.
            made = merged(text, [self._without_fragments(operand) for operand in operands])
        else:
            made = self._containers.made_of(text, operands)
        layouts = [operand.layout for operand in operands if operand.layout]
        return replace(made, layout=layouts[0]) if len(layouts) == 1 else made

    def _without_fragments(self, traced: Traced) -> Traced:
        if type(traced.value) is Fragment:
            return traced
        return merged(None, [traced, *map(self._without_fragments, self._containers.members(traced))])


def _as_one(read: list[Traced]) -> Traced:
    return read[0] if len(read) == 1 else merged(None, read)


def _chosen(result: Traced, others: Sequence[Traced]) -> Traced:
    return result.under(own_origins(others), union(other.conditions for other in others))


def _one_of(value: Any, candidates: Sequence[Traced], subject: Traced) -> Traced:
    """The first candidate that is the value. `subject` is what the choice was made by."""
    for candidate in candidates:
        if candidate.value is value:
            return candidate if candidate is subject else _chosen(candidate, [subject])
    return merged(value, [subject] if isinstance(value, Undefined) else [subject, *candidates])
