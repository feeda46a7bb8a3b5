"""A chart of the repository that `TAG@DIGEST` would break gets only the tag."""

import json

import pytest
import yaml

from bot.images.tag_uses import tag_uses_in
from tests.support.project import digest
from tests.support.tools import tool

WEB = "reg.test/acme/web"
PIN = f"{WEB}:1.10.0@{digest(2)}"
TAG = "{{ .Values.image.tag }}"
LABEL = "prints its tag as a label, a name or a version"
SUFFIX = "puts more text after its tag"
COMPARED = "compares its tag as a version"
NO_DIGEST = "the tag and no digest"
POD = f"""\
kind: Pod
metadata:
  labels:
    app.kubernetes.io/version: "{TAG}"
image: "{{{{ .Values.image.repository }}}}:{TAG}"
"""
POD_WITH_NO_LABEL = POD.replace(f'"{TAG}"', "fixed")
VALUES = f"image: {{repository: {WEB}, tag: 1.9.0}}\n"


@pytest.mark.parametrize(
    ("template", "what"),
    [
        (f"app.kubernetes.io/version: {TAG}", LABEL),
        ("version: {{ default .Chart.AppVersion $.Values.image.tag | trunc 63 | quote }}", LABEL),
        (f"  name: migrate-{TAG}", LABEL),
        (f"labels:\n  {{{{- if .Values.more }}}}\n  app: web\n\n  build: {TAG}", LABEL),
        ("{{- $tag := .Values.image.tag }}\n{{- $same := $tag }}\nversion: {{ $same }}", LABEL),
        (f"image: web:{TAG}-alpine", SUFFIX),
        ('{{- $tag := printf "%s-slim" .Values.image.tag }}', SUFFIX),
        ('{{- if semverCompare ">=2" .Values.image.tag }}', COMPARED),
        ("{{ $v := .Values.image.tag }}\r\n{{ (semver $v).Major }}", COMPARED),
        ('{{ if and .Values.on (semverCompare ">=2" (default "1" .Values.image.tag)) }}', COMPARED),
        (f"image: web:{TAG}", None),
        (f"- name: web:{TAG}", None),
        ('name: {{ printf "%s:%s" .Values.image.repository .Values.image.tag }}', None),
        ('image: {{ printf "%s-app:%s" .Values.prefix .Values.image.tag }}', None),
        (f"env:\n- name: VERSION\n  value: {TAG}", None),
        (f"labels:\n  app: web\nannotations:\n  build: {TAG}", None),
        ('version: {{ .Values.image.tag | splitList "@" | first }}', None),
        ('{{ $v := regexFind "[0-9.]+" .Values.image.tag }}\nversion: {{ $v }}', None),
        ("{{ $v := .Values.image.tag }}{{ $v = .Chart.Version }}\nversion: {{ $v }}", None),
        ("version: {{ if .Values.image.tag }}own{{ end }}", None),
        ("version: {{ .Values.image.tagline }}", None),
        (f"labels:\n  # version: {TAG}", None),
        (f"{{{{- /*\nversion: {TAG}\n*/}}}}", None),
        (f"annotations:\n  example.test/version: {TAG}", None),
        (f"data:\n  version: {TAG}", None),
        ('{{ if and .Values.image.tag (semverCompare ">=1.19" .Capabilities.KubeVersion.Version) }}', None),
    ],
)
def test_what_a_template_does_with_a_tag(template, what):
    uses = [(use.tag, use.what) for use in tag_uses_in(template)]

    assert uses == ([(("image", "tag"), what)] if what else [])


def with_chart(repo, files, values="chart/values.yaml"):
    config = {"images": {"web": {"file": "pin", "repin": [values]}}}
    chart = {"chart/Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0}", "chart/templates/pod.yaml": POD}
    return repo.write({"manifest-bot.yml": json.dumps(config), "pin": PIN, values: VALUES, **chart, **files})


def test_helm_prints_a_valid_label(repo):
    result = with_chart(repo, {}).bot("render")

    printed = yaml.safe_load(repo.run(tool("helm"), "template", "chart").stdout)
    assert printed["metadata"]["labels"] == {"app.kubernetes.io/version": "1.10.0"}
    assert printed["image"] == f"{WEB}:1.10.0"
    assert (
        f"chart/values.yaml:1: chart/templates/pod.yaml:4 {LABEL}, so it gets the tag and no digest." in result.stderr
    )
    repo.bot("check")


