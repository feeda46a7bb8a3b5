"""Write a synthetic measurement (population, set, candidates, triage, task templates) for the plane target.

    make_inputs.py DIR [--cases N] [--seed S] [--no-repos]

The same arguments give the same bytes and the same commit ids. Every name is invented.
"""

import argparse
import hashlib
import json
import random
import subprocess
from itertools import product
from pathlib import Path
from typing import NamedTuple

FAMILIES = ("injection", "untrusted_destination", "config_secrets")
WORDS = ("shop", "relay", "atlas", "forum", "ledgerly", "kiosk", "mailer", "gallery", "wiki", "tracker")
FLAWS = ("sqli", "ssrf", "cmdi", "redirect", "cors", "ssti")
FUNCTIONS = (
    "read",
    "handle",
    "<global>",
    "fetch_url",
    "findAll",
    "_render",
    "on",
    "no",
    "größe",
    "run",
    "load",
    "exec",
)
FILES = ("src/api/main.py", "src/db/query.ts", "admin/log.php", "lib/net/client.js", "app/views.py")
LABELS = ("request", "parameter", "constant", "stored")
OLD_IMAGE = "localhost:5001/plane-runner@sha256:" + "0" * 64

TASK = """\
# The {name} step. The image is pinned by digest.
apiVersion: ax.io/v1alpha1
kind: Task
metadata:
  name: {name}
  atespace: default
{annotations}spec:
  image: "{image}"
  command: ["{name}"]
{extra}  resources:
    requests:
      cpu: "250m"
      memory: "{memory}"
    limits:
      cpu: "1"   # one core is enough
"""
MODEL = """\
apiVersion: ax.io/v1alpha1
kind: Model
metadata:
  name: deepseek-flash
  atespace: default
  annotations:
    openultrasast.io/provider-extension: "true"
spec:
  provider: deepseek
  model: deepseek-flash
  parameters:
    cache_hit_per_m: 0.014
    input_per_m: 0.44
    output_per_m: 1.32
"""


class Case(NamedTuple):
    """Its entry in the population, its recorded candidates, and those of them that the set has."""

    fields: dict
    recorded: list[list]
    chosen: list[list]


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def write_task_templates(plane: Path, rng: random.Random) -> None:
    annotations = {"verify": "  annotations:\n    openultrasast.io/model: deepseek-flash\n"}
    extra = {"alerts": '  env:\n    - name: QUICK_MODE\n      value: "true"\n', "agree": "  debug: true\n"}
    for name in ("repo-facts", "verify", "agree", "remember", "alerts", "loop"):
        fields = {"annotations": annotations.get(name, ""), "extra": extra.get(name, "")}
        memory = rng.choice(("256Mi", "512Mi", "1Gi"))
        write(plane / "tasks" / f"{name}.yaml", TASK.format(name=name, image=OLD_IMAGE, memory=memory, **fields))
    write(plane / "models" / "deepseek-flash.yaml", MODEL)


def fixed_version(before: dict[str, list[str]], rng: random.Random) -> dict[str, list[str]]:
    after = {path: list(lines) for path, lines in before.items()}
    paths = sorted(after)
    for path in rng.sample(paths, 2):
        for at in sorted(rng.sample(range(2, 50, 6), rng.randint(1, 3)), reverse=True):
            removed, added = rng.choice(((1, 1), (0, 2), (3, 0), (2, 4)))
            after[path][at : at + removed] = [f"guard {at}.{n}" for n in range(added)]
    if rng.random() < 0.5:
        after[rng.choice(("a_first.txt", "tests/test_fix.py"))] = ["assert guarded"]
    if rng.random() < 0.3:
        del after[rng.choice(paths)]
    return after


def make_repo(path: Path, rng: random.Random) -> tuple[str, str]:
    """A bare repository of two commits; returns (vulnerable, fixed)."""
    before = {name: [f"{path.name} {name} line {n}" for n in range(60)] for name in FILES}
    stream = b""
    for number, tree in enumerate((before, fixed_version(before, rng))):
        moment = 1_700_000_000 + number
        stream += b"commit refs/heads/main\ncommitter Sample <sample@example.test> %d +0000\n" % moment
        stream += b"data 2\nc\ndeleteall\n"
        for name, lines in sorted(tree.items()):
            blob = "".join(f"{line}\n" for line in lines).encode()
            stream += b"M 100644 inline %s\ndata %d\n%s\n" % (name.encode(), len(blob), blob)
    subprocess.run(["git", "init", "-q", "--bare", "--template=", "-b", "main", str(path)], check=True)
    subprocess.run(["git", "-C", str(path), "fast-import", "--quiet"], input=stream, check=True)
    pins = subprocess.run(
        ["git", "-C", str(path), "rev-parse", "main~1", "main"], capture_output=True, text=True, check=True
    )
    vulnerable, fixed = pins.stdout.split()
    return vulnerable, fixed


