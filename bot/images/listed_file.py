"""Re-pinning one file that `repin` lists."""

import re
from dataclasses import replace
from typing import NamedTuple

from bot.errors import BotError
from bot.globs import is_glob
from bot.images.charts import Charts
from bot.images.editing import Edit, EditableYaml, Unpinnable
from bot.images.forms import HelmValues, KustomizeEntry, Mention, Reading
from bot.images.mentions import find_mentions, loose_references, node_at, references_in
from bot.images.owners import Owners
from bot.images.sharing import Sharing
from bot.images.tag_uses import ValuePath
from bot.reference import Reference, parse_reference

_IMAGE_VALUE = re.compile(r"""(?:image|repository)["']?:\s*["']?([\w./-]+)""")


class Unpinned(NamedTuple):
    """A mention of an image that does not give its pin."""

    image: str
    file: str
    line: int
    reason: str


class _Wish(NamedTuple):
    mention: Mention
    image: str
    values: dict[str, str]


class ListedFile:
    """A file, and the patterns that list it. `repin` fills in `edited`, `matched` and `unpinned`."""

    def __init__(self, name: str, content: bytes, patterns: set[str], owners: Owners, charts: Charts) -> None:
        self._name = name
        self._content = content
        self._patterns = patterns
        self._owners = owners
        self._charts = charts
        # What the file's chart has against digests. None until a tag is to gain one.
        self._objections: dict[ValuePath, str] | None = None
        # Those of every value that may name an image.
        self._repositories: set[str] = set()
        # None for a template, which is never edited.
        self.edited: bytes | None = None
        # The images that have a value here in a form that the bot knows.
        self.matched: set[str] = set()
        self.unpinned: list[Unpinned] = []

    def holds_for(self, content: bytes, patterns: set[str], owners: Owners, charts: Charts) -> bool:
        """Whether re-pinning with these would give the same result."""
        if content != self._content or patterns != self._patterns:
            return False
        if self._objections is not None and self._objections != charts.objections(self._name):
            return False
        return owners.bearing_on(self._repositories) == self._owners.bearing_on(self._repositories)

    def repin(self) -> None:
        file = self._parse()
        if file is None:
            return
        mentions = find_mentions(file, self._name)
        sharing = Sharing(file, mentions)
        wishes = [wish for mention in mentions if (wish := self._wish_of(mention, file))]
        for wish in wishes:
            sharing.wish(wish.mention, wish.values)
        edits = []
        for wish in wishes:
            try:
                edits += _edits_for(wish, file, sharing)
            except Unpinnable as problem:
                self._report([wish.image], wish.mention.name.line, str(problem))
        for reference, line in loose_references(file, mentions):
            self._report_loose(reference, line, "it is not under a key that can be re-pinned. Change it by hand.")
        self.edited = file.edited(edits)

    def _report(self, images: list[str], line: int, reason: str) -> None:
        self.unpinned += [Unpinned(image, self._name, line, reason) for image in images]

    def _report_loose(self, reference: Reference, line: int, reason: str) -> None:
        self._repositories.add(reference.repository)
        images = self._owners.of(reference, self._patterns)
        behind = [image for image in images if self._owners.pins[image].reference.digest != reference.digest]
        self._report(behind, line, reason)

    def _parse(self) -> EditableYaml | None:
        """None for a file that only a glob lists, if it is a template, or is broken and names no image."""
        try:
            return EditableYaml(self._content, self._name)
        except BotError:
            if _is_named(self._patterns):
                raise
            named = self._named_in_text()
            if named and b"{{" not in self._content:
                raise
        for reference, line in named:
            self._report_loose(reference, line, "the file is a template, not YAML. Move the reference to its values.")
        return None

    def _named_in_text(self) -> list[tuple[Reference, int]]:
        """What a file that is not YAML says of the images that list it, with the lines."""
        named = []
        text = self._content.replace(b"\0", b"").decode(errors="replace")
        for number, line in enumerate(text.split("\n"), 1):
            references = list(references_in(line, line))
            references = references or list(filter(None, map(parse_reference, _IMAGE_VALUE.findall(line))))
            for reference in references:
                self._repositories.add(reference.repository)
                images = self._owners.of_repository(reference, self._patterns)
                if images or self._owners.of_path(reference, self._patterns):
                    named.append((reference, number))
        return named

    def _wish_of(self, mention: Mention, file: EditableYaml) -> _Wish | None:
        readings = list(mention.readings())
        self._repositories.update(reading.reference.repository for reading in readings)
        for reading in readings:
            if self._owners.of_repository(reading.reference, self._patterns):
                return self._wish_as_read(self._with_objection(mention, file), reading)
        if isinstance(mention, HelmValues) and readings and not (readings[0].prefix or mention.global_registry):
            images = self._owners.of_path(readings[0].reference, self._patterns)
            self._report(images, mention.name.line, "it has the image's path but no registry. Add its `registry`.")
        return None

    def _with_objection(self, mention: Mention, file: EditableYaml) -> Mention:
        """The mention, with what the file's chart has against a digest in its tag."""
        if not isinstance(mention, HelmValues):
            return mention
        tag = mention.tag_to_gain_a_digest
        if tag is None:
            return mention
        if self._objections is None:
            self._objections = self._charts.objections(self._name)
        for path, objection in self._objections.items():
            if any(node_at(document, path) is tag.value for document in file.documents):
                return replace(mention, objection=objection)
        return mention

    def _wish_as_read(self, mention: Mention, reading: Reading) -> _Wish | None:
        line = mention.name.line
        image = self._owner(reading.reference, line)
        if image is None:
            if isinstance(mention, KustomizeEntry):
                reason = "kustomize gives it a tag that the image does not follow. Change `newTag`, or unlist the file."
                self._report(self._owners.of_repository(reading.reference, self._patterns), line, reason)
            return None
        pin = self._owners.pins[image].reference
        # Someone who has gone back from a digest, and skips it, is not overruled.
        if pin.digest in self._owners.images[image].skip:
            return None
        caveat = mention.caveat()
        if caveat:
            self._report([image], line, caveat)
        try:
            return _Wish(mention, image, mention.values_for(pin, reading))
        except Unpinnable as problem:
            self._report([image], line, str(problem))
            return None

    def _owner(self, value: Reference, line: int) -> str | None:
        images = self._owners.of(value, self._patterns)
        if len({self._owners.pins[image].pin for image in images}) > 1:
            cause = f"{value} belongs to more than one image: {', '.join(sorted(images))}"
            hint = "Give the value one of their tags, or list the file for one of them."
            raise BotError(cause, self._name, line, hint=hint)
        self.matched.update(images)
        return images[0] if images else None


