import pytest

from bot.images.reference import parse_reference
from tests.support.world import digest

FILE = """\ufeff# é: OLD
x-image: &pinned OLD
base: &base {image: 'OLD', other: OLD}
---
a: &a
  image: &i "OLD"   # why

  name: image
b: {<<: *a, image: *i}
c:
  - &own REPO:v1
  - image: *own
  - image: >-
      REPO
  - image: REPO-other:v1
  - image: {repository: REPO}
""".replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("text", "location", "tag"),
    [
        ("nginx", ("docker.io", "library/nginx"), None),
        ("nginx:5000", ("docker.io", "library/nginx"), "5000"),
        ("index.docker.io/library/nginx:1", ("docker.io", "library/nginx"), "1"),
        ("acme/app", ("docker.io", "acme/app"), None),
        ("localhost/app", ("localhost", "app"), None),
        (f"reg.test:5000/a/b:v1@{digest(1)}", ("reg.test:5000", "a/b"), "v1"),
        (f"[::1]:5000/a@{digest(1)}", ("[::1]:5000", "a"), None),
    ],
)
def test_references(text, location, tag):
    reference = parse_reference(text)
    assert (reference.location, reference.tag, str(reference)) == (location, tag, text)


def test_only_the_bytes_of_the_values_change(repo):
    name, old, new = "reg.test:5000/a/b", f"reg.test:5000/a/b@{digest(1)}", f"reg.test:5000/a/b:v2@{digest(2)}"
    repo.write({"manifest-bot.yml": "images: {a: {file: pin, repin: ['*.yaml']}}", "pin": new})
    repo.write({"job.yaml": FILE.replace("OLD", old).replace("REPO", name).encode()})
    (repo.path / "job.yaml").chmod(0o600)
    repo.bot("render")
    expected = FILE.replace("'OLD'", f"'{new}'").replace('"OLD"', f'"{new}"').replace("own REPO:v1", f"own {new}")
    assert repo.read("job.yaml") == expected.replace("  REPO", f"  {new}").replace("OLD", old).replace("REPO", name)
    assert (repo.path / "job.yaml").stat().st_mode & 0o777 == 0o600
    repo.bot("check")
    repo.write({"pin": f"moved.test/b@{digest(3)}"}).bot("render")
    assert repo.read("job.yaml").count("moved.test") == 4


def test_a_value_on_another_tag_stays(repo, registry):
    web = f"{registry.host}/web"
    registry.images = {"web:blue": digest(2)}
    job = "- image: {0}:blue@{1}\n- image: {0}:green@{2}\n"
    repo.write({"manifest-bot.yml": f"images: {{a: {{track: '{web}:blue', repin: [job.yaml]}}}}"})
    repo.write({"job.yaml": job.format(web, digest(1), digest(1))}).bot("render", "--update")
    assert repo.read("job.yaml") == job.format(web, digest(2), digest(1))


def test_no_match_and_a_file_that_does_not_parse_are_errors(project):
    project.write({"jobs/broken.yaml": "a: ["}).refuses("render", says="jobs/broken.yaml")
    project.write({"jobs/broken.yaml": None, "jobs/nightly.yaml": "image: other"}).refuses("render", says="no `image:`")


def test_generated_files_are_not_edited(project):
    project.write({"manifest-bot.yml": project.read("manifest-bot.yml").replace("jobs/*.yaml", "'*/*.yaml'")})
    project.write({"runner-image": f"registry.example.test/runner@{digest(2)}"}).bot("render")
    project.bot("check")


def test_a_range_takes_no_newer_release_down_and_two_ranges_share_a_file(repo, registry):
    registry.images, pg = {"pg:15.1": digest(1), "pg:16.1": digest(2)}, f"{registry.host}/pg"
    image = "{{track: '{}', semver: '=={}.*', repin: [job.yaml]}}".format
    repo.write(
        {
            "manifest-bot.yml": f"images: {{a: {image(pg, 15)}}}",
            "job.yaml": f"- image: {pg}:14.0\n- image: {pg}:16.0\n",
        }
    )
    repo.bot("render", "--update")
    assert repo.read("job.yaml") == f"- image: {pg}:15.1@{digest(1)}\n- image: {pg}:16.0\n"
    repo.write({"manifest-bot.yml": f"images: {{a: {image(pg, 15)}, b: {image(pg, 16)}}}"}).bot("render", "--update")
    assert repo.read("job.yaml") == f"- image: {pg}:15.1@{digest(1)}\n- image: {pg}:16.1@{digest(2)}\n"


def test_a_skipped_digest_is_not_written_back(repo, registry):
    registry.images, old = {"a:latest": digest(2)}, f"image: {registry.host}/a@{digest(1)}"
    config = f"images:\n  a:\n    track: {registry.host}/a\n    repin: [job.yaml]\n"
    repo.write({"manifest-bot.yml": config, "job.yaml": old}).bot("render", "--update")
    repo.write({"manifest-bot.yml": f"{config}    skip: ['{digest(2)}']", "job.yaml": old}).bot("render", "--update")
    assert repo.read("job.yaml") == old
    repo.write({"manifest-bot.yml": config.replace("job.yaml", "job.yaml, typo.yaml")}).refuses(
        "render", says="typo.yaml"
    )
