"""Re-pinning `image:` values in hand-written files. Only the bytes of the values change."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from bot.config.images import Image
from bot.data.globs import is_glob
from bot.data.inputs import Inputs
from bot.encoding import decode
from bot.errors import BotError
from bot.images.pins import Pin, rule_of
from bot.reference import Reference, parse_reference
from bot.text import Code, Line, short_digests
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


class RepinReport(NamedTuple):
    """What a person should know after re-pinning, by the image's name."""

    # Mentions of an image in its `repin` files that could not be re-pinned.
    unpinned: dict[str, list[Line]]
    # Images whose pin has a digest that is in `skip`.
    refused: dict[str, Line]

    @property
    def lines(self) -> list[Line]:
        lines = list(self.refused.values())
        for mentions in self.unpinned.values():
            lines += mentions
        return lines


def _follows(value: Reference, image: Image, pin: Pin, old: Pin | None) -> bool:
    known = [known.reference for known in (pin, old) if known]
    if not any(value.location == reference.location for reference in known):
        return False
    if not (pin.track and value.tag) or any(value.tag == reference.tag for reference in known):
        return True
    rule = rule_of(image)
    return rule is not None and rule.replaces(value.tag, pin.reference.tag or "")


def repin_listed(
    images: Mapping[str, Image],
    inputs: Inputs,
    pins: Mapping[str, Pin],
    old_pins: Mapping[str, Pin],
    generated: Callable[[str], bool],
    config_name: str,
) -> RepinReport:
    """Apply every image's `repin`, but not to `generated` files."""
    files: dict[str, list[str]] = {}
    for image in pins:
        for pattern in images[image].repin:
            for name in map(inputs.real_name, inputs.glob(pattern) if is_glob(pattern) else [pattern]):
                if not generated(name):
                    files.setdefault(name, []).append(image)
    matched: set[str] = set()
    for name, listed in files.items():

        def choose(text: str, name: str = name, listed: list[str] = listed) -> Reference | None:
            value = parse_reference(text)
            if value is None:
                return None
            owners = [image for image in listed if _follows(value, images[image], pins[image], old_pins.get(image))]
            in_range = [image for image in owners if (rule := rule_of(images[image])) and rule.allows(value.tag or "")]
            owners = in_range or owners
            if len({pins[image].pin for image in owners}) > 1:
                cause = f"{text} belongs to more than one image: {', '.join(sorted(set(owners)))}"
                raise BotError(cause, name, hint="Give the value one of their tags, or list the file for one of them.")
            matched.update(owners)
            wanted = pins[owners[0]].reference if owners else None
            # Someone who has gone back from a digest, and skips it, is not overruled.
            return value if wanted and wanted.digest in images[owners[0]].skip else wanted

        repin_file(name, inputs, choose)
    for image, pin in pins.items():
        if (patterns := images[image].repin) and image not in matched:
            wanted = " ".join(filter(None, (pin.track or pin.reference.repository, pin.semver)))
            raise BotError(
                f"images.{image}.repin: no `image:` in {', '.join(patterns)} follows {wanted}",
                config_name,
                hint="List hand-written files that use this image. Generated files are never edited.",
            )
    refused: dict[str, Line] = {}
    for image, pin in pins.items():
        if pin.reference.digest in images[image].skip:
            refused[image] = ["A refused image is live: ", Code(image), " is ", Code(short_digests(pin.pin)), "."]
    return RepinReport({}, refused)