# The last result for each name. A lane moves few pins, so it leaves most files as the lane before it did.
_last_repinned: dict[str, ListedFile] = {}


def repinned(name: str, content: bytes, patterns: set[str], owners: Owners, charts: Charts) -> ListedFile | None:
    """None for a file that only a glob lists, and that names no image."""
    if not (_is_named(patterns) or owners.may_be_named_in(content)):
        return None
    file = _last_repinned.get(name)
    if file is None or not file.holds_for(content, patterns, owners, charts):
        file = ListedFile(name, content, patterns, owners, charts)
        file.repin()
        _last_repinned[name] = file
    return file


def _is_named(patterns: set[str]) -> bool:
    return not all(map(is_glob, patterns))


def _edits_for(wish: _Wish, file: EditableYaml, sharing: Sharing) -> list[Edit]:
    """All that a mention needs or, by raising `Unpinnable`, none."""
    mention = wish.mention
    edits = []
    for key, value in wish.values.items():
        if key not in mention.fields:
            edits.append(file.add_key(mention.mapping, key, value))
        elif mention.fields[key].text != value:
            if key != mention.name_key and mention.fields[key].is_computed:
                raise Unpinnable(f"another program fills in its `{key}`. Write a plain value there.")
            if not sharing.may_change(mention, key):
                raise Unpinnable(f"an anchor shares its `{key}` with another value. Give it one of its own.")
            edits.append(file.set_value(mention.fields[key], value))
    return edits
