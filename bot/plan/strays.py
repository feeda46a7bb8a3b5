"""Generated files that no lock lists any more, so that nothing would ever update or remove them."""

from collections.abc import Sequence

from bot.data.formats import YAML_SUFFIXES
from bot.paths import RepoPath, parent
from bot.plan.rendering import Rendering
from bot.render.output import HEADER
from bot.text import Line, listed

_MOST_NAMED = 20


def stray_warnings(strays: Sequence[RepoPath]) -> list[Line]:
    if not strays:
        return []
    advice = ". Delete each, or remove its first line to keep it by hand."
    return [["Generated, but in no lock, so never updated or removed: ", *listed(strays, _MOST_NAMED), advice]]


def find_strays(rendering: Rendering) -> list[RepoPath]:
    """The files under an evaluated `output` that start with the bot's header."""
    tree = rendering.project.tree
    # A pack reads every file in the folders that it lists, strays too.
    listed_folders = set(map(rendering.inputs.path_of, rendering.inputs.listings))
    sources = [path for path in rendering.inputs.files if parent(path) not in listed_folders]
    known = {*rendering.old_lock.outputs, *rendering.lock.outputs, *sources}
    for neighbour in rendering.neighbours:
        known |= neighbour.outputs
    evaluated = [one for one in rendering.project.instances if one.name in rendering.outputs]
    folders = {rendering.inputs.path_of(instance.target.output) for instance in evaluated}
    unknown = {path for folder in folders for path in tree.files_below(folder)} - known
    header = HEADER.strip().encode()
    strays = [path for path in unknown if path.endswith(YAML_SUFFIXES) and tree.starts_with(path, header)]
    return sorted(set(strays) - tree.ignored(strays).keys())
