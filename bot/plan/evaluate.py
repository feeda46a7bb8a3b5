"""A tree and pins to the files that they give. Nothing is written."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from bot.config.project import Project
from bot.config.scopes import ENVIRONMENT_PLACEHOLDER, Scope, instances, scopes
from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.limits import MAX_OUTPUT_BYTES, MAX_OUTPUTS, too_many_outputs, too_much_output
from bot.paths import RepoPath, folded, is_within
from bot.plan.lock import Lock, Slot, digest_of, read_lock
from bot.plan.neighbours import Neighbour, find_neighbours
from bot.plan.pins import PinChoices, PinFinder
from bot.plan.rendering import Rendering
from bot.plan.scope import Access, ScopeRendering, render_scope
from bot.render.output import HEADER, Output, add_output
from bot.text import listed

_NO_CHOICES = PinChoices()
_OFFLINE = Access()


class Evaluator:
    """Evaluates one project any number of times: for some of its scopes or all, and with other pins."""

    def __init__(self, project: Project, access: Access = _OFFLINE) -> None:
        self.project = project
        self.access = access
        self.lock = read_lock(project.tree, project.lock_path)
        self._probes: dict[Scope, ScopeRendering | None] = {}
        self._neighbours_outputs: dict[RepoPath, set[RepoPath] | None] = {}

    def evaluate(self, only: Collection[Scope] | None = None, choices: PinChoices = _NO_CHOICES) -> Rendering:
        """The scopes that are not in `only` keep their files and their part of the lock."""
        inputs = self.project.inputs()
        inputs.read(self.project.config_name)
        wanted = [scope for scope in scopes(self.project.config) if only is None or scope in only]
        parts = [render_scope(self.pin_finder(scope, inputs, choices), self.access) for scope in wanted]
        if only is None:
            _check_environment_repins(self.project, parts)
        files = _merged(outputs for part in parts for outputs in part.outputs.values())
        self._check_other_scopes(files, wanted)
        removed, released = self._leftovers(files, wanted)
        return Rendering(
            project=self.project,
            inputs=inputs,
            parts=parts,
            removed=removed,
            old_lock=self.lock,
            lock=self._new_lock(parts, files, {*removed, *released}),
            neighbours=[self._without_moved(neighbour, files) for neighbour in self.neighbours],
            limited_to=only,
        )

    def pin_finder(self, scope: Scope, inputs: Inputs, choices: PinChoices = _NO_CHOICES) -> PinFinder:
        return PinFinder(self.project, scope, inputs, self.lock, choices, self.is_used)

    def _probe(self, scope: Scope) -> ScopeRendering | None:
        """A scope as it renders today, to learn what it uses and makes. None where it does not render."""
        if scope not in self._probes:
            try:
                finder = self.pin_finder(scope, self.project.inputs())
                self._probes[scope] = render_scope(finder, Access(allow_pending=True))
            except BotError:
                self._probes[scope] = None
        return self._probes[scope]

    def is_used(self, slot: Slot) -> bool:
        """A scope that does not render may use anything."""
        probe = self._probe(slot.environment)
        return probe is None or slot.image in probe.pins or slot.image in probe.unpinned

    def _files_of(self, scope: Scope) -> dict[RepoPath, Output] | None:
        probe = self._probe(scope)
        if probe is None:
            return None
        return {path: file for outputs in probe.outputs.values() for path, file in outputs.items()}

    @cached_property
    def _output_folders(self) -> list[tuple[RepoPath, str, Scope]]:
        """Each instance's folder, name and scope, the deepest folder first."""
        inputs = self.project.inputs()
        folders = [(inputs.path_of(one.target.output), one.name, one.scope) for one in instances(self.project.config)]
        return sorted(folders, key=lambda found: len(found[0]), reverse=True)

    def _scopes_around(self, path: RepoPath) -> list[Scope]:
        """The scopes that have an `output` in which this path lies."""
        return [scope for folder, _, scope in self._output_folders if is_within(path, folder)]

    def _owner(self, path: RepoPath) -> Scope:
        """The scope whose evaluation removes a locked output, once nothing makes it any more."""
        recorded = self.lock.environments.get(path)
        around = self._scopes_around(path)
        if around and recorded not in around:
            return around[0]
        return recorded if recorded in self.project.config.environments else None

    def _check_other_scopes(self, files: dict[RepoPath, Output], wanted: list[Scope]) -> None:
        """Two scopes that are evaluated apart would otherwise take turns to overwrite one file."""
        if len(wanted) == len(scopes(self.project.config)):
            return
        others = {self._owner(path) for path in files.keys() & self.lock.outputs.keys()} - set(wanted)
        for scope in others:
            for path, theirs in (self._files_of(scope) or {}).items():
                if path in files:
                    add_output({path: files[path]}, path, theirs)

    @cached_property
    def neighbours(self) -> list[Neighbour]:
        return find_neighbours(self.project)

    def _outputs_of(self, neighbour: Neighbour) -> set[RepoPath] | None:
        """What another config renders today, or None where it does not render."""
        if neighbour.project and neighbour.config_path not in self._neighbours_outputs:
            other = Evaluator(neighbour.project)
            found = [other._files_of(scope) for scope in scopes(neighbour.project.config)]
            paths = {path for files in found for path in files or ()}
            self._neighbours_outputs[neighbour.config_path] = None if None in found else paths
        return self._neighbours_outputs.get(neighbour.config_path)

    def _without_moved(self, neighbour: Neighbour, files: Mapping[RepoPath, Output]) -> Neighbour:
        """A neighbour's lock may still list the outputs of a target that has moved from there to here."""
        contested = neighbour.outputs & files.keys()
        still_theirs = self._outputs_of(neighbour) if contested else None
        if still_theirs is None:
            return neighbour
        return neighbour._replace(outputs=neighbour.outputs - (contested - still_theirs))

    def _leftovers(
        self, files: Mapping[RepoPath, Output], wanted: list[Scope]
    ) -> tuple[dict[RepoPath, str | None], set[RepoPath]]:
        """The locked outputs to remove, each with its target, and those that another config has taken over."""
        removed: dict[RepoPath, str | None] = {}
        released: set[RepoPath] = set()
        for path in sorted(self.lock.outputs.keys() - files.keys()):
            if self._owner(path) not in wanted:
                continue
            by_scopes = [self._files_of(scope) for scope in set(self._scopes_around(path)) - set(wanted)]
            by_neighbours = [self._outputs_of(other) for other in self.neighbours if other.may_produce(path)]
            if any(made is not None and path in made for made in by_neighbours):
                released.add(path)
            # While something that may make the file does not render, the file stays.
            elif all(made is not None and path not in made for made in [*by_scopes, *by_neighbours]):
                holders = (name for folder, name, _ in self._output_folders if is_within(path, folder))
                removed[path] = next(holders, None)
        self._check_removable([path for path, target in removed.items() if target is None], files)
        return removed, released

    def _check_removable(self, outside_outputs: list[RepoPath], files: Mapping[RepoPath, Output]) -> None:
        """After a target has moved or gone, the lock's word is not enough: the bytes must show that they are ours."""
        if not outside_outputs:
            return
        present_digests = {digest_of(file.content) for file in files.values()}
        doubtful = []
        for path in outside_outputs:
            content = self.project.tree.content(path)
            if content is None:
                continue
            looks_generated = content.startswith(HEADER.strip().encode()) or digest_of(content) in present_digests
            if not (looks_generated and digest_of(content) in self.lock.outputs[path]):
                doubtful.append(self.project.name_of(path))
        if doubtful:
            cause = f"the lock lists files that are outside every `output`: {''.join(listed(doubtful, 20))}"
            hint = "Delete them yourself, or delete their lines from the lock."
            raise BotError(cause, self.project.lock_name, hint=hint)

    def _new_lock(self, parts: list[ScopeRendering], files: Mapping[RepoPath, Output], gone: set[RepoPath]) -> Lock:
        config = self.project.config
        evaluated = {part.scope for part in parts}
        # The part of an environment that the config no longer has goes with what is outside every environment.
        kept_scopes = {slot.environment for slot in self.lock.pins} - evaluated
        if None in evaluated:
            kept_scopes &= config.environments.keys()
        pins = {slot: pin for slot, pin in self.lock.pins.items() if slot.environment in kept_scopes}
        outputs = {path: digests for path, digests in self.lock.outputs.items() if path not in gone}
        outputs |= {path: (digest_of(file.content),) for path, file in files.items()}
        environments = {path: name for path, name in self.lock.environments.items() if path in outputs}
        records = self.lock.records
        for part in parts:
            pins |= {Slot(image, part.scope): pin for image, pin in part.pins.items()}
            paths = [path for made in part.outputs.values() for path in made]
            if part.scope is None:
                records = part.records
                environments = {path: environments[path] for path in environments.keys() - paths}
            else:
                environments |= {path: part.scope for path in paths if self._is_new_to(part.scope, path)}
        lock = Lock(pins, records, outputs, environments)
        if config.environments:
            self._settle_starting_pins(lock, evaluated)
        for slot, digests in self.lock.taken_back.items():
            if slot in pins and pins[slot].reference.digest not in digests:
                lock.taken_back[slot] = digests
        return lock

    def _is_new_to(self, scope: Scope, path: RepoPath) -> bool:
        """A file that two environments make alike stays with the one that the lock names."""
        recorded = self.lock.environments.get(path)
        if recorded is None or recorded == scope or recorded not in self._scopes_around(path):
            return True
        theirs = self._files_of(recorded)
        return theirs is not None and path not in theirs

    def _settle_starting_pins(self, lock: Lock, evaluated: set[Scope]) -> None:
        """The pins from before there were environments stay until every environment has started from them."""
        config = self.project.config
        started = {slot.environment for slot in lock.pins} | set(lock.environments.values()) | evaluated
        for image, pin in self.lock.pins_in(None).items():
            if image not in config.images:
                continue
            waiting = (Slot(image, name) for name in config.environments if name not in started)
            if any(map(self.is_used, waiting)):
                lock.pins.setdefault(Slot(image), pin)
            elif None not in evaluated and not self.is_used(Slot(image)):
                del lock.pins[Slot(image)]


