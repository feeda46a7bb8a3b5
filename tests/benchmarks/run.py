"""manifest-bot against makejinja and helm: `make benchmark`, or `make benchmark ONLY=plane`."""

import json
import os
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import yaml

from tests.benchmarks import make_estate, make_fleet
from tests.benchmarks.measure import Job, in_turn
from tests.support.github import GitHub
from tests.support.plane import LOOP, PLAIN, REPOS, make_inputs
from tests.support.sandbox import Sandbox
from tests.support.tools import ROOT
from tests.support.world import World

PEERS = ROOT / ".tools/peers/bin"
# Installed beside makejinja, so that both run on one Python.
BOT = os.environ.get("BOT") or PEERS / "manifest-bot"
MAKEJINJA = [PEERS / "makejinja", "-i", "makejinja", "-o", "makejinja-out", "-f", "-q"]
HELM = [PEERS / "helm", "template", "chart"]


def documents(paths):
    return [document for path in paths for document in yaml.load_all(path.read_text(), yaml.CSafeLoader) if document]


def discard(folder, *names):
    for name in names:
        if (path := folder.path / name).exists():
            # Moved aside: a file system that has just freed thousands of inodes is slow to hand out new ones.
            path.rename(Path(tempfile.mkdtemp(dir=folder.path.parent), "discarded"))


def cold(folder, *outputs):
    return Job([BOT, "render"], partial(discard, folder, "manifest-bot.lock", *(outputs or ["out"])))


def in_git(folder):
    folder.git("init", "--quiet")
    folder.commit({".gitignore": "makejinja-out\nrepos"})
    return folder


def row(work, ours, **others):
    ratios = "; ".join(
        f"{name.replace('_', ' ')} {other}: {other.seconds / ours.seconds:.1f}x" for name, other in others.items()
    )
    print(f"| {work} | {ours} | {ratios} |", flush=True)


def against_peers(folder, work, makejinja, helm, **more):
    figures = in_turn(
        folder, ours=cold(folder), makejinja=Job([*MAKEJINJA, *makejinja]), helm=Job([*HELM, *helm]), **more
    )
    outputs = (
        (folder.path / "out").rglob("*.yaml"),
        (folder.path / "makejinja-out").glob("*.yaml"),
        [folder.path.parent / "helm.out"],
    )
    ours, *theirs = (sorted(json.dumps(document, sort_keys=True) for document in documents(paths)) for paths in outputs)
    if not ours or theirs != [ours, ours]:
        sys.exit(f"{work}: the tools' documents differ")
    row(work, figures.pop("ours"), **figures)
    return figures["makejinja"]


def fleet_in(top, count):
    make_fleet.main(top / f"fleet-{count}", count, 1)
    return in_git(Sandbox(top / f"fleet-{count}"))


def fleet(top):
    for count in (30, 1000, 5000):
        folder = fleet_in(top, count)
        makejinja = against_peers(
            folder, f"cold `render`, {count:,} services", ["-d", "data.yaml"], ["-f", "data.yaml"]
        )
        row(
            f"`render` with nothing to do, {count:,}",
            in_turn(folder, ours=Job([BOT, "render"]))["ours"],
            makejinja=makejinja,
        )


def fleet_on_json(top):
    folder = fleet_in(top, 1000)
    folder.write({"data.json": json.dumps(yaml.load(folder.read("data.yaml"), yaml.CSafeLoader))})
    folder.write({"manifest-bot.yml": folder.read("manifest-bot.yml").replace("data.yaml", "data.json")})
    against_peers(folder, "cold `render`, 1,000 services, JSON data", ["-d", "data.json"], ["-f", "data.json"])


def estate(top):
    for count in (40, 1000, 5000):
        make_estate.main(top / f"estate-{count}", count)
        makejinja = ["-d", "details.json", "-d", "apps.json", "--plugin", "plugin:Filters", "--exclude-pattern", "_*"]
        helm = ["-f", "details.json", "-f", "apps.json"]
        against_peers(
            in_git(Sandbox(top / f"estate-{count}")), f"cold `render`, second fleet, {count:,} jobs", makejinja, helm
        )


