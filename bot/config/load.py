"""Finding and reading the config."""

from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from bot.config.images import Image
from bot.config.plane import PlaneTarget
from bot.config.project import CONFIG_NAME, Project
from bot.config.schema import Config, Gate, Ledger
from bot.config.section import Section
from bot.config.templates import TemplateTarget
from bot.data.inputs import Inputs
from bot.data.shapes import ShapeError, convert, nearest
from bot.errors import BotError
from bot.yaml.nodes import line_of
from bot.yaml.reader import read_yaml
from bot.yaml.values import Switch, read_scalar

T = TypeVar("T")
_BOOLEAN_KEYS = {
    key for shape in Section.__subclasses__() for key, kind in shape.__annotations__.items() if kind is bool
}
_KEYS = {key for shape in Section.__subclasses__() for key in shape.__struct_fields__}
_NAMED_SECTIONS: dict[str, Any] = {"images": Image, "targets": TemplateTarget, "gates": Gate, "ledgers": Ledger}


def _as_text(text: str) -> str | None:
    """Scalars stay text until the schema says otherwise, so that `run: true` is a command."""
    return None if read_scalar(text) is None else text


def _tidy(value: Any, key: object = None) -> Any:
    """A known key with no value counts as absent, and yes, no, on and off count as booleans."""
    if isinstance(value, dict):
        return {name: _tidy(item, name) for name, item in value.items() if item is not None or name not in _KEYS}
    if key in _BOOLEAN_KEYS and isinstance(value, str) and isinstance(switch := read_scalar(value), Switch):
        return bool(switch)
    return value


def _entry(value: Any, shape: type[T], *path: str) -> T:
    try:
        return convert(value, shape, strict=False)
    except ShapeError as error:
        raise ShapeError(error.cause, [*path, *error.path], error.hint) from None


def _config(raw: Any) -> Config:
    raw = _entry(raw, dict[str, Any])
    config = _entry({key: value for key, value in raw.items() if key not in _NAMED_SECTIONS}, Config)
    # Entry by entry, because msgspec's errors do not name the keys of a mapping.
    for section, shape in _NAMED_SECTIONS.items():
        entries: dict[str, Any] = _entry(raw.get(section, {}), dict[str, Any], section)
        for name, entry in entries.items():
            is_pack = shape is TemplateTarget and isinstance(entry, dict) and "pack" in entry
            entries[name] = _entry(entry, PlaneTarget if is_pack else shape, section, name)
        config = replace(config, **{section: entries})
    for name, target in config.targets.items():
        if isinstance(target, PlaneTarget) and target.image and target.image not in config.images:
            raise ShapeError("no such image", ["targets", name, "image"], nearest(target.image, list(config.images)))
    # An emptied file must not read as "remove every output".
    if not (config.targets or config.images or config.ledgers):
        raise ShapeError("the config has no targets, images or ledgers", [], "`manifest-bot init` writes an example.")
    return config


def read_config(text: str, name: str) -> Config:
    documents = [document for document in read_yaml(text, name, _as_text) if document is not None]
    if len(documents) > 1:
        raise BotError("the config must be one YAML document", name, hint="Remove the `---` between its parts.")
    try:
        return _config(_tidy(documents[0] if documents else {}))
    except ShapeError as error:
        raise BotError(str(error), name, line_of(text, error.path), hint=error.hint) from None


def repository_root(folder: Path) -> Path:
    """The top of the git working tree, or the folder itself where there is none."""
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), folder)


def find_config(given: Path | None) -> Path:
    if given:
        return given.parent.resolve() / given.name
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / CONFIG_NAME).exists():
            return folder / CONFIG_NAME
        if (folder / ".git").exists():
            break
    raise BotError(f"no {CONFIG_NAME} here or in a folder above", hint="Run `manifest-bot init`, or pass --config.")


def load_project(given: Path | None) -> Project:
    path = find_config(given)
    root = repository_root(path.parent)
    return Project(read_config(Inputs(path.parent, root).text(path.name), path.name), path, root)


def project_in(checkout: Path, project: Project) -> Project:
    """The same config as another checkout of the repository has it."""
    path = checkout / project.config_in_repo
    if not path.is_file():
        raise BotError("this config is not committed on the base", project.config_in_repo, hint="Commit and push it.")
    return load_project(path)
