"""The values that the pack's templates print."""

import hashlib
import json
from typing import Any

import msgspec

from bot.config.plane import Loop, PlaneTarget
from bot.plane import costs
from bot.plane.measurement import Measured
from bot.plane.names import ax_name, repository_key
from bot.plane.ranges import Fix

_TRIAGE_BASIS = "Each triage row's usd less the price of its token usage, never below zero, summed."
_RANGES_BASIS = "The {} side of each hunk of git diff -U0 from the vulnerable to the fixed commit."


def _embedded(value: Any) -> str:
    """The text of `json.dumps(value, indent=1, sort_keys=True)`, whose own indenting is slow."""
    return msgspec.json.format(json.dumps(value, sort_keys=True), indent=1)


def _compact(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def case_values(measured: Measured, target: PlaneTarget, digest: str, fix: Fix | None) -> dict[str, Any]:
    case, candidates, rows = measured.case, measured.candidates, measured.rows
    kept = sorted(c for row in rows for c in row.candidates if row.kept is None or c[1] in row.kept)
    recorded_usd, sites = costs.recorded_usd(rows), {f"{path}::{function}" for path, function, _ in candidates}
    about: dict[str, Any] = {
        "id": case.id,
        "family": case.family,
        "sites": case.sites,
        "sites_in_set": [site for site in case.sites if site in sites],
        "cost": {
            "candidates_before_triage": len(candidates),
            "recorded_usd": recorded_usd,
            "recorded_triage_usd": costs.recorded_triage_usd(rows, target.prices),
            "recorded_triage_basis": _TRIAGE_BASIS,
        },
    }
    if fix:
        about |= {"ranges": fix.old, "ranges_basis": _RANGES_BASIS.format("old")}
    if fix and target.loop:
        about |= {"fixed_ranges": fix.new, "fixed_ranges_basis": _RANGES_BASIS.format("new")}
    labels = {f"{row.path}::{function}": label for row in rows for function, label in (row.triage or {}).items()}
    files = {
        "candidates.json": {"id": case.id, "family": case.family, "candidates": kept},
        "functions.json": [{"path": path, "function": function, "line": line} for path, function, line in kept],
        "case.json": about,
        "triage.json": {"candidates": candidates, "kept": kept, "triage": labels},
    }
    functions = hashlib.sha256("\n".join(sorted({function for _, function, _ in kept})).encode(errors="replace"))
    memory_key = {"candidates": functions.hexdigest()[:16], "image": digest, "pin": case.vulnerable}
    return {
        "id": case.id,
        "repo": case.repo,
        "vulnerable": case.vulnerable,
        "fixed": case.fixed,
        "workspaces": {side: ax_name(case.id, side) for side in workspace_sides(target)},
        "files": {name: _embedded(content) for name, content in files.items()},
        "memory_key": _compact(memory_key | {"repo": repository_key(case.repo)}),
        "candidates": len(candidates),
        "kept": len(kept),
        "usd": costs.usd_budget(recorded_usd, len(candidates), target),
        "calls": costs.call_budget(kept),
    }


def workspace_sides(target: PlaneTarget) -> tuple[str, ...]:
    return ("vulnerable", "inputs", "fixed") if target.loop else ("vulnerable", "inputs")


def loop_values(loop: Loop) -> dict[str, Any]:
    populations = sorted(loop.populations)
    return {
        **msgspec.structs.asdict(loop),
        "workspace": ax_name("openultrasast", loop.commit[:12]),
        "populations": json.dumps(populations),
        "snapshot": _compact({"catalog": loop.catalog, "manifest": loop.manifest, "populations": populations}),
    }


def note(cases: list[dict[str, Any]]) -> str:
    candidates, kept = (sum(case[key] for case in cases) for key in ("candidates", "kept"))
    ceiling = costs.VERIFY_PASSES * costs.total(case["usd"] for case in cases)
    return (
        f"{len(cases)} cases, {candidates} candidates ({kept} kept by the recorded triage); usd ceiling {ceiling:.2f}."
    )
