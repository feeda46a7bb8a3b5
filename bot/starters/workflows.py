"""The workflows that `init` writes."""

import json
import re
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bot import TEMPLATES
from bot.config.templates import JinjaOptions, TemplateTarget
from bot.data.inputs import Inputs
from bot.git.repository import GitError, Repository
from bot.render.tree import render_templates

UNKNOWN_ACTION = f"OWNER/manifest-bot@{'0' * 40}"
_ON_GITHUB = re.compile(r"(?<![\w.-])github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$")
# Workflows have `${{ }}` of their own.
_TARGET = TemplateTarget(
    templates=(), output=".", header=False, jinja=JinjaOptions(variable_start_string="<<", variable_end_string=">>")
)


def _installed_from() -> tuple[str, str | None]:
    """The address and the commit that pip recorded. For a clone on this machine, the address is its `origin`."""
    source = json.loads(metadata.distribution("manifest-bot").read_text("direct_url.json") or "{}")
    url = source["url"]
    commit = source.get("vcs_info", {}).get("commit_id")
    folder = Path(unquote(urlsplit(url).path))
    if url.startswith("file:") and folder.is_dir():
        clone = Repository(folder)
        return clone.origin_url(), commit or clone.commit_of("HEAD")
    return url, commit


def installed_action() -> str:
    """The GitHub repository and commit that this copy was installed from, or a placeholder."""
    try:
        url, commit = _installed_from()
    except (metadata.PackageNotFoundError, LookupError, GitError, OSError):
        return UNKNOWN_ACTION
    on_github = _ON_GITHUB.search(url)
    if not commit or not on_github:
        return UNKNOWN_ACTION
    return f"{on_github[1]}@{commit}"


def workflows(
    root: Path, configs: Sequence[str], action: str, branch: str, *, hourly: bool = False
) -> dict[str, bytes]:
    """By path from the top of the repository. `hourly` is for configs with `after` or `automerge`."""
    values = {
        "configs": list(configs),
        "action": action,
        "branch": branch,
        "hourly": hourly,
        "submodules": (root / ".gitmodules").is_file(),
    }
    outputs = render_templates(_TARGET, Inputs.of_folder(root), values, bundled=TEMPLATES / "workflows")
    return {f".github/workflows/{name}": output.content for name, output in outputs.items()}
