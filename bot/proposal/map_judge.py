"""A file that holds several images is judged key by key, since each may have a build of its own."""

from collections.abc import Collection
from functools import cache, partial

from bot.encoding import decode
from bot.errors import BotError, ServiceError
from bot.git.commits import TreeChange
from bot.git.objects import is_absent
from bot.images.maps import read_map, with_entries
from bot.paths import RepoPath
from bot.proposal.inbox import Build
from bot.proposal.judge import Files, Judge, file_at
from bot.trees.tree import File


class MapJudge:
    def __init__(self, judge: Judge, path: RepoPath) -> None:
        self._judge = judge
        self._path = path
        self._entries = cache(self._read_entries)

    def _read_entries(self, blob: str) -> dict[str, str]:
        """A file that is absent, or is no map, has none."""
        if is_absent(blob):
            return {}
        try:
            entries = read_map(decode(self._judge.base.checked_out(self._path, blob), self._path), self._path)
        except ServiceError:
            raise
        except BotError:
            return {}
        return {key: str(value) for key, value in entries.items()}

    def _value(self, key: str, blob: str) -> str:
        """Empty where the file lacks the key."""
        return self._entries(blob).get(key, "")

    def _changes(self, file: TreeChange, key: str) -> bool:
        return self._value(key, file.old_blob) != self._value(key, file.new_blob)

    def _needed_entry(self, key: str, builds: list[Build]) -> tuple[Build, TreeChange] | None:
        """The build whose value of one key the base needs, and its file. A build brings the keys that it changed."""
        path = self._path
        value_in = partial(self._value, key)

        def changes_it(build: Build) -> bool:
            file = file_at(build, path)
            return file is not None and self._changes(file, key)

        relevant = [build for build in builds if build.is_fresh or changes_it(build)]
        if not relevant:
            return None
        newest = self._judge.newest(relevant)
        self._judge.grounds[path].append(newest)
        file = file_at(newest, path)
        if file is None or path in newest.settled or not changes_it(newest):
            return None
        is_on_base = value_in(file.new_blob) == value_in(self._judge.base.blob_at(path))
        if is_on_base or self._judge.is_overtaken(newest, file, relevant, value_in):
            return None
        if self._judge.was_on_base(newest, file, value_in):
            return None
        return newest, file

    def needed(self, keys: Collection[str], builds: list[Build]) -> Files:
        path = self._path
        found = {key: entry for key in sorted(keys) if (entry := self._needed_entry(key, builds))}
        if not found:
            return {}
        sources = [build for build in builds if any(build is source for source, _ in found.values())]
        self._judge.sources[path] = sources
        last = next(file for source, file in found.values() if source is sources[-1])
        values = {key: self._value(key, file.new_blob) for key, (_, file) in found.items()}
        if lacking := [file for key, (_, file) in found.items() if not values[key]]:
            # It does not render, and the error names the cause.
            return {path: self._judge.content(lacking[0])}
        on_base = self._judge.base.file(path)
        is_made_from_base = last.old_blob == self._judge.base.blob_at(path)
        brings_only_needed_keys = all(key in found for key in keys if self._changes(last, key))
        is_whole_file_right = len(sources) == 1 and is_made_from_base and brings_only_needed_keys
        if on_base and not is_whole_file_right and (combined := with_entries(on_base.content, path, values)):
            return {path: File(combined, on_base.executable)}
        return {path: self._judge.content(last)}
