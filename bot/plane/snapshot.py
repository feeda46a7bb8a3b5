"""A Run with its Tasks and Workspaces, read from the outputs on one side of a change."""

from collections.abc import Callable, Mapping
from typing import Any

from bot.errors import BotError
from bot.plane.chain import LOOP_STEPS
from bot.plane.kinds import Entry, Manifest, Run, Task, Workspace, read_manifests
from bot.yaml.split import split_documents

Reader = Callable[[str], list[Manifest]]


def read_leniently(text: str) -> list[Manifest]:
    """The old side may have been broken by hand. The rest of the review says so."""
    try:
        return list(read_manifests(text, "").values())
    except BotError:
        return []


class Snapshot:
    """`files` are by path in the plane. Two snapshots that share a caching `read` parse equal documents once."""

    def __init__(self, run: str, files: Mapping[str, bytes], read: Reader) -> None:
        self.files = files
        self._read = read
        run_file = f"runs/{run}.yaml"
        self.note = _note_in(self._text(run_file))
        self.entries: dict[str, Entry] = {}
        for manifest in self._manifests(run_file, Run):
            self.entries |= {entry.name: entry for entry in manifest.spec.tasks}
        self.tasks: dict[str, Task] = {task.metadata.name: task for task in self._manifests(f"tasks/{run}.yaml", Task)}
        self.cases: set[str] = set()
        for entry in self.entries.values():
            case = entry.task.removeprefix("repo-facts-")
            if entry.name == f"{case}-facts":
                self.cases.add(case)

    def _text(self, path: str) -> str:
        return self.files.get(path, b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    def _manifests(self, path: str, kind: type) -> list[Any]:
        manifests = []
        for document in split_documents(self._text(path)):
            manifests += [manifest for manifest in self._read(document) if isinstance(manifest, kind)]
        return manifests

    def workspaces_in(self, path: str) -> list[Workspace]:
        return self._manifests(path, Workspace)

    def case_and_step(self, entry: str) -> tuple[str | None, str]:
        """An entry of the loop has no case. Ids and steps may both hold hyphens, so the longest id wins."""
        case = entry
        while entry not in LOOP_STEPS and "-" in case:
            case = case.rpartition("-")[0]
            if case in self.cases:
                return case, entry.removeprefix(f"{case}-")
        return None, entry

    def step_of(self, entry: str) -> str:
        return self.case_and_step(entry)[1]

    def steps(self) -> dict[str, list[str]]:
        """Each step, with those that it waits for. Every case has the same chain."""
        needs: dict[str, list[str]] = {}
        for entry in self.entries.values():
            step = self.step_of(entry.name)
            if step not in needs:
                needs[step] = list(dict.fromkeys(map(self.step_of, entry.needs)))
        return needs


def _note_in(run_text: str) -> str | None:
    """The comment below the header."""
    second_line = run_text.partition("\n")[2].partition("\n")[0]
    return second_line.removeprefix("# ") if second_line.startswith("# ") else None
