import json
import re

import click
import pytest
from msgspec.structs import replace

from bot.images.pins import Pin
from bot.review.images import PinMove
from bot.review.markdown import SUMMARY_LIMIT, review_markdown
from bot.review.terminal import terminal
from tests.support.reviews import manifest, review, sentences

OLD = "@sha256:" + "a" * 64
NEW = "@sha256:" + "b" * 64


def workload(image, name="web", **spec):
    return manifest("Deployment", name, spec={"containers": [{"name": "app", "image": image}], **spec})


def moved(old, new, **pin):
    return [PinMove("web", None, Pin(old + OLD, **pin), Pin(new + NEW, **pin))]


def outside_folds(body):
    return re.sub(r"(?s)<details>\s*(<summary>.*?</summary>).*?</details>", r"\1", body)


MOVES = [
    ("a/web:1.2.3", "a/web:1.2.4", None),
    ("a/web:v1.9.0", "a/web:v1.10.0", None),
    ("a/web:0.9.0", "a/web:0.10.0", None),
    ("a/web:1.2.3", "a/web:1.2", None),
    ("a/web:1.2.3-alpine3.20", "a/web:1.2.4-alpine3.19", None),
    ("a/web:2.0.0-rc.9", "a/web:2.0.0-rc.10", None),
    ("a/web:2026.12.1", "a/web:2027.01.2", None),
    ("a/web:2026-12-31", "a/web:2027-01-02", None),
    ("a/web:sha-9fa9c1e", "a/web:sha-17b02d4", None),
    ("a/web:9123456", "a/web:17b02d4", None),
    ("a/web:main", "a/web:main", None),
    ("nginx:1.25", "docker.io/library/nginx:1.26", None),
    ("a/web:1.9.0", "a/web:2.0.0", "a major version, 1.9.0 → 2.0.0"),
    ("a/web:15-alpine", "a/web:16-alpine", "a major version, 15-alpine → 16-alpine"),
    ("a/web:1.10.0", "a/web:1.9.0", "a downgrade, 1.10.0 → 1.9.0"),
    ("a/web:1.2.0", "a/web:1.2.0-rc1", "a downgrade, 1.2.0 → 1.2.0-rc1"),
    ("a/web:1.2.0-r10", "a/web:1.2.0-r9", "a downgrade, 1.2.0-r10 → 1.2.0-r9"),
    ("a/web:release-1.3", "a/web:release-1.2", "a downgrade, release-1.3 → release-1.2"),
    ("a/web:2027-01-02", "a/web:2027-01-01", "a downgrade, 2027-01-02 → 2027-01-01"),
    ("a/web:1.2.0", "a/web:latest", "a tag of another scheme, 1.2.0 → latest"),
    ("a/web:1.2", "ghcr.io/a/web:1.2", "another registry, docker.io → ghcr.io"),
    ("a/web:1.2", "b/web:1.2", "another repository, a/web → b/web"),
]


@pytest.mark.parametrize(("old", "new", "says"), MOVES)
def test_a_risky_move_needs_a_look_whether_a_pin_or_an_output_shows_it(old, new, says):
    expected = [f"Image web: {says}"] if says else []
    outputs = workload(old + OLD), workload(new + NEW)

    assert sentences(review({}, {}, pin_moves=moved(old, new)).needs_a_look) == expected
    assert sentences(review(*outputs, ignore=("*",)).needs_a_look) == expected
    assert sentences(review(*outputs, pin_moves=moved(old, new)).needs_a_look) == expected


def test_a_pins_own_rule_orders_its_tags():
    moves = moved("a/web:main-ffe-9", "a/web:main-0a1-8", track="a/web", tags=r"main-\w+-(\d+)")

    assert sentences(review({}, {}, pin_moves=moves).needs_a_look) == [
        "Image web: a downgrade, main-ffe-9 → main-0a1-8"
    ]


