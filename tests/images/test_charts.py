"""A chart of the repository that `TAG@DIGEST` would break gets only the tag."""

import json

import pytest
import yaml

from bot.images.charts import tag_uses_in
from tests.support.project import digest
from tests.support.tools import tool

WEB = "reg.test/acme/web"
PIN = f"{WEB}:1.10.0@{digest(2)}"
TAG = "{{ .Values.image.tag }}"
LABEL = "prints its tag as a label, a name or a version"
SUFFIX = "puts more text after its tag"
COMPARED = "compares its tag as a version"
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
    assert f"chart/values.yaml:1: chart/templates/pod.yaml:4 {LABEL}, so only the tag moves." in result.stderr
    repo.bot("check")


@pytest.mark.parametrize(
    ("values", "files", "has_digest"),
    [
        ("chart/env/prod/values.yaml", {}, False),
        (
            "chart/values.yaml",
            {"chart/values.yaml": f"sub: {{{VALUES}}}", "chart/charts/sub/templates/a.tpl": POD},
            False,
        ),
        ("chart/values.yaml", {"chart/templates/pod.yaml": POD_WITH_NO_LABEL}, True),
        ("chart/values.yaml", {"chart/values.yaml": f"sidecar: {{{VALUES}}}"}, True),
        ("chart/values.yaml", {"chart/values.yaml": VALUES.replace("1.9.0", f"1.9.0@{digest(1)}")}, True),
        ("chart/values.yaml", {"chart/values.yaml": VALUES.replace("}", ", digest: ''}")}, True),
        ("chart/values.yaml", {"chart/templates/pod.yaml": b"\xff\xfe\xfd"}, True),
        ("elsewhere/values.yaml", {}, True),
    ],
    ids=["below", "subchart", "no label", "other image", "had one", "digest key", "unreadable", "no chart"],
)
def test_which_values_gain_a_digest(repo, values, files, has_digest):
    result = with_chart(repo, files, values).bot("render")

    assert "1.10.0" in repo.read(values)
    assert (digest(2) in repo.read(values)) == has_digest
    assert ("only the tag moves" in result.stderr) != has_digest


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
