"""Learning from libyaml where each hole of a skeleton stands, and checking the skeleton on the way.

A skeleton is a document's template text with one mark for each hole. A fleet has few distinct ones.
"""

import re
from bisect import bisect_left
from functools import lru_cache
from typing import Any

import yaml
from msgspec import Struct
from yaml import events

from bot.limits import MAX_DEPTH
from bot.render.parts import BLOCK_MAPPING, MARKS
from bot.render.yaml_layout import Layout, LayoutError, OpenMapping, duplicate_key, key_identity
from bot.render.yaml_slots import STRUCTURE_HINT, Alone, Block, Comment, Joined, Leading, Nested, Slot, single_quoted
from bot.yaml.reader import syntax_error
from bot.yaml.scalars import double_quoted, flow_string, yaml_key, yaml_string
from bot.yaml.values import read_scalar

# libyaml reads these private-use characters as ordinary letters.
_HOLE, _KEY, _FILLER, _ITEM = "\uf8f0\uf8f1\uf8f2\uf8f3"
_STAND_IN = re.compile(f"{_HOLE}|{_KEY}: {_FILLER}|- {_ITEM}")
_RESERVED = re.compile(f"[{_HOLE}-{_ITEM}]")
_NESTED_MARK = re.compile(r"^( *(?:- +)*)([\1\2])(?=( *$| +#)?)", re.MULTILINE)
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+(?:#.*\s+)*)*")
_BLOCK = re.compile(r"[|>][-+0-9]*(?P<comment>.*)\n(?P<lines>(?s:.*[^ \n]).*\n?)(?P<blank>(?s:.*))")
_NODE_EVENTS = {events.ScalarEvent, events.AliasEvent, events.MappingStartEvent, events.SequenceStartEvent}
_CONTINUATION = re.compile(rf"\n *(?:{_HOLE} *$|- {_ITEM})", re.MULTILINE)
_QUOTES = {'"': double_quoted, "'": single_quoted}


class _Collection(Struct):
    is_mapping: bool
    is_flow: bool
    children: int = 0
    fixed_keys: dict[str, int] = {}
    key_slots: list[Slot] = []
    # The holes that are `to_yaml` of some of its entries.
    nested: list[int] = []

    @property
    def entries(self) -> int:
        return self.children // 2 if self.is_mapping else self.children


def _stand_in_for_nested(match: re.Match[str]) -> str:
    stand_in = f"{_KEY}: {_FILLER}" if match[2] == BLOCK_MAPPING else f"- {_ITEM}"
    # Ansible's `to_yaml` ends in a line break, and templates count on that.
    return match[1] + stand_in + ("\n" if match[3] is None else "")


@lru_cache(maxsize=1 << 10)
def _as_template(text: str) -> tuple[str, int]:
    """With a `%s` for each hole, and their count. That is -1 where only a part of a stand-in is there."""
    template, count = _STAND_IN.subn("%s", text.replace("%", "%%"))
    return template, -1 if _RESERVED.search(template) else count


def _bounded(quote: Any) -> Any:
    """`quote` for a key, whose length has a limit."""
    return lambda text: yaml_key(text) and quote(text)


class _Scanner:
    def __init__(self, skeleton: str) -> None:
        if reserved := _RESERVED.search(skeleton):
            raise LayoutError(f"U+{ord(reserved[0]):X} cannot stand in template text", reserved.start())
        self.text = MARKS.sub(_HOLE, _NESTED_MARK.sub(_stand_in_for_nested, skeleton))
        self.spans = [match.span() for match in _STAND_IN.finditer(self.text)]
        self.ends = [end - 1 for _, end in self.spans]
        self.hole_offsets = [match.start() for match in MARKS.finditer(skeleton)]
        self.pieces: list[str] = []
        self.slots: list[Slot] = []
        self.open_mappings: list[OpenMapping] = []
        self.position = self.next_hole = 0

    def offset(self, position: int) -> int:
        """A position in the scanned text as an offset in the skeleton."""
        index = bisect_left(self.ends, position)
        if index < len(self.spans):
            return max(self.hole_offsets[index] - max(self.spans[index][0] - position, 0), 0)
        return position - self.ends[-1] + self.hole_offsets[-1] if self.spans else position

    def error(self, cause: str, position: int, hint: str = "") -> LayoutError:
        return LayoutError(cause, self.offset(position), hint)

    def scan(self) -> Layout:
        try:
            self.walk()
        except yaml.YAMLError as error:
            raise self.syntax_error(error) from None
        self.add(len(self.text), len(self.text), None)
        return Layout("%s".join(self.pieces), self.slots, self.hole_offsets, self.open_mappings)

    def syntax_error(self, error: Any) -> LayoutError:
        described = syntax_error(error, self.text, "")
        cause = re.sub(r" from line \d+$", "", described.cause)
        if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
            return self.error(cause, len(self.text.encode()[: error.position].decode(errors="ignore")))
        # An unfinished key or quote is noticed only on a later line.
        unfinished = error.context_mark and "while scanning" in (error.context or "")
        position = (error.context_mark if unfinished else error.problem_mark).index  # type: ignore[union-attr]
        if self.text.startswith(_HOLE, position):
            return self.error("a value stands where structure belongs", position, STRUCTURE_HINT)
        near_value = _HOLE in self.text[self.text.rfind("\n", 0, position) + 1 : position + 2]
        return self.error(cause, position, described.hint or (STRUCTURE_HINT if near_value else ""))

    def walk(self) -> None:
        next_event: Any = yaml.CBaseLoader(self.text).get_event
        stack = [parent := _Collection(is_mapping=False, is_flow=False)]
        anchors = set()
        while event := next_event():
            kind: Any = type(event)
            if kind is events.MappingEndEvent or kind is events.SequenceEndEvent:
                if stack.pop().key_slots:
                    offsets = {key: self.offset(position) for key, position in parent.fixed_keys.items()}
                    self.open_mappings.append((offsets, parent.key_slots))
                parent = stack[-1]
            elif kind in _NODE_EVENTS:
                is_key = parent.is_mapping and not parent.children & 1
                parent.children += 1
                if kind is events.AliasEvent:
                    if event.anchor not in anchors:
                        raise self.error("invalid YAML: an alias has no anchor before it", event.start_mark.index)
                    continue
                anchors.add(event.anchor)
                if kind is events.ScalarEvent:
                    if is_key or not event.value.isascii():
                        self.scalar(event, parent, is_key, is_document=len(stack) == 1)
                    continue
                if is_key or len(stack) > MAX_DEPTH:
                    cause = "a key must be a scalar" if is_key else f"nested past the limit of {MAX_DEPTH} levels"
                    raise self.error(cause, event.start_mark.index, "Quote text that starts with `{` or `[`.")
                stack.append(parent := _Collection(kind is events.MappingStartEvent, bool(event.flow_style)))

    def scalar(self, event: Any, parent: _Collection, is_key: bool, is_document: bool) -> None:
        value = event.value
        if not value.isascii() and _RESERVED.search(value):
            if value != _FILLER:
                slot = self.slot(event, parent, is_key, is_document)
                if is_key:
                    parent.key_slots.append(slot)
        elif is_key:
            key = value if event.style or value[:1].islower() else key_identity(read_scalar(value))
            if key in parent.fixed_keys:
                raise duplicate_key(key, self.offset(event.start_mark.index), self.offset(parent.fixed_keys[key]))
            parent.fixed_keys[key] = event.start_mark.index

    def column(self, position: int) -> int:
        return position - self.text.rfind("\n", 0, position) - 1

    def slot(self, event: Any, parent: _Collection, is_key: bool, is_document: bool) -> Slot:
        start, end, value = event.start_mark.index, event.end_mark.index, event.value
        if event.anchor or event.tag:
            start = _PROPERTIES.match(self.text, start).end()  # type: ignore[union-attr]
        first = bisect_left(self.ends, start)
        last = bisect_left(self.ends, end, first)
        template, count = _as_template(value)
        in_flow = parent.is_flow
        starts_line = is_document or not self.text[start - self.column(start) : start].strip()
        slot: Slot
        if not event.style and value in (_KEY, _ITEM) and not in_flow:
            start, end = self.spans[first]
            if value == _KEY and not is_key:
                raise self.error("`to_yaml` does not line up with its surroundings", start)
            column = self.column(start)
            slot = Nested(first, column, not re.compile(rf"\n+(?: {{0,{column}}}\S|\Z)").match(self.text, end), parent)
            parent.nested.append(first)
        elif event.style in ("|", ">"):
            slot = self.block(value, start, end, last)
        elif count != last - first:
            raise self.error("`to_yaml` does not line up with its surroundings", start, "Indent it like its siblings.")
        elif not event.style and value == _HOLE:
            slot = Alone(
                first,
                in_flow,
                parent if in_flow and not parent.is_mapping else None,
                is_key,
                is_document,
                starts_line and not (is_key or in_flow),
            )
        else:
            if not event.style and _CONTINUATION.search(self.text, start, end):
                cause = "this value would continue the line above"
                raise self.error(cause, self.spans[last - 1][0], STRUCTURE_HINT)
            if not event.style and is_document:
                raise self.error("a value stands where structure belongs", self.spans[first][0], STRUCTURE_HINT)
            quote = _QUOTES.get(event.style) or (flow_string if in_flow else yaml_string)
            kind = Leading if starts_line and not event.style and value[0] == _HOLE else Joined
            slot = kind(first, last, template, _bounded(quote) if is_key else quote)
        self.add(start, end, slot)
        self.next_hole = max(last, first + 1)
        return slot

    def block(self, value: str, start: int, end: int, last: int) -> Block:
        source = self.text[start:end]
        match: Any = _BLOCK.match(source)
        first = bisect_left(self.ends, start + match.start("lines"))
        template, count = _as_template(value)
        if _RESERVED.search(match["comment"]) or count != last - first:
            raise self.error("a value cannot stand in the header of a block scalar", start, "Put the comment above.")
        indent = _first_indent(match["lines"]) - _first_indent(value)
        columns = [None if b - a == 1 else self.column(a) for a, b in self.spans[first:last]]
        folded = _as_template(source)[0] if source[0] == ">" and not any(columns) else None
        margin = "" if self.text[start - self.column(start) : start].strip() else " " * indent
        blank_lines = "\n" * match["blank"].count("\n")
        return Block(first, last, template, indent, columns, folded, margin, match["comment"], blank_lines)

    def add(self, start: int, end: int, slot: Slot | None) -> None:
        """Take the text up to a slot. A hole that no scalar holds is in a comment."""
        while self.next_hole < len(self.spans) and self.ends[self.next_hole] < start:
            self.next_hole += 1
            self._append(*self.spans[self.next_hole - 1], Comment(self.next_hole - 1))
        self._append(start, end, slot)

    def _append(self, start: int, end: int, slot: Slot | None) -> None:
        self.pieces.append(self.text[self.position : start].replace("%", "%%"))
        self.position = end
        if slot:
            self.slots.append(slot)


def _first_indent(text: str) -> int:
    line = re.search(r"^( *)[^ \n]", text, re.MULTILINE)
    return len(line[1]) if line else 0


def scan(skeleton: str) -> Layout:
    return _Scanner(skeleton).scan()
