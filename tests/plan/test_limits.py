"""Input past a limit is refused, by name, within 1 GB of memory."""

import resource

import pytest

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
DEEP_ALIASES = "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 300))
FILES = (
    "{% for a in range(1100) %}{% for b in range(COUNT) %}"
    "{% file a ~ '-' ~ b %}{{ text }}{% endfile %}{% endfor %}{% endfor %}"
)


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1000**3, 1000**3))


@pytest.mark.parametrize(
    ("name", "data", "template", "says"),
    [
        ("d.yaml", BOMB, "", "100-fold"),
        ("d.yaml", DEEP_ALIASES, "", "200 levels"),
        ("d.yaml", "a: " + "[" * 100_000, "", "200 levels"),
        ("d.json", '{"a": ' + "[" * 200 + "]" * 200 + "}", "", "200 levels"),
        ("d.json", "[" * 100_000, "", "200 levels"),
        ("d.toml", "a = " + "[" * 100_000, "", "200 levels"),
        ("d.toml", "a." * 300 + "a = 1", "", "200 levels"),
        ("d.yaml", "", "{% file 'a.yaml' %}" + "[" * 300 + "]" * 300 + "{% endfile %}", "200 levels"),
        ("d.yaml", "text: x", FILES.replace("COUNT", "100"), "100,000"),
        ("d.yaml", "text: " + "x" * 1_000_000, FILES.replace("COUNT", "1"), "1 GB"),
        ("d.yaml", "text: " + "x" * 1_000_000, "{% for a in range(1100) %}{{ text }}{% endfor %}", "1 GB"),
        ("d.yaml", "", "{% for a in range(1100) %}{{ 'x' * 1000000 }}{% endfor %}", "1 GB"),
        ("d.yaml", "", "{{ 'x' * 10**12 }}", "1 GB"),
    ],
    ids=lambda value: value[:12],
)
@pytest.mark.slow
def test_refused(repo, name, data, template, says):
    repo.write({"manifest-bot.yml": f"targets: {{t: {{templates: t, output: out, data: [{name}]}}}}"})
    repo.write({name: data.encode(), "t/a.j2": template}).refuses("render", says=says, preexec_fn=capped)


def test_a_large_file(project):
    with open(project.path / "data.yaml", "ab") as file:
        file.truncate(100_000_001)
    assert "100 MB" in project.bot("render", status=2, preexec_fn=capped).stderr
