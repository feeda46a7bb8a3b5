"""The environments that may be taking over from an old layout, and that the lock does not show to have done so.

Scopes are merged apart, in any order. What the old layout left stays until then, so that manifests are never missing.
"""

from collections.abc import Callable, Iterable

from bot.config.scopes import Scope
from bot.plan.lock import Lock
from bot.plan.scope import ScopeRendering


class Handover:
    """`probe` gives a scope as it renders today, or None where it does not render."""

    def __init__(self, lock: Lock, probe: Callable[[Scope], ScopeRendering | None]) -> None:
        self._lock = lock
        self._probe = probe
        self._started = lock.started_scopes
        self._adds_outputs: dict[str, bool] = {}

    def _has_outputs_to_add(self, environment: str) -> bool:
        if environment not in self._adds_outputs:
            probe = self._probe(environment)
            self._adds_outputs[environment] = probe is not None and bool(probe.files.keys() - self._lock.outputs.keys())
        return self._adds_outputs[environment]

    def _is_yet_to_start(self, environment: str) -> bool:
        if environment in self._started:
            return False
        probe = self._probe(environment)
        # One with no pins and no outputs never appears in the lock.
        return probe is None or bool(probe.pins or probe.unpinned) or self._has_outputs_to_add(environment)

    def yet_to_start(self, environments: Iterable[str]) -> set[str]:
        return set(filter(self._is_yet_to_start, environments))

    def yet_to_add(self, environments: Iterable[str]) -> set[str]:
        """Also those that have started, and that make a file which the lock lacks."""
        return {name for name in environments if self._is_yet_to_start(name) or self._has_outputs_to_add(name)}
