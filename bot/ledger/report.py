"""Reading a ledger and its evidence, and what to show of them."""

import hashlib
import shlex
from collections.abc import Collection, Iterator
from typing import Any

from msgspec import Struct

from bot.config.project import CONFIG_NAME, Project
from bot.config.schema import Ledger
from bot.data.formats import read_data
from bot.data.inputs import Inputs
from bot.data.json_reader import read_json
from bot.data.shapes import ShapeError, convert
from bot.diff.compare import compare
from bot.diff.masking import Masker
from bot.diff.rows import describe
from bot.encoding import with_lf
from bot.errors import BotError
from bot.ledger.state import State, Verdict, decide
from bot.text import Code, Line
from bot.yaml.paths import format_path, label_of


class LedgerReport(Struct, frozen=True, kw_only=True):
    name: str
    state: State
    id: str | None = None
    headline: Line = ()
    # Name, before, after.
    figures: list[tuple[str, str, str]] = []
    entries: list[Line] = []
    instruction: str = ""
    command: str = ""


def _figures(verdict: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    outcome = verdict.get("outcome") or {}
    for name in (key.removesuffix("_before") for key in outcome if key.endswith("_before")):
        if f"{name}_after" in outcome:
            yield name, label_of(outcome[f"{name}_before"]), label_of(outcome[f"{name}_after"])


def _masked(policy: Any, masker: Masker) -> Any:
    """A rule named `hardcoded-secret` holds no secret."""
    if isinstance(policy, dict) and all(isinstance(entry, dict) for entry in policy.values()):
        return {rule: masker.document(entry, (rule,)) for rule, entry in policy.items()}
    return masker.document(policy)


def _entries(ledger: Any, candidate: Any, verdict: Verdict, masker: Masker) -> Iterator[Line]:
    rationales = {edit.rule_id: edit.rationale for edit in verdict.edits if edit.rationale}
    for difference in compare(_masked(ledger, masker), _masked(candidate, masker)):
        rationale = rationales.get(difference.path[0]) if difference.path else None
        change = [span for line in describe(difference, masker.scrub) for span in (" ", *line)]
        yield [Code(format_path(difference.path)), ":", *change, f" ({label_of(rationale)})" if rationale else ""]


def _exists(name: str, inputs: Inputs) -> bool:
    return inputs.exists(name)


def _read_verdict(name: str, inputs: Inputs) -> tuple[Verdict, dict[str, Any]]:
    raw = read_json(inputs.text(name), name)
    try:
        return convert(raw, Verdict), raw
    except ShapeError as error:
        raise BotError(
            f"not a verdict: {error}", name, hint="It is true or false, with no quotes." * (error.path == ["accepted"])
        ) from None


def ledger_report(project: Project, name: str, inputs: Inputs, carried: Collection[str] = ()) -> LedgerReport:
    """`carried` are the files that only a pull request holds so far."""
    files: Ledger = project.config.ledgers[name]
    if not _exists(files.verdict, inputs):
        return LedgerReport(name=name, state="none", headline=[Code(name), " has no verdict."])
    verdict, raw = _read_verdict(files.verdict, inputs)
    present = [file for file in (files.path, files.candidate, files.verdict) if _exists(file, inputs)]
    if verdict.accepted and files.candidate not in present:
        raise BotError(
            "the verdict is accepted, but there is no candidate", files.candidate, hint="Add it, or delete the verdict."
        )

    def policy(file: str) -> Any:
        # Both by the ledger's format, since adopting copies the candidate's bytes.
        return read_data(inputs.text(file), file, like=files.path) if verdict.accepted and file in present else {}

    ledger, candidate = policy(files.path), policy(files.candidate)
    state, why = decide(ledger, candidate, verdict)
    digests = [(file, hashlib.sha256(with_lf(inputs.read(file))).hexdigest()) for file in present]
    evidence_id = hashlib.sha256(repr(digests).encode()).hexdigest()[:12]
    config = [] if project.config_path == CONFIG_NAME else ["--config", project.config_path]
    is_carried = any(inputs.path_of(file) in carried for file in (files.candidate, files.verdict))
    first = "merge the pull request, pull, and " if is_carried else ""
    is_open = state in ("awaiting", "stale")
    return LedgerReport(
        name=name,
        state=state,
        id=evidence_id,
        headline=[Code(files.path), f" is {'awaiting adoption' if state == 'awaiting' else state}; ", *why, "."],
        figures=list(_figures(raw)) if is_open else [],
        entries=list(_entries(ledger, candidate, verdict, Masker(project.config.diff))) if is_open else [],
        instruction=f"To adopt it, {first}run this in your own checkout:",
        command=shlex.join(["manifest-bot", "adopt", name, "--id", evidence_id, *config]),
    )


def ledger_reports(project: Project, carried: Collection[str] = ()) -> list[LedgerReport]:
    return [ledger_report(project, name, project.inputs(), carried) for name in project.config.ledgers]


def ledger_states(reports: list[LedgerReport]) -> dict[str, dict[str, str | None]]:
    """The `ledgers` key of `--json`."""
    return {report.name: {"state": report.state, "id": report.id} for report in reports}