def changes(top):
    for count in (30, 1000, 5000):
        folder = fleet_in(top, count)
        folder.bot("render")
        folder.commit()
        data = folder.read("data.yaml")
        one, every = data.replace("Hello from 7\n", "Hi\n"), data.replace("proxy:2.0.0", "proxy:2.1.0")

        def reset(text=data, folder=folder):
            folder.git("checkout", "--quiet", "--force", "HEAD", "--", ".")
            folder.write({"data.yaml": text.encode()})

        jobs = {
            "`check`": Job([BOT, "check"], reset),
            "`diff`, one service changed": Job([BOT, "diff"], partial(reset, one)),
            "`render`, one service changed": Job([BOT, "render"]),
            "`diff`, an image changed in all": Job([BOT, "diff"], partial(reset, every)),
            "`propose --local`, an image changed in all": Job([BOT, "propose", "--local", "--base", "changed"]),
        }
        folder.git("switch", "--quiet", "--create", "changed")
        folder.commit({"data.yaml": every.encode()})
        folder.git("switch", "--quiet", "-")
        figures = in_turn(folder, **jobs, cold=cold(folder))
        for work in jobs:
            share = figures[work].seconds / figures["cold"].seconds
            print(f"| {work}, {count:,} | {figures[work]} | {share:.1f} cold renders |", flush=True)


def plane(top):
    for work, config in (("plane, 300 cases", PLAIN), ("plane, 300 cases, clones and loop", PLAIN + REPOS + LOOP)):
        options = ["--no-repos"] if config == PLAIN else []
        folder = in_git(Sandbox(make_inputs(Path(tempfile.mkdtemp(dir=top)), "--cases", "300", *options)))
        folder.write({"manifest-bot.yml": config})
        generated = ("plane/workspaces", "plane/runs", "plane/tasks/nightly.yaml")
        jobs = {work: cold(folder, *generated)}
        if config != PLAIN:
            jobs[f"{work}, ranges in the lock"] = Job([BOT, "render"], partial(discard, folder, *generated))
        figures = in_turn(folder, **jobs)
        parsed = documents(path for path in folder.path.glob("plane/*/*.yaml") if path.read_text().startswith("# gen"))
        dump = min(timeit.repeat(partial(yaml.safe_dump_all, parsed, sort_keys=False, width=1000), number=1, repeat=3))
        for name, figure in figures.items():
            print(
                f"| {name} | {figure} | `yaml.safe_dump_all` {dump:.2f} s: {dump / figure.seconds:.1f}x |", flush=True
            )


def propose(top):
    with World(top, GitHub(top / "github")) as world:
        make_fleet.main(world.maintainer.path, 1000, 1)
        world.maintainer.bot("render")
        world.maintainer.commit()
        world.push_head("main")
        world.checkout = world.clone()
        for work in ("nothing to propose", "the open pull request is current"):
            world.propose()
            figure = in_turn(world.checkout, ours=Job([BOT, "propose"], world.front.requests.clear))["ours"]
            calls = sum(request.path.startswith("/api/") for request in world.front.requests)
            print(
                f"| `propose`, 1,000, {work} | {figure} | {calls} API requests, {len(world.writes)} writes |",
                flush=True,
            )
            world.push({"data.yaml": world.maintainer.read("data.yaml").replace("proxy:2.0.0", "proxy:2.1.0").encode()})


def startup(top):
    jobs = {
        "ours": Job([BOT, "--version"]),
        "makejinja": Job([MAKEJINJA[0], "--version"]),
        "helm": Job([HELM[0], "version"]),
    }
    figures = in_turn(Sandbox(top / "empty"), **jobs)
    row("start-up (`--version`)", figures.pop("ours"), **figures)


if __name__ == "__main__":
    print("| Work | manifest-bot | Compared with |\n|---|---|---|")
    for part in (fleet, fleet_on_json, estate, changes, plane, propose, startup):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as top:
                identity = {
                    f"GIT_{role}_{key}": "benchmark" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
                }
                os.environ |= identity | {"XDG_CACHE_HOME": f"{top}/cache"}
                part(Path(top))
