"""Task, Workspace and Run, as their consumer reads them. An unknown field is an error."""

from typing import Annotated, Any, Literal

import yaml
from msgspec import Meta, Struct

from bot.config.section import Text
from bot.data.shapes import ShapeError, convert
from bot.errors import BotError
from bot.yaml.reader import read_yaml
from bot.yaml.scalars import OTHER_TYPE


class _Fields(Struct, forbid_unknown_fields=True, omit_defaults=True, rename="camel", gc=False):
    pass


class Metadata(_Fields):
    name: Text
    atespace: Text | None = None
    annotations: dict[str, Text] = {}


class Variable(_Fields):
    name: Text
    value: Text


class Sizes(_Fields):
    cpu: Text | None = None
    memory: Text | None = None


class Resources(_Fields):
    requests: Sizes | None = None
    limits: Sizes | None = None


class Binding(_Fields):
    name: Text
    path: Text | None = None
    goal: str | None = None


class TaskSpec(_Fields):
    image: Text
    command: Annotated[list[str], Meta(min_length=1)]
    env: list[Variable] = []
    resources: Resources | None = None
    workspaces: list[Binding] = []
    debug: bool | None = None


class Clone(_Fields):
    repo: Text
    name: Text | None = None
    branch: Text | None = None
    dir: Text | None = None
    depth: int | None = None


class File(_Fields):
    path: Text
    content: str


class WorkspaceSpec(_Fields):
    git: list[Clone] = []
    files: list[File] = []
    mcp: Any = None
    skills: Any = None


class Budget(_Fields):
    usd: Annotated[float, Meta(ge=0)] | None = None
    calls: Annotated[int, Meta(ge=0)] | None = None


class Entry(_Fields):
    name: Text
    task: Text
    depends_on: list[Text] = []
    inputs: dict[str, Annotated[str, Meta(pattern="^[^/]+/.")]] = {}
    outputs: list[Text] = []
    budget: Budget | None = None
    serialize: Text | None = None

    @property
    def needs(self) -> list[str]:
        return list(dict.fromkeys([*self.depends_on, *(source.partition("/")[0] for source in self.inputs.values())]))


class RunSpec(_Fields):
    tasks: Annotated[list[Entry], Meta(min_length=1)]
    artifacts: Any = None


class Task(_Fields, tag_field="kind", tag=True):
    api_version: Literal["ax.io/v1alpha1"]
    metadata: Metadata
    spec: TaskSpec


class Workspace(_Fields, tag_field="kind", tag=True):
    api_version: Literal["ax.io/v1alpha1"]
    metadata: Metadata
    spec: WorkspaceSpec


class Run(_Fields, tag_field="kind", tag=True):
    api_version: Literal["openultrasast.io/v1alpha1"]
    metadata: Metadata
    spec: RunSpec


Manifest = Task | Workspace | Run
_KINDS: dict[str, type[Manifest]] = {"Task": Task, "Workspace": Workspace, "Run": Run}


def _as_consumer_reads(text: str) -> Any:
    """The consumer reads YAML 1.1, in which an unquoted `on` or `2024-01-01` is not text."""
    try:
        return yaml.load(text, yaml.CSafeLoader) if OTHER_TYPE.fullmatch(text) else text
    except (yaml.YAMLError, ValueError):
        return None


def read_manifests(text: str, file: str) -> list[Manifest]:
    """Documents of other kinds, such as a Model, are the consumer's business."""
    manifests = []
    for document in read_yaml(text, file, _as_consumer_reads):
        if document is None:
            continue
        if not isinstance(document, dict) or not isinstance(kind := document.get("kind"), str):
            raise BotError("a document has no `kind`", file)
        try:
            if kind in _KINDS:
                manifests.append(convert(document, _KINDS[kind]))
        except ShapeError as error:
            name = metadata.get("name") if isinstance(metadata := document.get("metadata"), dict) else None
            raise BotError(f"{kind} {name or 'with no name'}: {error}", file, hint=error.hint) from None
    return manifests
