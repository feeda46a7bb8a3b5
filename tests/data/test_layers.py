import json

import pytest

CONFIG = """
    targets:
      t:
        templates: t
        output: out
        schema: schema.json
        data: [base.yaml, prod.toml, rows: rows.csv, teams: teams/*.yaml]
"""


@pytest.fixture
def layered(repo):
    team = {"properties": {"size": {"type": "integer"}}, "required": ["size"]}
    return repo.write(
        {
            "manifest-bot.yml": CONFIG,
            "t/all.json.j2": "{{ [app, rows, teams] }}",
            "base.yaml": "app:\n  ports: [1, 2]\n  db: {host: a, port: 1}",
            "prod.toml": "[app]\nports = [3]\ndb.host = 'b'",
            "rows.csv": "n\n1",
            "teams/b.yaml": "size: 2",
            "teams/a.yaml": "size: 1",
            "schema.json": json.dumps({"properties": {"teams": {"additionalProperties": {"$ref": "team.json"}}}}),
            "team.json": json.dumps(team),
        }
    )


def test_later_files_merge_over_earlier_ones(layered):
    layered.bot("render")
    expected = [{"ports": [3], "db": {"host": "b", "port": 1}}, [{"n": "1"}], {"a": {"size": 1}, "b": {"size": 2}}]
    assert layered.read("out/all.json") == json.dumps(expected)


def test_a_schema_error_names_file_line_and_path_but_not_the_value(layered):
    layered.write({"teams/a.yaml": "name: a\nsize: hunter22"})
    assert "hunter22" not in layered.refuses("render", says="teams/a.yaml:2: teams.a.size").output
    layered.write({"teams/a.yaml": "name: a"}).refuses("render", says=["teams/a.yaml", "'size' is a required"])


def test_a_glob_that_matches_nothing_is_not_taken_for_a_removal(layered):
    layered.bot("render")
    layered.write({"teams/a.yaml": None, "teams/b.yaml": None}).refuses("render", says="no data file matches")


def test_a_list_needs_a_name(layered):
    layered.write({"base.yaml": "[1]"}).refuses("render", says=["base.yaml", "Bind it to a name"])


def test_keys_that_are_one_number_do_not_merge_in_silence(layered):
    layered.write({"base.yaml": "teams: {a: {3.10: x}}", "teams/a.yaml": "{size: 1, 3.1: y}"})
    layered.refuses("render", says="teams/a.yaml: the keys `3.10` and `3.1`")


def test_a_schema_with_an_id_and_data_with_numeric_keys(layered):
    schema = {
        "$id": "https://example.test/s/main.json",
        "properties": {"teams": {"patternProperties": {"": {"$ref": "team.json"}}}},
    }
    layered.write({"schema.json": json.dumps(schema)}).bot("render")
    layered.write({"base.yaml": "teams:\n  80:\n    size: x"}).refuses("render", says="base.yaml:3")


def project_files(data, template):
    target = {"templates": "t", "output": "out", "data": data}
    return {"manifest-bot.yml": json.dumps({"targets": {"t": target}}), "t/a.json.j2": template}


@pytest.mark.parametrize(
    ("pattern", "files", "keys"),
    [
        ("s/*/values.yaml", ["s/web/values.yaml", "s/api/values.yaml"], ["api", "web"]),
        ("./s/*/values.yaml", ["s/web/values.yaml"], ["web"]),
        ("s/app-*/values.y*ml", ["s/app-a/values.yml", "s/app-b/values.yaml"], ["a", "b"]),
        ("s/**/values.yaml", ["s/eu/web/values.yaml", "s/values.yaml"], ["eu/web", "values"]),
        ("s/*/*.yaml", ["s/eu/web.yaml", "s/us/api.yaml"], ["web", "api"]),
        ("s/*/*.yaml", ["s/eu/web.yaml", "s/us/web.yaml"], ["eu/web", "us/web"]),
    ],
)
def test_files_with_one_stem_are_keyed_by_what_the_wildcard_matched(repo, pattern, files, keys):
    repo.write(project_files([{"all": pattern}], "{{ all | list }}") | dict.fromkeys(files, "a: 1")).bot("render")
    assert json.loads(repo.read("out/a.json")) == keys


def test_two_files_for_one_key_are_refused(repo):
    repo.write(project_files([{"all": "s/*"}], "1") | {"s/a.yaml": "{}", "s/a.json": "{}"})
    repo.refuses("render", says="`all.a` is already s/a.json")


def test_a_column_is_found_in_any_letter_case(repo):
    lookups = "row.name, row['name'], row.get('name'), row.items | default(0), 'name' in row, row.size is defined"
    template = f"{{% set row = rows[0] %}}{{{{ [{lookups}, rows | map(attribute='name')] }}}}"
    repo.write(project_files([{"rows": "r.csv"}], template) | {"r.csv": "NAME,Items,SIZE,Size\nweb,3,1,2"}).bot(
        "render"
    )
    assert json.loads(repo.read("out/a.json")) == ["web", "web", "web", "3", True, False, ["web"]]
