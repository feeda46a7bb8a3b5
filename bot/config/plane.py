"""The keys of a target that uses the plane pack, with the pack's defaults."""

from typing import Annotated, ClassVar

from msgspec import Meta

from bot.config.section import Section, Text

Amount = Annotated[float, Meta(ge=0, le=1e15)]


class Loop(Section, frozen=True, kw_only=True):
    """The steps that propose rule changes after a measurement."""

    repo: Text
    commit: Annotated[str, Meta(pattern="^[0-9a-f]{40}$")]
    populations: tuple[Text, ...] = ()
    manifest: Text = "benchmarks/manifests/java-spring-boot-vulnerable.toml"
    catalog: Text = "benchmarks/pairs/catalog.toml"


class Prices(Section, frozen=True, kw_only=True):
    """USD per million tokens."""

    cache_hit: Amount = 0.014
    cache_miss: Amount = 0.44
    completion: Amount = 1.32


class PlaneTarget(Section, frozen=True, kw_only=True, tag_field="pack", tag="plane"):
    """ax manifests for a recorded measurement. The target's name is the Run's."""

    pack: ClassVar[str] = "plane"

    population: Text
    validation_set: Text
    candidates: Text
    triage: Text
    output: Text
    templates: Text | tuple[Text, ...] = ()
    image: Text | None = None
    repos: Text | None = None
    loop: Loop | None = None
    prices: Prices = Prices()
    usd_per_candidate: Amount = 0.022
    headroom: Amount = 1.5
