"""Re-pinning `image:` values in hand-written files. Only the bytes of the values change."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import yaml

from bot.config.project import Project
from bot.data.globs import is_glob
from bot.data.inputs import Inputs
from bot.encoding import decode
from bot.errors import BotError
from bot.images.pins import Pin
from bot.images.reference import Reference, parse_reference
from bot.images.releases import is_newer_than, releases
from bot.yaml.reader import read_yaml

_BOM = "\ufeff"


def _image_scalars(text: str) -> Iterator[Any]:
    """The scalar of every `image:`. For an alias that is the scalar at its anchor."""
    anchors: dict[str | None, Any] = {}
    # For each open collection: a mapping's children so far, or None for a list.
    stack: list[list[Any] | None] = [None]
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            stack.pop()
        elif isinstance(event, yaml.NodeEvent):
            node = anchors[event.anchor] if isinstance(event, yaml.AliasEvent) else event
            anchors[event.anchor] = node
            if (siblings := stack[-1]) is not None:
                if len(siblings) % 2 and siblings[-1] == "image" and isinstance(node, yaml.ScalarEvent):
                    yield node
                siblings.append(getattr(node, "value", None))
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append([] if isinstance(event, yaml.MappingStartEvent) else None)


def repin_file(name: str, inputs: Inputs, choose: Callable[[str], Reference | None]) -> int:
    """Gives each `image:` value the pin that `choose` has for it, and counts those that it has one for."""
    content = inputs.read(name)
    read_yaml(decode(content, name), name)
    # libyaml's offsets count a carriage return, but not a byte-order mark.
    text = content.decode("utf-8-sig")
    scalars = {scalar.start_mark.index: scalar for scalar in _image_scalars(text)}
    matched = 0
    for start, scalar in sorted(scalars.items(), reverse=True):
        old = scalar.value.strip()
        if (pin := choose(old)) is None:
            continue
        matched += 1
        if not old or (at := text.rfind(old, start, scalar.end_mark.index)) < 0:
            hint = "Write the reference on one line, with no escapes."
            raise BotError("this `image:` cannot be edited in place", name, scalar.start_mark.line + 1, hint=hint)
        text = f"{text[:at]}{pin}{text[at + len(old) :]}"
    inputs.edit(name, (_BOM + text if content.startswith(_BOM.encode()) else text).encode())
    return matched


def _follows(value: Reference, pin: Pin, old: Pin | None) -> bool:
    known = [known.reference for known in (pin, old) if known]
    if not any(value.location == reference.location for reference in known):
        return False
    if not (pin.track and value.tag) or any(value.tag == reference.tag for reference in known):
        return True
    # A range does not take a release above it down: that one is someone else's.
    return bool(pin.semver and (releases([value.tag], pin.semver) or not is_newer_than(value.tag, known[0].tag or "")))


def _owners(value: Reference, pins: Mapping[str, Pin], old_pins: Mapping[str, Pin]) -> list[str]:
    """Of several ranges over one repository, the one that holds the value's tag."""
    owners = [image for image, pin in pins.items() if _follows(value, pin, old_pins.get(image))]
    return [
        image for image in owners if (wanted := pins[image].semver) and releases([value.tag or ""], wanted)
    ] or owners


def repin_listed(
    project: Project, inputs: Inputs, pins: Mapping[str, Pin], old_pins: Mapping[str, Pin], generated: Collection[str]
) -> None:
    """Apply every image's `repin`, but not to `generated` files."""
    files: dict[str, list[str]] = {}
    for image in pins:
        for pattern in project.config.images[image].repin:
            for name in map(inputs.real_name, inputs.glob(pattern) if is_glob(pattern) else [pattern]):
                if name not in generated:
                    files.setdefault(name, []).append(image)
    matched: set[str] = set()
    for name, images in files.items():

        def choose(text: str, name: str = name, images: list[str] = images) -> Reference | None:
            value = parse_reference(text)
            owners = _owners(value, {image: pins[image] for image in images}, old_pins) if value else []
            if len({pins[image].pin for image in owners}) > 1:
                cause = f"{text} belongs to more than one image: {', '.join(sorted(set(owners)))}"
                raise BotError(cause, name, hint="Give the value one of their tags, or list the file for one of them.")
            matched.update(owners)
            wanted = pins[owners[0]].reference if owners else None
            # Someone who has gone back from a digest, and skips it, is not overruled.
            return value if wanted and wanted.digest in project.config.images[owners[0]].skip else wanted

        repin_file(name, inputs, choose)
    for image, pin in pins.items():
        if (patterns := project.config.images[image].repin) and image not in matched:
            wanted = " ".join(filter(None, (pin.track or pin.reference.repository, pin.semver)))
            raise BotError(
                f"images.{image}.repin: no `image:` in {', '.join(patterns)} follows {wanted}",
                project.config_name,
                hint="List hand-written files that use this image. Generated files are never edited.",
            )
