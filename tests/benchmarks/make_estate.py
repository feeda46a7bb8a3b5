"""A second workload for the same three tools: many templates, macros, `to_yaml`, and JSON and CSV data."""

import csv
import io
import json
import random

TEAMS = 40
MACROS = """\
{% macro metadata(app, team) %}
name: {{ app.name }}
namespace: {{ team }}
labels:
  app: {{ app.name }}
  owner: {{ app.owner }}
{% endmacro %}
{% macro container(app, detail) %}
- name: main
  image: "{{ app.image }}"
  args: {{ detail.args | tojson }}
  resources:
    {{ detail.resources | to_yaml | indent(4) }}
  env:
    {{ detail.env | to_yaml | indent(4) }}
{% endmacro %}
"""
APP = """\
---
apiVersion: batch/v1
kind: CronJob
metadata:
  {{ metadata(app, "TEAM") | trim | indent(2) }}
spec:
  schedule: "{{ app.schedule }}"
  successfulJobsHistoryLimit: {{ app.history | int }}
  jobTemplate:
    spec:
      template:
        spec:
          serviceAccountName: TEAM-jobs
          containers:
            {{ container(app, details[app.name]) | trim | indent(12) }}
---
apiVersion: example.test/v1
kind: Settings
metadata:
  {{ metadata(app, "TEAM") | trim | indent(2) }}
spec:
  {{ details[app.name].settings | to_yaml | indent(2) }}
"""
LOOP = """\
{% from "_macros.j2" import metadata, container %}
{% for app in apps if app.team == "TEAM" %}
BODY{% endfor %}
"""
MAKEJINJA_PLUGIN = """\
import yaml
from makejinja.plugin import Plugin

def to_yaml(value):
    return yaml.dump(value, Dumper=yaml.CSafeDumper, sort_keys=False).rstrip()

class Filters(Plugin):
    def filters(self):
        return [to_yaml]
"""
HELM_LOOP = '{{- range .Values.apps }}{{ if eq .team "TEAM" }}\nBODY{{- end }}{{ end }}\n'
HELM_HELPERS = """\
{{- define "metadata" -}}
name: {{ .name }}
namespace: {{ .team }}
labels:
  app: {{ .name }}
  owner: {{ .owner }}
{{- end }}
{{- define "container" -}}
- name: main
  image: "{{ .app.image }}"
  args: {{ toJson .detail.args }}
  resources: {{- toYaml .detail.resources | nindent 4 }}
  env: {{- toYaml .detail.env | nindent 4 }}
{{- end }}
"""
AS_HELM = {
    '{{ metadata(app, "TEAM") | trim | indent(2) }}': '{{- include "metadata" . | nindent 2 }}',
    "{{ container(app, details[app.name]) | trim | indent(12) }}": (
        '{{- include "container" (dict "app" . "detail" (index $.Values.details .name)) | nindent 12 }}'
    ),
    "{{ details[app.name].settings | to_yaml | indent(2) }}": (
        "{{- toYaml (index $.Values.details .name).settings | nindent 2 }}"
    ),
    "{{ app.schedule }}": "{{ .schedule }}",
    "{{ app.history | int }}": "{{ .history }}",
}


def settings(rng, depth=0):
    def value():
        if depth < 2 and rng.random() < 0.3:
            return settings(rng, depth + 1)
        return rng.choice(
            [rng.randint(0, 9999), True, f"value-{rng.randint(0, 9999)}", ["a", f"b{rng.randint(0, 99)}"]]
        )

    return {f"key{n}": value() for n in rng.sample(range(50), rng.randint(2, 6))}


def app(number, rng):
    return {
        "name": f"job-{number}",
        "team": f"team-{number % TEAMS}",
        "owner": f"group-{number % 7}",
        "schedule": f"{rng.randint(0, 59)} {rng.randint(0, 23)} * * *",
        "image": f"registry.example.test/job-{number}:{number % 9}.{number % 13}",
        "history": str(rng.randint(1, 5)),
    }


def detail(rng):
    return {
        "args": [f"--shard={shard}" for shard in range(rng.randint(0, 4))],
        "resources": {"limits": {"cpu": f"{rng.randint(1, 9)}00m", "memory": f"{rng.randint(1, 8)}Gi"}},
        "env": [{"name": f"VAR_{n}", "value": f"text {rng.random():.4f}"} for n in range(rng.randint(1, 8))],
        "settings": settings(rng),
    }


def as_csv(rows):
    table = io.StringIO()
    writer = csv.DictWriter(table, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue().encode()


def templates():
    """Each team's template, for each tool."""
    chart = APP
    for jinja, helm in AS_HELM.items():
        chart = chart.replace(jinja, helm)
    of_a_team = {
        "templates/TEAM.j2": LOOP.replace("BODY", f'{{% file "TEAM/" ~ app.name ~ ".yaml" %}}\n{APP}{{% endfile %}}\n'),
        "makejinja/TEAM.yaml.jinja": LOOP.replace("BODY", APP),
        "chart/templates/TEAM.yaml": HELM_LOOP.replace("BODY", chart),
    }
    found = {}
    for number in range(TEAMS):
        team = f"team-{number}"
        for name, text in of_a_team.items():
            found[name.replace("TEAM", team)] = text.replace("TEAM", team)
    return found


def files(count):
    rng = random.Random(2)
    apps = []
    details = {}
    for number in range(count):
        apps.append(app(number, rng))
        details[f"job-{number}"] = detail(rng)
    return templates() | {
        "manifest-bot.yml": "targets: {t: {templates: templates, output: out, data: [details.json, apps: apps.csv]}}",
        "templates/_macros.j2": MACROS,
        "makejinja/_macros.j2": MACROS,
        "plugin.py": MAKEJINJA_PLUGIN,
        "chart/Chart.yaml": "apiVersion: v2\nname: estate\nversion: 0.1.0\n",
        "chart/templates/_helpers.tpl": HELM_HELPERS,
        "details.json": json.dumps({"details": details}),
        "apps.csv": as_csv(apps),
        # For the two tools that cannot bind a table to a name.
        "apps.json": json.dumps({"apps": apps}),
    }
