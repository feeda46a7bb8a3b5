"""The keys of an entry in `images`."""

from typing import Annotated

from msgspec import Meta

from bot.config.section import Section, Text


class Image(Section, frozen=True, kw_only=True):
    """An image to keep pinned by digest: followed in a registry (`track`) or written by a build (`file`)."""

    track: Text | None = None
    semver: Text | None = None
    skip: tuple[Annotated[str, Meta(pattern="^sha256:[0-9a-f]{64}$")], ...] = ()
    hold: bool = False
    file: Text | None = None
    repin: tuple[Text, ...] = ()

    def __post_init__(self) -> None:
        if (self.track is None) == (self.file is None):
            raise ValueError("give either `track` or `file`")
        if self.file and (self.semver or self.skip or self.hold):
            raise ValueError("`semver`, `skip` and `hold` need `track`")
