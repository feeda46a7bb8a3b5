"""The keys of manifest-bot.yml. Docstrings here become the descriptions in its JSON Schema."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

Text = Annotated[str, Meta(min_length=1)]
Amount = Annotated[float, Meta(ge=0, le=1e15)]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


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


class JinjaOptions(Section, frozen=True, kw_only=True):
    """Delimiters and whitespace, by Jinja's own names."""

    block_start_string: Text = "{%"
    block_end_string: Text = "%}"
    variable_start_string: Text = "{{"
    variable_end_string: Text = "}}"
    comment_start_string: Text = "{#"
    comment_end_string: Text = "#}"
    line_statement_prefix: Text | None = None
    line_comment_prefix: Text | None = None
    trim_blocks: bool = True
    lstrip_blocks: bool = True
    keep_trailing_newline: bool = True

    def __post_init__(self) -> None:
        if len({self.block_start_string, self.variable_start_string, self.comment_start_string}) < 3:
            raise ValueError("the block, variable and comment start strings must differ")


class TemplateTarget(Section, frozen=True, kw_only=True, tag_field="pack", tag="none"):
    """A folder of templates, rendered with data into `output`."""

    templates: Text | Annotated[tuple[Text, ...], Meta(min_length=1)]
    output: Text
    data: tuple[Text | dict[Text, Text], ...] = ()
    schema: Text | None = None
    exclude: tuple[Text, ...] = ()
    plugins: tuple[Text, ...] = ()
    jinja: JinjaOptions = JinjaOptions()
    escape: bool = True
    header: bool = True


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


class Gate(Section, frozen=True, kw_only=True):
    """A shell command that must pass on a proposal. `timeout` is in seconds."""

    run: Text
    timeout: Annotated[float, Meta(gt=0, le=86400)] = 300
    allow_inherited: bool = False


class Ledger(Section, frozen=True, kw_only=True):
    """A policy file that only a maintainer's commit changes, and the evidence for changing it."""

    path: Text
    candidate: Text
    verdict: Text


class DiffOptions(Section, frozen=True, kw_only=True):
    """Paths inside documents that the review leaves out, hides or shows."""

    ignore: tuple[Text, ...] = ()
    mask: tuple[Text, ...] = ()
    unmask: tuple[Text, ...] = ()


class PullRequestOptions(Section, frozen=True, kw_only=True):
    """The bot's pull request. The default branch and title depend on the config's path."""

    branch: Text | None = None
    title: Text | None = None
    labels: tuple[Text, ...] = ()
    reviewers: tuple[Text, ...] = ()
    draft: bool = False
    rebase: Literal["needed", "behind"] = "needed"


class Config(Section, frozen=True, kw_only=True):
    """The config of manifest-bot. Paths are relative to this file."""

    images: dict[str, Image] = {}
    targets: dict[str, TemplateTarget | PlaneTarget] = {}
    gates: dict[str, Gate] = {}
    ledgers: dict[str, Ledger] = {}
    carry: tuple[Text, ...] = ()
    protected: tuple[Text, ...] = ()
    diff: DiffOptions = DiffOptions()
    pull_request: PullRequestOptions = PullRequestOptions()
