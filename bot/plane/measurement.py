"""Reading a recorded measurement: the population, the set, and each case's candidates and triage."""

from collections.abc import Iterator
from typing import Annotated, Any, TypeVar

from msgspec import Meta, Struct

from bot.config.plane import Amount, PlaneTarget
from bot.config.section import Text
from bot.data.inputs import Inputs
from bot.data.json_reader import read_json, read_json_lines
from bot.data.shapes import ShapeError, convert
from bot.data.toml_reader import read_toml
from bot.errors import BotError

T = TypeVar("T")
Commit = Annotated[str, Meta(pattern="^[0-9a-fA-F]{40}$")]
# Path, function, line.
Candidate = tuple[str, str, int]


class Case(Struct, frozen=True):
    id: Annotated[str, Meta(pattern=r"^[^/\\]+$")]
    repo: Text
    family: Text
    vulnerable: Commit
    fixed: Commit
    sites: list[str] = []


class Usage(Struct):
    prompt_tokens: Amount | None = None
    prompt_cache_hit_tokens: Amount | None = None
    prompt_cache_miss_tokens: Amount | None = None
    completion_tokens: Amount | None = None


class Row(Struct):
    path: str
    candidates: list[Candidate]
    kept: list[str] | None = None
    triage: dict[str, Any] | None = None
    usd: Amount | None = None
    usage: Usage | None = None


class _Pair(Struct, array_like=True):
    path: str
    function: str


class _Recorded(Struct):
    candidates: list[Candidate]


class _Identified(Struct):
    id: str


class Measured(Struct, frozen=True):
    case: Case
    candidates: list[Candidate]
    rows: list[Row]


def _shaped(value: Any, shape: type[T], about: str, file: str, line: int | None = None) -> T:
    try:
        return convert(value, shape)
    except ShapeError as error:
        raise BotError(f"{about}: {error}", file, line) from None


def _text(name: str, case: str, inputs: Inputs) -> str:
    try:
        return inputs.text(name)
    except BotError as error:
        raise BotError(f"case {case}: {error.cause}", name, error.line, hint=error.hint) from None


def _population(name: str, inputs: Inputs) -> dict[str, Any]:
    cases: dict[str, Any] = {}
    for raw in _shaped(read_toml(inputs.text(name), name).get("case", []), list[Any], "[[case]]", name):
        case_id = _shaped(raw, _Identified, f"case number {len(cases) + 1}", name).id
        if cases.setdefault(case_id, raw) is not raw:
            raise BotError(f"case {case_id} is listed twice", name, hint="Keep one of the two.")
    return cases


def _candidates(case: str, pairs: list[_Pair], name: str, inputs: Inputs) -> list[Candidate]:
    recorded = _shaped(read_json(_text(name, case, inputs), name), _Recorded, f"case {case}", name).candidates
    lines = {(path, function): line for path, function, line in sorted(recorded)}
    wanted = sorted({(pair.path, pair.function) for pair in pairs})
    for path, function in wanted:
        if (path, function) not in lines:
            raise BotError(f"case {case}: the set has {path}::{function}, which is not a candidate", name)
    return [(*pair, lines[pair]) for pair in wanted]


def _rows(case: str, chosen: list[Candidate], name: str, inputs: Inputs) -> list[Row]:
    raws = read_json_lines(_text(name, case, inputs), name, as_typed=False)
    rows = [
        _shaped(raw, Row, f"case {case}", name, line)
        for line, raw in raws.items()
        if not (isinstance(raw, dict) and "unverified" in raw)
    ]
    if not rows:
        raise BotError(
            f"case {case} has no completed triage row", name, hint="Record its triage, or take it out of the set."
        )
    triaged = sorted(candidate for row in rows for candidate in row.candidates)
    if triaged != chosen:
        odd = next(c for c in (*triaged, *chosen) if triaged.count(c) != chosen.count(c))
        cause = "case {}: the triage rows and the chosen candidates differ at {}::{}, line {}".format(case, *odd)
        raise BotError(cause, name, hint="Record the triage again for these candidates.")
    return rows


def read_measurement(target: PlaneTarget, inputs: Inputs) -> Iterator[Measured]:
    population, set_name = _population(target.population, inputs), target.validation_set
    chosen = _shaped(read_json(inputs.text(set_name), set_name), dict[str, Any], "the set", set_name)
    if not chosen:
        raise BotError("the set has no case", set_name)
    for case_id in sorted(chosen):
        if case_id not in population:
            raise BotError(f"case {case_id} is not in {target.population}", set_name)
        case = _shaped(population[case_id], Case, f"case {case_id}", target.population)
        pairs = _shaped(chosen[case_id], list[_Pair], f"case {case_id}", set_name)
        candidates = _candidates(case_id, pairs, f"{target.candidates}/{case_id}.json", inputs)
        yield Measured(
            case, candidates, _rows(case_id, candidates, f"{target.triage}/{case_id}--vulnerable_a.jsonl", inputs)
        )
