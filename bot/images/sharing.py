"""Values that anchors and merge keys give to several places, where an edit for one would change the others."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import yaml

from bot.images.editing import EditableYaml
from bot.images.forms import Mention, WholeReference
from bot.yaml.nodes import Visit

# By convention, a top-level key that starts like this only holds anchors.
_ANCHOR_HOLDERS = ("x-", ".", "_")
_NAME_KEYS = ("image", "repository", "name")

# A mapping or a list by its `id`, and a key or position in it.
_Place = tuple[int, object]


class Sharing:
    """Knows every place that holds a value, and what the mentions among them want it to be."""

    def __init__(self, file: EditableYaml, mentions: Iterable[Mention]) -> None:
        # Both by the `id` of the value's node.
        self._places: dict[int, set[_Place]] = defaultdict(set)
        self._wishes: dict[int, dict[_Place, str]] = defaultdict(dict)
        self._bare_names = {id(mention.name.value) for mention in mentions if not isinstance(mention, WholeReference)}
        self._is_agreed: dict[int, bool] = {}
        if "&" in file.text:
            for visit in file.visits():
                self._note_places(visit, file)

    def _note_places(self, visit: Visit, file: EditableYaml) -> None:
        if isinstance(visit.parent, yaml.SequenceNode) and not _only_holds_anchors(visit.path):
            self._places[id(visit.node)].add((id(visit.parent), visit.path[-1]))
        if "<<" in visit.path[-2:]:
            # Its values count where they are merged in.
            return
        fields = file.fields(visit.node)
        may_name_image = bool(visit.path) and any(key in fields for key in _NAME_KEYS)
        for key, field in fields.items():
            if may_name_image or not _only_holds_anchors((*visit.path, key)):
                self._places[id(field.value)].add((id(visit.node), key))

    def wish(self, mention: Mention, values: Mapping[str, str]) -> None:
        """Call this for every mention, before `may_change`."""
        for key, value in values.items():
            if key in mention.fields:
                self._wishes[id(mention.fields[key].value)][id(mention.mapping), key] = value

    def may_change(self, mention: Mention, key: str) -> bool:
        node = id(mention.fields[key].value)
        if isinstance(mention, WholeReference) and key == mention.name_key:
            # A whole reference means the same everywhere, but where a tag is put after it.
            return node not in self._bare_names
        if node not in self._is_agreed:
            wishes = self._wishes[node]
            self._is_agreed[node] = len(set(wishes.values())) == 1 and self._places[node] <= wishes.keys()
        return self._is_agreed[node]


def _only_holds_anchors(path: tuple[str | int, ...]) -> bool:
    return str(path[0]).startswith(_ANCHOR_HOLDERS)
