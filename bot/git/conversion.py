"""What `.gitattributes` makes git do to a file on its way in and out: line ends, LFS and other filters."""

import shutil
from collections.abc import Collection
from functools import cache
from itertools import islice
from typing import NamedTuple

from bot.errors import PathError
from bot.git.dialogue import Dialogue
from bot.git.repository import Repository, quoted_lines
from bot.paths import RepoPath

LFS = "lfs"
_ATTRIBUTES = ("filter", "text", "eol", "ident", "working-tree-encoding")
_CHECK_ATTR = ("check-attr", "--stdin", *_ATTRIBUTES)
_WORTH_A_PROCESS = 100
# Spelled out, because git-lfs may be installed without `git lfs install` having been run.
LFS_SETTINGS = (
    ("filter.lfs.clean", "git-lfs clean -- %f"),
    ("filter.lfs.smudge", "git-lfs smudge -- %f"),
    ("filter.lfs.process", "git-lfs filter-process"),
    ("filter.lfs.required", "true"),
)
# A user's settings could otherwise make git-lfs answer with the pointer, and report success.
_NO_SKIPPING_SETTINGS = (("lfs.fetchinclude", ""), ("lfs.fetchexclude", ""), ("lfs.skipdownloaderrors", "false"))
_NO_SKIPPING_VARIABLES = {"GIT_LFS_SKIP_SMUDGE": "0", "GIT_LFS_SKIP_DOWNLOAD_ERRORS": "0"}


class Conversion(NamedTuple):
    """The attributes of one path that change its bytes."""

    filter: str | None = None
    # Whether git stores the file with LF line ends, and whether it checks it out with CRLF.
    stores_lf: bool = False
    checks_out_crlf: bool = False
    # `ident` or `working-tree-encoding`.
    is_recoded: bool = False

    @property
    def is_lfs(self) -> bool:
        return self.filter == LFS

    @property
    def rewrites_content(self) -> bool:
        return self.filter is not None or self.is_recoded

    @property
    def hides_content(self) -> bool:
        """Whether the forge may hold something else than the file's text, as it does with git-crypt."""
        return self.filter not in (None, LFS)

    def may_change(self, content: bytes) -> bool:
        """Whether git may store other bytes than these."""
        return self.rewrites_content or (self.stores_lf and b"\r" in content)


def _value_in(answer: bytes) -> bytes:
    """From a line such as `path: text: auto`."""
    return answer.rpartition(b": ")[2].strip()


@cache
def _conversion(answers: tuple[bytes, ...]) -> Conversion:
    values = {name: answer.decode(errors="replace") for name, answer in zip(_ATTRIBUTES, answers, strict=True)}
    given = {name: value for name, value in values.items() if value not in ("unspecified", "unset")}
    is_text = values["text"] != "unset" and ("text" in given or "eol" in given)
    return Conversion(
        filter=given.get("filter"),
        stores_lf=is_text,
        checks_out_crlf=is_text and given.get("eol") == "crlf",
        is_recoded="ident" in given or "working-tree-encoding" in given,
    )


def with_lfs(repository: Repository, path: RepoPath) -> Repository:
    """The repository with Git LFS set up, for the sake of the file at `path`."""
    if not shutil.which("git-lfs"):
        raise PathError("this file is under Git LFS, which is not installed", path, hint="Install git-lfs.")
    return repository.with_config(LFS_SETTINGS + _NO_SKIPPING_SETTINGS).with_env(_NO_SKIPPING_VARIABLES)


class Converter:
    """Applies the attributes that lie in the working tree of `repository`."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._known: dict[RepoPath, Conversion] = {}
        self._check_attr = Dialogue(repository, *_CHECK_ATTR)

    def conversion(self, path: RepoPath) -> Conversion:
        if path not in self._known:
            lines = self._check_attr.answer(quoted_lines([path]), len(_ATTRIBUTES), b"\n")
            self._known[path] = _conversion(tuple(map(_value_in, lines)))
        return self._known[path]

    def learn(self, paths: Collection[RepoPath]) -> None:
        """Ask about many paths at once, where a question for each would take longer than one more process."""
        unknown = [path for path in paths if path not in self._known]
        if len(unknown) < _WORTH_A_PROCESS:
            return
        answers = self.repository.run_bytes(*_CHECK_ATTR, stdin=quoted_lines(unknown))
        values = map(_value_in, answers.splitlines())
        for path in unknown:
            self._known[path] = _conversion(tuple(islice(values, len(_ATTRIBUTES))))

    def _with_filter(self, name: str | None, path: RepoPath) -> Repository:
        return with_lfs(self.repository, path) if name == LFS else self.repository

    def checked_out(self, path: RepoPath, blob: str) -> bytes:
        """A blob as a checkout would write it at this path."""
        conversion = self.conversion(path)
        if conversion.rewrites_content:
            repository = self._with_filter(conversion.filter, path)
            return repository.run_bytes("cat-file", "--filters", f"--path={path}", blob)
        content = self.repository.read_object(blob)
        if conversion.checks_out_crlf and b"\r" not in content and b"\0" not in content:
            return content.replace(b"\n", b"\r\n")
        return content

    def store(self, path: RepoPath, content: bytes) -> str:
        """Write the blob that git makes of this content at this path, and return its id."""
        name = self.conversion(path).filter
        repository = self._with_filter(name, path)
        if name is not None and name != LFS:
            # Git would store the plain text where the filter is missing, or fails.
            if not (repository.setting(f"filter.{name}.clean") or repository.setting(f"filter.{name}.process")):
                cause = f"git must store this file through the filter `{name}`, which is not set up here"
                raise PathError(cause, path, hint="Set it up before manifest-bot runs, as `git-crypt unlock` does.")
            repository = repository.with_config([(f"filter.{name}.required", "true")])
        return repository.run("hash-object", "-w", "--stdin", f"--path={path}", stdin=content)