def test_a_higher_build_number_is_no_major_version():
    moves = moved("a/web:main-ffe-9", "a/web:main-0a1-10", track="a/web", tags=r"main-\w+-(\d+)")

    assert review({}, {}, pin_moves=moves).needs_a_look == []


@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("a.yaml", "spec: {image: 'a/web:@'}"),
        ("a.yaml", "args: ['--reloader=a/web:@']"),
        ("a.yaml", "env: [{name: WORKER_IMAGE, value: 'a/web:@'}]"),
        ("a.yaml", "image: {repository: a/web, tag: @}"),
        ("a.yaml", "images: [{name: a/web, newTag: @}]"),
        ("a.yaml", "config: |\n  helper:\n    image: a/web:@\n"),
        ("Dockerfile", "FROM a/web:@\n"),
    ],
)
def test_an_image_is_found_wherever_it_is_written(path, form):
    made = review({path: form.replace("@", "1.1.0")}, {path: form.replace("@", "1.2.0")})

    assert sentences(made.image_lines) == ["Image web: 1.1.0 → 1.2.0"]


def test_tags_that_are_equal_as_numbers_differ():
    made = review("image: {repository: a/web, tag: 1.1}", "image: {repository: a/web, tag: 1.10}")

    assert sentences(made.image_lines) == ["Image web: 1.1 → 1.10"]


def test_an_added_resource_needs_a_look_only_for_a_repository_that_is_new():
    before = {"a.yaml": workload("a/web:1.0")}

    known = review(before, before | {"b.yaml": workload("a/web:1.1", "api")})
    unknown = review(before, before | {"b.yaml": workload("b/other:1.1", "api")})

    assert (sentences(known.image_lines), known.needs_a_look) == (["Image a/web: new: 1.1"], [])
    assert sentences(unknown.needs_a_look) == ["Images that were not used before: b/other"]


def test_a_pin_is_one_row_with_its_environment_users_and_commits():
    old = Pin("a/web:1.1" + OLD, source="https://github.com/a/web", revision="3fa9c1e" + "0" * 33)
    new = Pin("a/web:1.2" + NEW, source="https://github.com/a/web", revision="v1.2")

    made = review(workload("a/web" + OLD), workload("a/web" + NEW), pin_moves=[PinMove("shop", "prod", old, new)])

    link = f"[commits 3fa9c1e…v1.2 on github.com](https://github.com/a/web/compare/{old.revision}...v1.2)"
    assert f"| `shop` in prod | `1.1` → `1.2`, {link} | 1 Deployment |\n\n" in review_markdown(made)
    assert made.title == "Update shop to 1.2 in prod"


def test_builds_of_two_sources_get_no_link():
    old = Pin("a/web:1.1" + OLD, source="https://github.com/a/web", revision="v1")
    new = Pin("a/web:1.2" + NEW, source="https://elsewhere.test/a/web", revision="v2")

    assert "elsewhere" not in review_markdown(review({}, {}, pin_moves=[PinMove("web", None, old, new)]))


def test_where_images_stand_is_a_table_under_images():
    made = replace(review("a: 1", "a: 2"), standing=[("web", "dev", "1.4.2", "2 days")])

    assert re.search(r"(?s)### Images.*\| `web` \| dev \| `1.4.2` \| 2 days \|.*### Changes", review_markdown(made))
    assert "web  dev  1.4.2  2 days" in click.unstyle(terminal(made))


ROLE = manifest("ClusterRole", "x", rules=[{"resources": ["pods"], "verbs": ["get"]}])


