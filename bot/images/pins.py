"""Which pin each image has, without asking a registry."""

from collections.abc import Mapping

from msgspec import Struct

from bot.config.images import Image
from bot.config.project import Project
from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.images.reference import Reference, parse_reference
from bot.yaml.nodes import line_of

PENDING_DIGEST = "sha256:" + "0" * 64


class Pin(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A pinned reference, and the config that it answers."""

    pin: str
    track: str | None = None
    semver: str | None = None

    def __post_init__(self) -> None:
        if not ((reference := parse_reference(self.pin)) and reference.is_pinned):
            raise ValueError("not a reference pinned by a sha256 digest")

    @property
    def reference(self) -> Reference:
        return parse_reference(self.pin)  # type: ignore[return-value]

    def answers(self, image: Image) -> bool:
        return self.track == image.track and (self.semver == image.semver or image.hold)


def read_pin_file(name: str, inputs: Inputs) -> Pin:
    lines = [line for line in map(str.strip, inputs.text(name).splitlines()) if line and not line.startswith("#")]
    try:
        (line,) = lines
        return Pin(line)
    except ValueError:
        hint = "Write one line: repository@sha256:<64 hex digits>."
        raise BotError("not one image reference pinned by a sha256 digest", name, 1, hint=hint) from None


def tracked_reference(name: str, project: Project) -> Reference:
    """What `track` names, once it and `semver` are known to be sound."""
    image = project.config.images[name]
    reference = parse_reference(image.track or "")

    def error(key: str, cause: str) -> BotError:
        config = project.config_name
        line = line_of(project.inputs().text(config), ["images", name, key])
        return BotError(f"images.{name}.{key}: {cause}", config, line)

    if reference is None or reference.digest:
        raise error("track", "expected a repository and perhaps a tag, such as ghcr.io/acme/runner:main")
    if not image.semver:
        return Reference(reference.repository, reference.tag or "latest")
    if reference.tag:
        raise error("track", "with `semver`, give the repository without a tag")
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        SpecifierSet(image.semver)
    except InvalidSpecifier:
        raise error("semver", 'expected comparisons such as ">=1.2,<2" or "~=1.2"') from None
    return reference


def current_pins(project: Project, inputs: Inputs, known: Mapping[str, Pin]) -> tuple[dict[str, Pin], dict[str, Pin]]:
    """The pins, and a stand-in for each tracked image that `known` does not answer."""
    pins, pending = {}, {}
    for name, image in project.config.images.items():
        if image.file:
            pins[name] = read_pin_file(image.file, inputs)
            continue
        tracked = tracked_reference(name, project)
        if name in known and known[name].answers(image):
            pins[name] = known[name]
        else:
            pending[name] = Pin(str(Reference(tracked.repository, tracked.tag or "pending", PENDING_DIGEST)))
    return pins, pending
