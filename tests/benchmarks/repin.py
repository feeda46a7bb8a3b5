"""How the time of `repin` grows with its input: `python -m tests.benchmarks.repin`."""

import json
import resource
import statistics
import tempfile

from tests.support.sandbox import Sandbox

RUNS = 5
DIGEST = "sha256:" + "1" * 64
POD = "apiVersion: v1\nkind: Pod\nmetadata: {{name: app}}\nspec:\n  containers:\n  - name: app\n    image: {}:v1\n"


def project(repositories, files):
    """Every image lists every file."""
    images = {name: {"file": "pins.json", "key": name, "repin": ["apps/**/*.yaml"]} for name in repositories}
    pins = {name: f"{repository}:v2@{DIGEST}" for name, repository in repositories.items()}
    return files | {"manifest-bot.yml": json.dumps({"images": images}), "pins.json": json.dumps(pins)}


def many_images(count):
    repositories = {f"app{number}": f"reg.test/app{number}" for number in range(count)}
    files = {}
    for name, repository in repositories.items():
        for environment in ("dev", "staging", "prod"):
            files[f"apps/{name}/{environment}.yaml"] = POD.format(repository)
    return project(repositories, files)


def many_values(value):
    return lambda count: project({"web": "reg.test/web"}, {"apps/all.yaml": value * count})


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(files):
    """The median of whole `render` processes, each on a new copy of the files."""
    times = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as folder:
            sandbox = Sandbox(folder).write(files)
            before = children_seconds()
            sandbox.bot("render", fresh=True)
            times.append(children_seconds() - before)
    return statistics.median(times)


def main():
    workloads = [
        ("images, each in three files", many_images, 300),
        ("`image:` values in one file", many_values("- image: reg.test/web:v1\n"), 20_000),
        ("Helm values in one file", many_values("- {repository: reg.test/web, tag: v1}\n"), 20_000),
    ]
    for name, make, count in workloads:
        quarter = cpu_seconds(make(count // 4))
        whole = cpu_seconds(make(count))
        print(f"| {count:,} {name} | {whole:.2f} s | {quarter:.2f} s | {whole / quarter:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
