"""`--verbose` is the log to attach to a bug report."""

import pytest

from bot.cli.main import COMMANDS
from bot.redact import basic_credentials
from tests.support.project import BRANCH, pinned, services
from tests.support.traffic import quoting_the_token

SECRET = {"templates/secret.yaml.j2": "kind: Secret\nstringData:\n  dsn: {{ dsn }}\n"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_verbose(repo, command):
    words = [command, "workspaces"] if command == "plane" else [command]

    assert "--verbose" in repo.bot(*words, "--help").stdout


def test_the_log_says_what_was_read_and_leaves_standard_output_alone(project):
    quiet = project.bot("check", "--json")

    verbose = project.bot("check", "--json", "--verbose")

    assert verbose.stdout == quiet.stdout
    assert all(name in verbose.stderr for name in ("manifest-bot.yml", "data.yaml", "templates/services.j2"))
    assert "data.yaml" not in quiet.stderr


def test_an_error_comes_with_its_traceback_and_its_cause(project):
    project.write({"templates/a.txt.j2": "{{ 1 / 0 }}"})

    result = project.bot("render", "--verbose", status=2)

    assert "Traceback" in result.stderr
    assert "ZeroDivisionError" in result.stderr
    assert "error: templates/a.txt.j2:1" in result.stderr


@pytest.mark.parametrize(
    "broken",
    [
        {"data.yaml": "dsn: hunter2hunter2: ["},
        {"data.yaml": "dsn: !!int hunter2hunter2"},
        {"data.yaml": "{services: {}, dsn: hunter2hunter2}", "templates/s.yaml.j2": "a: {{ dsn }}: ["},
    ],
    ids=["syntax", "type", "output"],
)
def test_a_traceback_shows_no_value_that_the_error_does_not(project, broken):
    project.write({**SECRET, **broken})
    quiet = project.bot("render", status=2)

    verbose = project.bot("render", "--verbose", status=2)

    assert "Traceback" in verbose.stderr
    assert ("hunter2" in verbose.output) == ("hunter2" in quiet.output)


def test_the_log_says_what_was_decided_and_sent_without_a_secret(on_github):
    on_github.start().push({**SECRET, "data.yaml": "{services: {web: 2}, dsn: hunter2hunter2}"})
    on_github.checkout.write({"runner-image": pinned(2)})

    log = on_github.propose("--verbose", expect="created").stderr

    assert all(words in log for words in ("created", "push", BRANCH, "POST", "/pulls"))
    assert not any(secret in log for secret in ("hunter2", on_github.token, basic_credentials(on_github.token)))


@pytest.mark.parametrize("path", ["/pulls", "git-receive-pack"])
def test_a_failure_that_quotes_the_token_does_not_show_it(on_github, path):
    on_github.start().push(services(web=2))
    on_github.fault = quoting_the_token(path)

    log = on_github.propose("--verbose", status=3).output

    assert "Traceback" in log
    assert on_github.token not in log
    assert basic_credentials(on_github.token) not in log


def test_a_password_in_the_remotes_address_is_not_shown(on_github):
    on_github.start().push(services(web=2))
    address = f"http://robot:hunter2hunter2@{on_github.front.host}/{on_github.name}.git"
    on_github.checkout.git("remote", "set-url", "origin", address)

    assert "hunter2" not in on_github.propose("--verbose", status=None).output