def _merged(outputs: Iterable[Mapping[RepoPath, Output]]) -> dict[RepoPath, Output]:
    merged: dict[RepoPath, Output] = {}
    for files in outputs:
        for path, output in files.items():
            if merged.setdefault(path, output) is not output:
                add_output({path: merged[path]}, path, output)
    if len(merged) > MAX_OUTPUTS:
        raise too_many_outputs()
    if sum(len(output.content) for output in merged.values()) > MAX_OUTPUT_BYTES:
        raise too_much_output()
    _check_distinct(merged)
    return merged


def _check_distinct(files: Mapping[RepoPath, Output]) -> None:
    """Outputs must be able to exist together, on file systems that ignore letter case too."""
    # For each file and folder: how it is spelled, and the first output at or below it.
    seen: dict[str, tuple[str, RepoPath]] = {}
    for path in files:
        place: str = path
        while place:
            spelling, first = seen.setdefault(folded(place), (place, path))
            if first == path:
                place = place.rpartition("/")[0]
            elif spelling == place and place not in files:
                break
            else:
                cause = f"{path} cannot exist beside {first}, which {files[first].source} writes"
                raise BotError(cause, files[path].source, hint="Paths must differ by more than letter case.")


def _check_environment_repins(project: Project, parts: list[ScopeRendering]) -> None:
    """One environment may lack an image's `repin` files. If all do, the pattern is wrong."""
    found = {name for part in parts if part.scope for name in [*part.repinned.matched, *part.unpinned]}
    for name, image in project.config.images.items():
        patterns = [pattern for pattern in image.repin if ENVIRONMENT_PLACEHOLDER in pattern]
        if patterns and name not in found:
            cause = f"images.{name}.repin: in no environment does {', '.join(patterns)} name this image"
            raise BotError(cause, project.config_name, hint="List hand-written files that use this image.")
