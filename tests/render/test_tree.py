import json
import os

from bot.render.output import HEADER
from tests.support.sandbox import Sandbox


def target(**settings):
    config = {"targets": {"t": {"templates": "t", "output": "out", **settings}}}
    return {"manifest-bot.yml": json.dumps(config)}


def rendered(repo):
    """The files of the output folder, after a render."""
    repo.bot("render")
    files = Sandbox(repo.path / "out").snapshot()
    return {path: content.decode("latin-1") for path, content in files.items()}


def test_the_folders_are_mirrored(repo):
    repo.write(target(templates=["t", "base"], exclude=["*.partial.j2", "drafts"]))
    repo.write(
        {
            "t/a.yaml.j2": "a: first",
            "base/a.yaml.j2": "a: second",
            "base/deep/run.sh.jinja": "{% include '_p.j2' %}",
            "t/_p.j2": "echo",
            "t/blank.yaml.j2": "{% if false %}a: 1{% endif %}\n\n",
            "t/deep/x.partial.j2": "{{ unused }}",
            "t/drafts/x.j2": "{{ unused }}",
            "t/logo.bin": b"\0\xff\r\n",
            "t/.env": "private",
            ".gitignore": ".env",
        }
    )
    (repo.path / "base/deep/run.sh.jinja").chmod(0o755)
    assert rendered(repo) == {"a.yaml": f"{HEADER}a: first", "deep/run.sh": "echo", "logo.bin": "\0\xff\r\n"}
    assert os.access(repo.path / "out/deep/run.sh", os.X_OK)
    (repo.path / "base/deep/run.sh.jinja").chmod(0o644)
    assert repo.bot("render", "--json").json["files"]["changed"] == ["out/deep/run.sh"]


def test_templates_may_stand_beside_their_outputs(repo):
    repo.write(target(templates="out", header=False) | {"out/a.yaml.j2": "a: 1", "out/mine.yaml": "{ not yaml"})
    assert rendered(repo) == {"a.yaml.j2": "a: 1", "a.yaml": "a: 1", "mine.yaml": "{ not yaml"}
    repo.bot("check")


def test_a_plugin_adds_filters_globals_and_data(repo):
    plugin = """
        from pathlib import Path
        FILTERS = {"shout": str.upper}
        GLOBALS = {"note": lambda: Path("note.txt").read_text()}
        def prepare(data):
            print("noise")
            return data | {"word": "no"}
    """
    repo.write(
        target(plugins=["t/p.py"])
        | {"t/p.py": plugin, "note.txt": "one", "t/a.yaml.j2": "{{ word | shout }}: {{ note() }}"}
    )
    assert repo.bot("render", "--json", cwd="t").json["files"]["added"] == ["manifest-bot.lock", "out/a.yaml"]
    assert rendered(repo.write({"note.txt": "two"})) == {"a.yaml": f'{HEADER}"NO": two'}
    assert not list(repo.path.rglob("__pycache__"))


def test_the_bytes_depend_on_nothing_but_the_files(repo):
    template = "{% for team, about in teams.items() %}\n{{ team }}: {{ about.keys() - ['x'] }}\n{% endfor %}"
    repo.write(target(data=[{"teams": "d/*.yaml"}]) | {"t/a.yaml.j2": template})
    repo.write({f"d/{name}.yaml": "{é: 1, b: 2, c: 3, x: 4}" for name in "zbQa"})
    assert rendered(repo)["a.yaml"].startswith(f"{HEADER}Q: [b, c, ")
    for seed, locale in enumerate(("C", "tr_TR.UTF-8", "POSIX")):
        repo.bot("check", env={"PYTHONHASHSEED": str(seed), "LC_ALL": locale, "TZ": f"UTC+{seed}"})


def test_a_plugin_imports_the_modules_beside_it(repo):
    plugin = "import words\nfrom more import deep\nGLOBALS = {'text': words.TEXT + deep.TEXT}"
    targets = {name: {"templates": name, "output": f"out/{name}", "plugins": [f"{name}/p.py"]} for name in "ab"}
    repo.write({"manifest-bot.yml": f"targets: {targets}"})
    for name in targets:
        repo.write({f"{name}/p.py": plugin, f"{name}/x.j2": "{{ text }}"})
        repo.write({f"{name}/words.py": f"TEXT = '{name}'", f"{name}/more/deep.py": f"TEXT = '{name.upper()}'"})
    assert rendered(repo) == {"a/x": "aA", "b/x": "bB"}
    assert not list(repo.path.rglob("__pycache__"))
    assert rendered(repo.write({"b/words.py": "TEXT = 'c'"}))["b/x"] == "cB"


def test_an_error_in_a_module_beside_a_plugin_names_its_line(repo):
    repo.write(target(plugins=["lib/p.py"]) | {"t/x.j2": "x", "lib/p.py": "import words", "lib/words.py": "\n#\n1 / 0"})
    repo.refuses("render", says="error: lib/words.py:2: ZeroDivisionError")


def test_an_error_at_a_file_tag_is_annotated_at_its_line(repo):
    template = "{% file 'a.txt' %}one{% endfile %}\n{% file 'a.txt' %}two{% endfile %}\n"
    repo.write(target() | {"t/all.j2": template})

    result = repo.bot("check", env={"GITHUB_ACTIONS": "true"}, status=2)

    assert "t/all.j2:2: a.txt is written twice with different content, here and by t/all.j2:1" in result.stderr
    assert "\n::error file=t/all.j2,line=2," in result.stderr
