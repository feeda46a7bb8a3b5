"""Parts to the text of an output, in which data stays data. YAML and JSON are validated on the way."""

from bot.data.formats import DOCUMENT_SUFFIXES, suffix_of
from bot.render.json_layout import fill_json
from bot.render.parts import MARKS, Hole, Part, origin, plain_text, skeleton_of
from bot.render.yaml_layout import Layout, LayoutError
from bot.render.yaml_scan import scan
from bot.yaml.split import split_documents


class Placer:
    """Scans each distinct skeleton once."""

    def __init__(self) -> None:
        self._layouts: dict[str, Layout] = {}

    def place(self, parts: list[Part], name: str) -> str:
        suffix = suffix_of(name)
        if suffix not in DOCUMENT_SUFFIXES:
            return plain_text(parts)
        skeleton = skeleton_of(parts)
        holes = [part for part in parts if type(part) is Hole]
        if len(holes) != skeleton.count("\0") + skeleton.count("\1") + skeleton.count("\2"):
            culprit = next(part for part in parts if type(part) is not Hole and MARKS.search(part.text))
            raise culprit.error(f"a control character cannot stand in {name}")
        if not skeleton.strip():
            return ""
        if suffix == ".json":
            return fill_json(parts, skeleton, holes, name)
        return self._fill_yaml(parts, skeleton, holes, name)

    def _fill_yaml(self, parts: list[Part], skeleton: str, holes: list[Hole], name: str) -> str:
        # Documents repeat far more often than files do.
        documents = split_documents(skeleton)
        texts, offset, used = [], 0, 0
        try:
            for document in documents:
                layout = self._layouts.get(document) or self._layouts.setdefault(document, scan(document))
                count = len(layout.hole_offsets)
                texts.append(layout.fill(holes[used : used + count]))
                offset, used = offset + len(document), used + count
        except LayoutError as error:
            cause = f"{error}, in {name}"
            if error.earlier is not None:
                earlier = origin(parts, offset + error.earlier)
                lines = (skeleton.count("\n", 0, offset + at) + 1 for at in (error.earlier, error.offset))
                cause += " (lines {} and {} of its text), first from {}:{}".format(
                    *lines, earlier.template, earlier.line
                )
            raise origin(parts, offset + error.offset).error(cause, error.hint) from None
        return "".join(texts)
