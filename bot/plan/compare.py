"""What must change for a folder to hold a render's result. Every path passes the guard here."""

import os
import posixpath
from collections.abc import Collection, Iterator, Mapping

from bot.data.globs import is_within
from bot.data.inputs import existing
from bot.encoding import with_lf
from bot.errors import BotError
from bot.plan.guard import Guard, folded, refusal
from bot.plan.lock import digest_of
from bot.plan.model import Change, Foreign, Plan
from bot.render.output import HEADER, Output
from bot.text import listed


def _check_distinct(files: Mapping[str, Output]) -> None:
    """Outputs must be able to exist together, on file systems that ignore letter case too."""
    seen: dict[str, tuple[str, str]] = {}
    for path in files:
        spelling = path
        while spelling:
            known = seen.setdefault(folded(spelling), (spelling, path))
            if known[1] != path:
                if known[0] != spelling or spelling in files:
                    cause = f"{path} cannot exist beside {known[1]}, which {files[known[1]].source} writes"
                    raise BotError(cause, files[path].source, hint="Paths must differ by more than letter case.")
                break
            spelling = spelling.rpartition("/")[0]


def _output_changes(plan: Plan, guard: Guard, removed: Collection[str]) -> Iterator[Change]:
    renamed = {folded(path) for path in removed}
    for path, (target, file) in plan.files().items():
        guard.check_place(path)
        guard.check_output(path)
        old, was_executable = existing(guard.absolute(path))
        # Where letter case is ignored, what was just read is the file that is about to be removed.
        if old and folded(path) in renamed and posixpath.basename(path) not in os.listdir(_parent(guard, path)):
            old = None
        if old is None or with_lf(old) != with_lf(file.content) or was_executable != file.executable:
            yield Change(
                path=path,
                old=old,
                new=file.content,
                executable=file.executable,
                mode_changes=old is not None and was_executable != file.executable,
                target=target,
                foreign=_foreign(plan, path, old)
                if old is not None and with_lf(old) != with_lf(file.content)
                else None,
            )


def _parent(guard: Guard, path: str) -> str:
    return posixpath.dirname(guard.absolute(path))


def _foreign(plan: Plan, path: str, old: bytes) -> Foreign | None:
    digests = plan.old_lock.outputs.get(path)
    return "unlisted" if digests is None else None if digest_of(old) in digests else "edited"


def _removals(plan: Plan, guard: Guard) -> Iterator[Change]:
    folders = {name: plan.inputs.real_name(target.output) for name, target in plan.project.config.targets.items()}
    produced, strays = {digests[0] for digests in plan.lock.outputs.values()}, []
    for path in sorted(plan.old_lock.outputs.keys() - plan.lock.outputs.keys()):
        guard.check_place(path)
        if path != os.path.relpath(guard.absolute(path), plan.project.folder):
            raise refusal(path, "the lock does not spell it as manifest-bot does")
        if (old := existing(guard.absolute(path))[0]) is None:
            continue
        guard.check_output(path)
        holders = [name for name, folder in folders.items() if is_within(path, folder)]
        foreign = _foreign(plan, path, old)
        # After a target has moved or gone, the lock's word is not enough: the bytes must show that they are ours.
        if not holders and (foreign or not (old.startswith(HEADER.strip().encode()) or digest_of(old) in produced)):
            strays.append(path)
        target = max(holders, key=lambda name: len(folders[name]), default=None)
        yield Change(path=path, old=old, new=None, target=target, foreign=foreign)
    if strays:
        cause = f"the lock lists files that are outside every `output`: {''.join(listed(strays, 20))}"
        raise BotError(cause, plan.project.lock_name, hint="Delete them yourself, or delete their lines from the lock.")


def _repins(plan: Plan, guard: Guard) -> Iterator[Change]:
    for real, content in plan.inputs.edits.items():
        path = os.path.relpath(real, plan.project.folder)
        guard.check_place(path)
        guard.check_owner(path)
        old, executable = existing(real)
        if old != content:
            yield Change(path=path, old=old, new=content, kind="repin", executable=executable)


def changes_to(plan: Plan, files: Mapping[str, Output]) -> list[Change]:
    guard, project = Guard(plan.project, plan.inputs), plan.project
    _check_distinct(files)
    changes = list(_removals(plan, guard))
    changes += _output_changes(plan, guard, [change.path for change in changes])
    changes += _repins(plan, guard)
    old, new = existing(str(project.lock_path))[0], plan.lock_content
    if old is None or with_lf(old) != new:
        guard.check_lock()
        changes.append(Change(path=project.lock_name, old=old, new=new, kind="lock"))
    return sorted(changes, key=lambda change: change.path)
