"""The rows that a change gives."""

import json

import pytest
import yaml

from tests.support.reviews import manifest, review, rows, sentences


def resource(name, kind="Deployment", **spec):
    return manifest(kind, name, spec=spec)


def test_documents_that_swap_places_are_one_change():
    def running(image):
        return resource("a", containers=[{"name": "x", "image": "1"}, {"name": "y", "image": image}])

    before = "---\n".join([running("2"), "nameless: 1\n", resource("b")])
    after = "---\n".join([resource("b"), running("3"), "nameless: 1\n"])

    assert rows(review(before, after)) == [("Deployment a in a.yaml", "spec.containers[y].image", '"2" → "3"')]


def test_a_wave_and_one_line_are_two_rows():
    def side(label, line):
        lines = [f"line {number}\n" for number in range(300)]
        lines[150] = f"line {line}\n"
        files = {f"apps/{number}.yaml": resource(f"s{number}", label=label) for number in range(50)}
        return files | {"c.yaml": resource("c", "ConfigMap", text="".join(lines))}

    assert rows(review(side("a", 150), side("b", "new"))) == [
        ("50 Deployments in apps/: s0, s1, s10 and 47 more", "spec.label", "a → b"),
        ("ConfigMap c in c.yaml", "spec.text", "- line 150 / + line new"),
    ]


def test_a_resource_is_followed_to_another_file():
    made = review({"a.yaml": resource("a", n=1)}, {"b.yaml": resource("a", n=2)})

    assert [change for _, _, change in rows(made)] == ["moved from a.yaml", "1 → 2"]


def test_a_resource_with_a_namesake_is_not_followed():
    prod = {"prod.yaml": resource("a")}

    made = review({"dev.yaml": resource("a"), **prod}, {"test.yaml": resource("a"), **prod})

    assert [change for _, _, change in rows(made)] == ["removed", "added / spec: {}"]


@pytest.mark.parametrize(
    ("old", "new", "field", "change"),
    [
        ("args: [a, b]", "args: [b, a]", "args", "reordered [a, b] → [b, a]"),
        ("env: [name: A, name: B]", "env: [name: B, name: A]", "env", "reordered [A, B] → [B, A]"),
        ("args: [a, c]", "args: [a, b, c]", "args[1]", "added b"),
        ("""c: '{"a": {"b": 1}}'""", """c: '{"a": {"b": 2}}'""", "c.a.b", "1 → 2"),
        ('c: "a: 1\\nb: 1"', 'c: "a: 1\\nb: 2"', "c.b", "1 → 2"),
        ("args: [--a, --b=1, --c, --d]", "args: [--a, --d]", "args", "removed --b=1, --c"),
        ("args: [--a=1, --b=1]", "args: [--b=1, --a=2]", "args[1]", "--a=1 → --a=2"),
        ("l: [{a: 1, b: 1}, {a: 2, b: 2}]", "l: [{a: 2, b: 2}]", "l[0]", "removed {a: 1, b: 1}"),
        (
            "rules: [{resources: [pods], verbs: [get]}, {resources: [secrets], verbs: [get]}]",
            "rules: [{resources: [pods], verbs: [get]}, {resources: [secrets], verbs: [get, list, watch]}]",
            "rules[secrets].verbs",
            "added list, watch",
        ),
        ("a: 1", "a: true", "a", "1 → true"),
        ("a: 1.1", "a: 1.10", "a", "1.1 → 1.10"),
        ("a: 2024-01-01", "a: '2024-01-01'", "a", '2024-01-01 → "2024-01-01"'),
        ("a: !Ref x", "a: !Sub x", "a", "!Ref x → !Sub x"),
        ("a: 1", "a: 1 # why", "", "comments, order or layout only"),
        ("a: 1", "a: [", "", "changed, and one side does not parse"),
    ],
)
def test_one_change(old, new, field, change):
    assert rows(review(old, new)) == [("a.yaml", field, change)]


@pytest.mark.parametrize("key", ["name", "id", "key", "path", "mountPath", "containerPort", "port", "host", "type"])
def test_items_are_matched_and_named_by_their_identity(key):
    old = f"l: [{{{key}: a, n: 1}}, {{{key}: b, n: 2}}]"
    new = f"l: [{{{key}: b, n: 1}}, {{{key}: a, n: 2}}]"

    assert rows(review(old, new)) == [
        ("a.yaml", "l[a].n", "1 → 2"),
        ("a.yaml", "l[b].n", "2 → 1"),
        ("a.yaml", "l", "reordered [a, b] → [b, a]"),
    ]


