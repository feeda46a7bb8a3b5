"""The workflows that `init` writes."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bot import TEMPLATES
from bot.config.templates import JinjaOptions, TemplateTarget
from bot.data.inputs import Inputs
from bot.git.repository import GitError, Repository
from bot.render.tree import render_templates

UNKNOWN_ACTION = f"OWNER/manifest-bot@{'0' * 40}"
# Workflows have `${{ }}` of their own.
_TARGET = TemplateTarget(
    templates=(), output=".", header=False, jinja=JinjaOptions(variable_start_string="<<", variable_end_string=">>")
)


def installed_action() -> str:
    """The GitHub repository and commit that this copy was installed from, as pip recorded them."""
    with suppress(metadata.PackageNotFoundError, LookupError, GitError, OSError):
        source = json.loads(metadata.distribution("manifest-bot").read_text("direct_url.json") or "{}")
        url, commit = source["url"], source.get("vcs_info", {}).get("commit_id")
        if url.startswith("file:") and (checkout := Path(unquote(urlsplit(url).path))).is_dir():
            clone = Repository(checkout)
            url, commit = clone.run("remote", "get-url", "origin"), commit or clone.run("rev-parse", "HEAD")
        if commit and (place := re.search(r"(?<![\w.-])github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", url)):
            return f"{place[1]}@{commit}"
    return UNKNOWN_ACTION


def workflows(
    root: Path, configs: Sequence[str], action: str, branch: str, *, hourly: bool = False
) -> dict[str, bytes]:
    """By path from the top of the repository. Each config is one job of a matrix."""
    values = {"configs": list(configs), "action": action, "branch": branch}
    outputs = render_templates(_TARGET, Inputs.of_folder(root), values, bundled=TEMPLATES / "workflows")
    return {f".github/workflows/{name}": output.content for name, output in outputs.items()}