@pytest.mark.parametrize(
    ("before", "after", "title"),
    [
        (workload("a/web:1.1"), workload("a/web:1.2"), "Update web to 1.2"),
        (workload("a/web:1.2"), workload("a/web:1.1"), "Downgrade web to 1.1"),
        (workload("a/web" + OLD), workload("a/web" + NEW), "Update web to sha256:bbbbbbb"),
        (workload("a", replicas=1), workload("a", replicas=3), "Set replicas to 3 in Deployment web"),
        (workload("a:1.1", n="a"), workload("a:1.2", n="b"), "Update a to 1.2; change n in Deployment web"),
        (workload("a"), {}, "Remove Deployment web"),
        ({"a.yaml": workload("a")}, {"b.yaml": workload("a")}, "Move Deployment web"),
        ("password: 1234", "password: 4711", "Change password in a.yaml"),
        (
            {f"{name}.yaml": workload(f"{name}:1.0", name) for name in "abc"},
            {"a.yaml": workload("a:2.0", "a"), "x.yaml": ROLE} | {f"{n}.yaml": workload(f"{n}:1.1", n) for n in "bc"},
            "Update 3 images (1 major); 1 ClusterRole gains access; add ClusterRole x",
        ),
    ],
)
def test_the_title_names_the_change(before, after, title):
    assert review(before, after).title == title


@pytest.mark.parametrize("name", ["fixes #1", "@team", "a\n\nSigned-off-by: b", "[skip ci]", "x" * 500])
def test_the_title_is_one_short_inert_line(name):
    title = review({}, manifest("Job", name)).title

    assert not re.search(r"#\d|@\w|\n|\[skip", title)
    assert len(title) <= 80


def large_upgrade(version):
    files = {}
    for number in range(120):
        settings = {f"setting{key}": f"{version}.{number}.{key}" for key in range(1 if number else 900)}
        files[f"w{number:03}.yaml"] = workload(f"a/app{number}:{version}.0", f"w{number}", **settings)
    schema = {"openAPIV3Schema": {f"p{key}": version for key in range(700)}}
    dashboard = json.dumps({"panels": {f"p{key}": version for key in range(300)}})
    return files | {
        "crd.yaml": manifest("CustomResourceDefinition", "a.test", spec=schema),
        "board.yaml": manifest("ConfigMap", "board", data={"a.json": dashboard}),
    }


def test_a_large_change_folds_and_shows_or_counts_every_field():
    body = review_markdown(review(large_upgrade(1), large_upgrade(2)))

    top = outside_folds(body)
    assert len([line for line in top.splitlines() if line]) <= 80
    assert top.index("Needs a look") < top.index("### Images") < top.index("Workloads: 1,139 changes in 120 resources")
    assert "CRD schemas: 700 changes in 1 resource" in top
    assert "Dashboards: 300 changes in 1 resource" in top
    assert all(f"`Deployment w{number}`" in body and f"`app{number}`" in body for number in range(120))
    left_out = re.search(r"Left out for length: ([\d,]+) more changes", body)[1]
    assert body.count("\n| `Deployment w") + int(left_out.replace(",", "")) == 1139


def test_what_needs_a_look_and_the_images_are_cut_last():
    body = review_markdown(review(large_upgrade(1), large_upgrade(2)), 16_000)

    assert all(f"`app{number}`" in body for number in range(120))
    assert "`Deployment w119`" not in body


def test_a_small_change_is_one_open_table():
    assert "| `Deployment web` in `a.yaml` |" in outside_folds(review_markdown(review(workload("a"), workload("b"))))


def test_a_long_word_in_a_table_can_break():
    body = review_markdown(review(f"{'a.' * 45}b: 1", f"{'a.' * 45}b: 2"))

    [row] = [line for line in body.splitlines() if line.startswith("| `a.yaml`")]
    assert max(map(len, re.findall("`([^`]*)`", row))) <= 64
    assert f"{'a.' * 45}b" in row.replace("`<wbr>`", "")


def test_a_job_summary_fits_its_limit_in_bytes():
    def side(word):
        return {f"{number}.txt": f"{word * 110}{number}\n" * 60 for number in range(40)}

    summary = review_markdown(review(side("変更"), side("確認")), SUMMARY_LIMIT)

    assert SUMMARY_LIMIT / 2 < len(summary.encode()) <= SUMMARY_LIMIT