def test_two_items_added_to_a_long_list_are_all_that_changes():
    old = [f"host-{number % 3000}" for number in range(5200)]
    new = ["first", *old, "last"]

    assert rows(review(json.dumps({"l": old}), json.dumps({"l": new}))) == [("a.yaml", "l", "added first, last")]


def test_an_added_container_shows_what_it_holds():
    proxy = {"name": "proxy", "env": [{"name": f"V{n}", "value": "x" * 30} for n in range(4)], "image": "envoy:1.30"}

    made = review(resource("a", containers=[]), resource("a", containers=[proxy]))

    [(_, field, change)] = rows(made)
    assert field == "spec.containers[proxy]"
    assert change.startswith("added / …image: envoy:1.30 / …env[V0]: ")
    assert "env[V3]" in change


def test_an_added_resource_shows_what_it_holds():
    made = review({}, manifest("Service", "web", spec={"ports": [{"port": 80}]}))

    assert rows(made) == [("Service web in a.yaml", "", "added / spec: {ports: [{port: 80}]}")]


@pytest.mark.parametrize(
    ("old", "new", "field", "change"),
    [
        (("web", None), ("web", "shop"), "metadata.namespace", "added shop (renamed)"),
        (("web", "a"), ("web", "b"), "metadata.namespace", "a → b (renamed)"),
        (("web-7g2m9t5f4h",), ("web-bd8c6k47tm",), "metadata.name", "web-7g2m9t5f4h → web-bd8c6k47tm (renamed)"),
        (("web-3fa9c1e",), ("web-77b02d4",), "metadata.name", "web-3fa9c1e → web-77b02d4 (renamed)"),
    ],
)
def test_a_renamed_resource_is_one_resource_with_its_changes(old, new, field, change):
    made = review(manifest("ConfigMap", *old, data={"n": 1}), manifest("ConfigMap", *new, data={"n": 2}))

    assert [row[1:] for row in rows(made)] == [(field, change), ("data.n", "1 → 2")]
    assert made.summary.startswith("1 resource renamed")
    assert made.needs_a_look == []


@pytest.mark.parametrize(("old", "new"), [("web", "api"), ("web-00001", "web-00002"), ("db-primary", "db-replica")])
def test_another_name_is_another_resource(old, new):
    made = review(manifest("Service", old), manifest("Service", new))

    assert sentences(made.needs_a_look) == [f"Removed: Service {old} in a.yaml"]


def test_the_namespace_of_a_cluster_role_does_not_name_it():
    made = review(manifest("ClusterRole", "a", "shop"), manifest("ClusterRole", "a"))

    assert rows(made) == [("ClusterRole a in a.yaml", "metadata.namespace", "removed shop")]


@pytest.mark.parametrize(("name", "text"), [("yaml", "n: 1"), ("yaml", resource("a")), ("conf", "listen 80\n")])
def test_a_file_that_moves_within_one_environment_is_not_removed(name, text):
    prod = {f"prod/a.{name}": text}

    made = review({f"dev/a.{name}": text, **prod}, {f"dev/b.{name}": text, **prod})

    assert [change for _, _, change in rows(made)] == [f"moved from dev/a.{name}"]


def test_a_list_stands_for_its_items():
    def listing(*numbers):
        items = [yaml.safe_load(resource(name, n=number)) for name, number in zip("ab", numbers, strict=False)]
        return yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": items})

    made = review(listing(1, 1), listing(2))

    assert rows(made) == [("Deployment b in a.yaml", "", "removed"), ("Deployment a in a.yaml", "spec.n", "1 → 2")]


def test_ignored_paths_are_counted():
    before = "m: {build: 1, builder: 1}\nl: [{name: x, a: 1}]"

    made = review(before, before.replace("1", "2"), ignore=("m.build", "l.a"))

    assert made.ignored == 2
    assert rows(made) == [("a.yaml", "m.builder", "1 → 2")]


def test_a_file_in_which_only_ignored_paths_change_has_no_line_diff():
    made = review("m: {build: 1}", "m: {build: 2}", ignore=("m.*",))

    assert made.ignored == 1
    assert made.rows == []
    assert list(made.line_diffs) == []
