"""Questions about a working tree. Paths are from the top of the repository."""

from collections.abc import Iterable

from bot.errors import BotError
from bot.git.repository import Repository, nul_joined, nul_split


def held_by_git(repository: Repository, paths: list[str]) -> set[str]:
    """The files whose present bytes are in HEAD or the index. Hashed, since `status` trusts flags and timestamps."""
    quoted = "".join('"{}"\n'.format(path.replace("\\", "\\\\").replace('"', '\\"')) for path in paths)
    present = repository.run("hash-object", "--stdin-paths", stdin=quoted.encode()).split()
    questions = "".join(f"HEAD:{path}\n:0:{path}\n" for path in paths)
    held = repository.run("cat-file", "--batch-check=%(objectname)", stdin=questions.encode()).split("\n")
    return {path for index, path in enumerate(paths) if present[index] in held[2 * index : 2 * index + 2]}


def conflicting_versions(repository: Repository) -> dict[str, list[str]]:
    """The blobs of each unmerged path."""
    versions: dict[str, list[str]] = {}
    for entry in nul_split(repository.run("ls-files", "--unmerged", "-z")):
        about, path = entry.split("\t", 1)
        versions.setdefault(path, []).append(about.split()[1])
    return versions


def submodules(repository: Repository) -> list[str]:
    entries = nul_split(repository.run("ls-files", "--stage", "-z"))
    return [entry.split("\t", 1)[1] for entry in entries if entry.startswith("160000")]


def uncommitted_paths(repository: Repository, since: str = "HEAD") -> list[str]:
    """What differs between a commit and the working tree, untracked files included but not ignored ones."""
    tracked = repository.run("diff", "--name-only", "--no-renames", "--ignore-submodules", "-z", since, "--")
    untracked = repository.run("ls-files", "--others", "--exclude-standard", "-z")
    return sorted(path for path in {*nul_split(tracked), *nul_split(untracked)} if not path.endswith("/"))


def untracked_below(repository: Repository, folders: list[str], *options: str) -> set[str]:
    """By path from where `repository` runs."""
    pathspecs = (f":(literal){folder}" for folder in folders)
    return set(nul_split(repository.run("ls-files", "--others", *options, "-z", *pathspecs)))


def refuse_ignored(repository: Repository, paths: Iterable[str]) -> None:
    """Git would commit an ignored file if told to, and nobody would see it go stale."""
    command = ("-c", "core.excludesFile=", "check-ignore", "--verbose", "--stdin", "-z")
    fields = nul_split(repository.ask(*command, stdin=nul_joined(f"./{path}" for path in paths)) or "")
    for source, line, pattern, path in zip(*[iter(fields)] * 4, strict=True):
        if not pattern.startswith("!"):
            cause = f"git ignores this file, by `{pattern}` in {source}:{line}"
            raise BotError(cause, path.removeprefix("./"), hint="Remove that rule, or add an exception to it.")
