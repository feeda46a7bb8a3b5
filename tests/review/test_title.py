"""The title of a review."""

import re

import pytest

from tests.review.workloads import NEW, OLD, workload
from tests.support.reviews import manifest, review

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
