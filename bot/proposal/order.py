"""Which data lanes must be merged before another, and whether they ever can be."""

from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple

from bot.config.scopes import Scope
from bot.config.templates import TemplateTarget
from bot.data.inputs import Inputs
from bot.errors import BotError
from bot.packs import Job
from bot.paths import is_within
from bot.plan.evaluate import Evaluator
from bot.plan.pack_checks import writers_to_follow
from bot.plan.rendering import Rendering
from bot.plan.targets import job_for


class Wait(NamedTuple):
    """Why no part of a data lane can be proposed yet."""

    reason: str
    # Whether no merge will end it, because the lanes that it waits for wait too.
    is_deadlock: bool


def in_words(scopes: Collection[Scope]) -> str:
    return ", ".join(sorted(scope or "what is outside every environment" for scope in scopes))


def _changes_a_packs_folder(rendering: Rendering) -> bool:
    targets = rendering.project.config.targets.values()
    path_of = rendering.project.inputs().path_of
    folders = [path_of(target.output) for target in targets if not isinstance(target, TemplateTarget)]
    changed = {path for path, _ in rendering.old_lock.outputs.items() ^ rendering.lock.outputs.items()}
    return any(is_within(path, folder) for folder in folders for path in changed)


class MergeOrder:
    """The waits among the data lanes of one round.

    `evaluate` gives one scope with its data changes. It is called only where lanes may depend on each other.
    """

    def __init__(self, evaluator: Evaluator, evaluate: Callable[[Scope], Rendering]) -> None:
        self._evaluator = evaluator
        self._evaluate = evaluate
        self._rendering_of = cache(self._try_to_evaluate)

    def _try_to_evaluate(self, scope: Scope) -> Rendering | None:
        try:
            return self._evaluate(scope)
        except BotError:
            return None

    def _job_with(self, inputs: Inputs) -> Job:
        return job_for("", self._evaluator.pin_finder(None, inputs), {}, self._evaluator.access)

    def _needed_by_packs(self, rendering: Rendering) -> set[Scope]:
        return writers_to_follow(rendering, self._rendering_of, self._job_with)

    def _is_unchecked(self, rendering: Rendering) -> bool:
        """A pack's own targets are in no environment, and only with those can it check its folders."""
        (part,) = rendering.parts
        return part.scope is not None and _changes_a_packs_folder(rendering) and self._rendering_of(None) is None

    def _ahead_of(self, rendering: Rendering) -> set[Scope]:
        return self._evaluator.must_follow(rendering) | self._needed_by_packs(rendering)

    def can_go_now(self, scope: Scope) -> bool:
        """Whether a scope has a change that needs no other merge first."""
        rendering = self._rendering_of(scope)
        return rendering is not None and rendering.lock != rendering.old_lock and not self._ahead_of(rendering)

    def _is_deadlock(self, first: Collection[Scope]) -> bool:
        """Whether none of these scopes can go now, nor any that they wait for in turn."""
        unseen = set(first)
        seen: set[Scope] = set()
        while unseen:
            scope = unseen.pop()
            seen.add(scope)
            rendering = self._rendering_of(scope)
            # The error of one that does not render tells a person what to do.
            if rendering is None or self.can_go_now(scope):
                return False
            unseen |= {*self._ahead_of(rendering), *rendering.awaited} - seen
        return True

    def wait_of(self, rendering: Rendering) -> Wait | None:
        """Why the lane with this rendering of one scope has to wait, if it does."""
        if self._is_unchecked(rendering):
            reason = f"a pack's folder cannot be checked with it while {in_words([None])} does not render"
            return Wait(reason, is_deadlock=False)
        receivers = self._evaluator.must_follow(rendering)
        first = receivers | self._needed_by_packs(rendering)
        if not first:
            return None
        changes = f"the changes to {in_words(first)}"
        if self._is_deadlock(first):
            cure = "run `manifest-bot render`, and commit all of it at once"
            return Wait(f"it needs {changes}, which cannot be merged alone either: {cure}", is_deadlock=True)
        if receivers:
            return Wait(f"manifests that it drops stay until {changes} are merged", is_deadlock=False)
        return Wait(f"a pack's folder would not load with it until {changes} are merged", is_deadlock=False)