def triage_rows(chosen: list[list], rng: random.Random) -> list[dict]:
    rows: list[dict] = [{"path": "vendor/huge.js", "unverified": "too large"}] if rng.random() < 0.3 else []
    for path in sorted({candidate[0] for candidate in chosen}):
        group = [candidate for candidate in chosen if candidate[0] == path]
        usage = {"prompt_tokens": rng.randint(4000, 90000), "prompt_cache_hit_tokens": rng.randint(0, 6000)}
        usage["completion_tokens"] = rng.randint(100, 4000)
        if rng.random() < 0.3:
            usage["prompt_cache_miss_tokens"] = rng.randint(0, 30000)
        row = {"path": path, "candidates": group, "usd": round(rng.uniform(0.001, 0.09), 6), "usage": usage}
        if rng.random() < 0.85:
            row["triage"] = {candidate[1]: rng.choice(LABELS) for candidate in group}
            row["kept"] = [name for name, label in row["triage"].items() if label != "constant"]
        rows.append(row)
    return rows


def case_name(word: str, number: int, rng: random.Random) -> str:
    """Some names need changing before Kubernetes takes them."""
    if number % 4 == 2:
        word = f"{word.title()}_v2"
    return f"{word}-{rng.choice(FLAWS)}-{number}"


def places_in_the_code(number: int, rng: random.Random) -> list[tuple[str, str]]:
    """Each is a file and a function."""
    if number % 4 == 1:
        # Many candidates in one file need a second hunt.
        return rng.sample(list(product(FILES[:1], FUNCTIONS)), 12)
    return rng.sample(list(product(FILES, FUNCTIONS)), rng.randint(2, 7))


def make_case(root: Path, number: int, has_repo: bool, rng: random.Random) -> Case:
    word = rng.choice(WORDS)
    case_id = case_name(word, number, rng)
    if has_repo:
        vulnerable, fixed = make_repo(root / "repos" / case_id, rng)
    else:
        vulnerable = f"{rng.getrandbits(160):040x}"
        fixed = f"{rng.getrandbits(160):040x}"
    places = places_in_the_code(number, rng)
    recorded = [[path, name, rng.randint(1, 900)] for path, name in places + places[:1]]
    last_line = {(path, name): line for path, name, line in sorted(recorded)}
    chosen = [[path, name, last_line[path, name]] for path, name in places[:-1]]
    family = rng.choice(FAMILIES)
    url = f"https://git.example.test/{word.title()}/{word}-{number}" + rng.choice(("", ".git", "/"))
    sites = [f"{path}::{name}" for path, name in (places[0], places[-1])]
    fields = {"id": case_id, "repo": url, "family": family, "vulnerable": vulnerable, "fixed": fixed, "sites": sites}
    return Case(fields, recorded, chosen)


def write_candidates_and_triage(data: Path, case: Case, rng: random.Random) -> None:
    case_id = case.fields["id"]
    record = {"id": case_id, "family": case.fields["family"], "candidates": case.recorded}
    write(data / "candidates" / f"{case_id}.json", json.dumps(record) + "\n")
    rows = "".join(json.dumps(row) + "\n" for row in triage_rows(case.chosen, rng))
    write(data / "triage" / f"{case_id}--vulnerable_a.jsonl", rows)


def as_toml(case: Case) -> str:
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in case.fields.items()]
    return "[[case]]\n" + "".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--cases", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-repos", action="store_true", help="invent the pins and write no clones")
    args = parser.parse_args()
    rng = random.Random(args.seed)
    root = args.dir

    write_task_templates(root / "plane", rng)
    digest = hashlib.sha256(b"runner %d" % args.seed).hexdigest()
    write(root / "plane" / "runner-image", f"registry.example.test/acme/plane-runner@sha256:{digest}\n")
    population = ["schema_version = 1\n"]
    validation_set = {}
    # The last case is in the population but not in the set.
    for number in range(args.cases + 1):
        case = make_case(root, number, not args.no_repos, rng)
        population.append(as_toml(case))
        if number < args.cases:
            validation_set[case.fields["id"]] = [candidate[:2] for candidate in case.chosen]
            write_candidates_and_triage(root / "data", case, rng)
    write(root / "data" / "population-v1.toml", "\n".join(population))
    write(root / "data" / "validation.json", json.dumps(validation_set, indent=1) + "\n")


if __name__ == "__main__":
    main()
