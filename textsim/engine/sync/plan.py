"""How the files on the disk differ from those that an index knows, and the options to read each one with."""

import dataclasses
import functools
import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from textsim.engine.pruning import Absences, FolderMark, find_absences
from textsim.io import ReadOptions
from textsim.io.paths import File, digest_of, options_for
from textsim.store.schema import State
from textsim.store.sources import KnownFile, folders_above, hidden_name


class Survey(NamedTuple):
    """What a sync has to do: the files to read, each with its options, and the names of those that are unchanged."""

    due: dict[File, ReadOptions]
    unchanged: list[str]
    absences: Absences
    folder_options: dict[str, str]  # the records to remember from now on


class Memory(NamedTuple):
    """What an index remembers of earlier syncs. A record is `ReadOptions.record`: reading options as text."""

    known: dict[str, KnownFile]
    state: State  # it has the records of folders, and of files that were empty or bad when last read

    def options_of(self, path: str) -> str | None:
        """The state's record for a path, which it may know only by its hash."""
        state = self.state
        record = state.reading_options.get(path)
        return state.hidden_options.get(hidden_name(state, path)) if record is None and state.hidden_options else record

    def records(self, found: Collection[str] = ()) -> dict[str, str]:
        """The record of each known file and folder, by path. Erased paths are known again if they are `found`."""
        asked = [*found, *folders_above(found)] if self.state.hidden_options else []
        hidden = {path: self.options_of(path) for path in asked}
        return (
            {path: record for path, record in hidden.items() if record is not None}
            | {path: file.options for path, file in self.known.items()}
            | self.state.reading_options
        )


class Formatted:
    """The paths that were read with an explicit format, and so count whatever their suffix."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._records = memory, memory.records()

    def __contains__(self, path: object) -> bool:
        record = self._records.get(str(path)) or self._memory.options_of(str(path))
        return bool(record and _from_record(record).format)


_from_record = functools.lru_cache(maxsize=64)(ReadOptions.from_record)


def survey_files(
    files: Sequence[File], folders: Mapping[str, FolderMark], given: dict[str, Any], memory: Memory
) -> Survey:
    """Compare the files with what the index remembers.

    `folders` are those that the caller named, each ending in a separator. The `given` options override those that are
    remembered, which follow a file or folder that has moved.
    """
    found = {file.source_path for file in files if file.source_path}
    known, remembered = memory.known, memory.records([*found, *folders])
    digests = _digests(files) if known else {}
    absences = find_absences(found, digests, known, folders, memory.state.folders)
    remembered = {new: remembered[old] for old, new in absences.respelled.items()} | remembered
    for old, new in absences.renamed.items():
        carried = {new + path.removeprefix(old): record for path, record in remembered.items() if path.startswith(old)}
        remembered = carried | remembered
    for old, arrivals in absences.moved.items():  # a folder beneath the given ones may have been renamed too
        folder = _folder_of(old)
        if folder in remembered and not os.path.lexists(folder):
            remembered.setdefault(_folder_of(arrivals[0]), remembered[folder])
    records_by_digest = {known[path].digest: known[path].options for path in absences.gone if known[path].digest}

    @functools.cache
    def options_over(record: str) -> ReadOptions:
        return dataclasses.replace(_from_record(record), **given)

    @functools.cache
    def folder_record(folder: str) -> str:
        parent, record = os.path.dirname(folder), remembered.get(os.path.join(folder, ""))
        return folder_record(parent) if record is None and parent != folder else record or ""

    due, unchanged = {}, []
    for file in files:
        path = file.source_path or ""
        digest, record = digests.get(path), remembered.get(path)
        if record is None:
            record = records_by_digest[digest] if digest in records_by_digest else folder_record(os.path.dirname(path))
        options = options_for(file, options_over(record))
        if digest and path in known and (known[path].digest, known[path].options) == (digest, options.record):
            unchanged.append(file.name)
        else:
            due[file] = options
    affected = [path for path in remembered if path.endswith(os.sep) and path.startswith(tuple(folders))]
    affected += folders if given else ()
    # New files inherit no encoding or format from their folder, since a wrong one would garble them silently.
    inherited = {path: options_over(folder_record(os.path.dirname(path))) for path in affected}
    records = {path: dataclasses.replace(each, encoding=None, format=None).record for path, each in inherited.items()}
    return Survey(due, unchanged, absences, records)


def _folder_of(path: str) -> str:
    return os.path.join(os.path.dirname(path), "")


def _digests(files: Sequence[File]) -> dict[str, str]:
    digests = {}
    for file in files:
        try:
            if file.source_path:
                digests[file.source_path] = digest_of(file.path)
        except OSError:
            continue  # reading it will give the cause
    return digests