OWN = "chart/values.yaml"
IN_SUBCHART = {OWN: f"sub: {{{VALUES}}}", "chart/charts/sub/templates/a.tpl": POD}
GLOBAL = {OWN: f"global: {{{VALUES}}}", "chart/charts/sub/templates/a.tpl": POD.replace("Values", "Values.global")}
IMAGE = f"{{repository: {WEB}, tag: 1.9.0}}"
SHARED_TAG = f"worker: {{image: {{repository: {WEB}, tag: &t 1.9.0}}}}\nimage: {{repository: {WEB}, tag: *t}}"
LAYOUTS = {
    "below the chart": ("chart/env/prod/values.yaml", {}, False),
    "subchart": (OWN, IN_SUBCHART, False),
    "global": (OWN, GLOBAL, False),
    "shared tag": (OWN, {OWN: SHARED_TAG}, False),
    "alias": (OWN, {OWN: f"base: &i {IMAGE}\nimage: *i"}, False),
    "merged": (OWN, {OWN: f"x-image: &i {IMAGE}\nimage: {{<<: *i}}"}, False),
    "no label": (OWN, {"chart/templates/pod.yaml": POD_WITH_NO_LABEL}, True),
    "other image": (OWN, {OWN: f"sidecar: {{{VALUES}}}"}, True),
    "had a digest": (OWN, {OWN: VALUES.replace("1.9.0", f"1.9.0@{digest(1)}")}, True),
    "digest key": (OWN, {OWN: VALUES.replace("}", ", digest: ''}")}, True),
    "unreadable": (OWN, {"chart/templates/pod.yaml": b"\xff\xfe\xfd"}, True),
    "ignored": (OWN, {**IN_SUBCHART, ".gitignore": "charts/"}, True),
    "no chart": ("elsewhere/values.yaml", {}, True),
}


@pytest.mark.parametrize(("values", "files", "has_digest"), LAYOUTS.values(), ids=LAYOUTS)
def test_which_values_gain_a_digest(repo, values, files, has_digest):
    result = with_chart(repo, files, values).bot("render")

    assert "1.9.0" not in repo.read(values)
    assert (digest(2) in repo.read(values)) == has_digest
    assert (NO_DIGEST in result.stderr) != has_digest


def test_subcharts_that_cannot_be_read_stop_nothing(repo, tmp_path):
    with_chart(repo, {})
    (repo.path / "chart/charts").symlink_to(tmp_path)

    repo.bot("render")

    assert repo.read(OWN) == VALUES.replace("1.9.0", "1.10.0")


def test_generated_templates_have_no_say(repo):
    config = {
        "images": {"web": {"file": "pin", "repin": [OWN]}},
        "targets": {"t": {"templates": "sources", "output": "chart/templates"}},
    }
    files = {"manifest-bot.yml": json.dumps(config), "pin": PIN, "chart/Chart.yaml": "name: a", OWN: VALUES}
    repo.write({**files, "sources/pod.yaml": POD}).bot("render")

    repo.write({OWN: VALUES, "sources/pod.yaml": POD_WITH_NO_LABEL}).bot("render")

    repo.bot("check")


def test_a_rollback_says_where_the_earlier_digest_does_not_arrive(repo):
    for pin in (f"{WEB}:1.10.0@{digest(1)}", PIN):
        with_chart(repo, {"pin": pin}).bot("render")
        repo.commit()

    result = repo.bot("rollback", "web")

    assert NO_DIGEST in result.stderr


def test_a_review_against_a_commit_reads_each_side_s_own_chart(repo):
    with_chart(repo, {OWN: VALUES.replace("1.9.0", "1.10.0")}).bot("render")
    repo.commit()
    repo.write({"chart/templates/pod.yaml": POD_WITH_NO_LABEL})

    result = repo.bot("diff", "--against", "HEAD", "--json")

    assert result.json["files"]["changed"] == [OWN]


def test_the_digest_comes_once_the_chart_can_take_it(repo):
    with_chart(repo, {}).bot("render")

    repo.write({"chart/templates/pod.yaml": POD_WITH_NO_LABEL}).bot("render")

    assert digest(2) in repo.read("chart/values.yaml")


def test_a_proposal_reads_the_chart_of_the_base_and_does_not_name_it_as_a_cause(repo):
    with_chart(repo, {"pin": f"{WEB}:1.9.0@{digest(1)}"}).bot("render")
    repo.commit(message="Start")
    repo.commit({"chart/templates/pod.yaml": f"{POD}spec: {{}}\n"}, message="Add a spec")
    repo.commit({"pin": PIN}, message="Release")
    repo.write({"chart/templates/pod.yaml": POD_WITH_NO_LABEL})

    result = repo.bot("propose", "--local")

    assert repo.git("show", "manifest-bot/regenerate:chart/values.yaml").endswith("tag: 1.10.0}")
    assert "Release" in result.stdout
    assert "Add a spec" not in result.stdout
