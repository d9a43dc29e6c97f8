"""How the files on the disk differ from those that an index knows, and the options to read each one with."""

import dataclasses
import functools
import os
from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from textsim.reading import ReadOptions
from textsim.reading.paths import File, digest_of, is_gone
from textsim.store.sources import KnownFile

_MOST_TWINS = 8  # of files with the same bytes, so that thousands of them do not take quadratic time


class Survey(NamedTuple):
    due: dict[File, ReadOptions]
    unchanged: list[str]  # names
    gone: list[str]  # source paths
    folder_options: dict[str, str]  # the records to remember from now on


class Memory(NamedTuple):
    known: dict[str, KnownFile]
    options: dict[str, str]  # records for folders, and for files that were empty or bad when last read

    def records(self) -> dict[str, str]:
        return {path: file.options for path, file in self.known.items()} | self.options

    def formatted(self) -> set[str]:
        return {path for path, record in self.records().items() if record and _from_record(record).format}


_from_record = functools.lru_cache(maxsize=64)(ReadOptions.from_record)


def survey_files(files: Sequence[File], folders: tuple[str, ...], given: dict[str, Any], memory: Memory) -> Survey:
    """`folders` were given, and end in a separator. The `given` options go on top of those that are remembered."""
    known, remembered = memory.known, memory.records()
    digests = _digests(files) if known else {}
    gone, moved, renamed = _find_gone(digests, folders, known)
    for old, new in renamed.items():
        carried = {new + path.removeprefix(old): record for path, record in remembered.items() if path.startswith(old)}
        remembered = carried | remembered
    for old, arrivals in moved.items():  # a folder beneath the given ones may have been renamed too
        if (folder := _folder_of(old)) in remembered and not os.path.lexists(folder):
            remembered.setdefault(_folder_of(arrivals[0]), remembered[folder])
    of_moved = {known[path].digest: known[path].options for path in gone if known[path].digest}

    @functools.cache
    def options_over(record: str) -> ReadOptions:
        return dataclasses.replace(_from_record(record), **given)

    @functools.cache
    def of_folder(folder: str) -> str:
        parent, record = os.path.dirname(folder), remembered.get(os.path.join(folder, ""))
        return of_folder(parent) if record is None and parent != folder else record or ""

    due, unchanged = {}, []
    for file in files:
        path = file.source_path or ""
        digest, record = digests.get(path), remembered.get(path)
        if record is None:
            record = of_moved[digest] if digest in of_moved else of_folder(os.path.dirname(path))
        options = options_over(record)
        if digest and path in known and (known[path].digest, known[path].options) == (digest, options.record):
            unchanged.append(file.name)
        else:
            due[file] = options
    affected = [path for path in remembered if path.endswith(os.sep) and path.startswith(folders)]
    affected += folders if given else ()
    # An encoding or a format describes the files that were there. It would garble another one without a sign.
    inherited = {path: options_over(of_folder(os.path.dirname(path))) for path in affected}
    records = {path: dataclasses.replace(each, encoding=None, format=None).record for path, each in inherited.items()}
    return Survey(due, unchanged, gone, records)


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


def _find_gone(
    digests: dict[str, str], folders: tuple[str, ...], known: dict[str, KnownFile]
) -> tuple[list[str], dict[str, list[str]], dict[str, str]]:
    """The known files that are gone, where their bytes have turned up, and the new name of each renamed folder."""
    arrived: dict[str | None, list[str]] = {}
    for path, digest in digests.items():
        if path not in known:
            arrived.setdefault(digest, []).append(path)
    # A file that is gone from elsewhere concerns this run only if it, or its folder, has turned up here.
    absent = known.keys() - digests.keys()
    moved = {path: arrived[known[path].digest] for path in sorted(absent) if known[path].digest in arrived}
    renamed = _renamed_folders(folders, moved, known)
    concerned = (*folders, *renamed)
    gone = sorted(path for path in absent if (path.startswith(concerned) or path in moved) and is_gone(path))
    return gone, moved, renamed


def _renamed_folders(folders: Sequence[str], moved: dict[str, list[str]], known: Collection[str]) -> dict[str, str]:
    """Folders that are gone, most of whose files now lie beneath one of `folders`, and at least one byte for byte."""
    names = {}
    for old, arrivals in moved.items():
        for new, folder in product(arrivals[:_MOST_TWINS], folders):
            if new.startswith(folder) and old.endswith(os.sep + (tail := new.removeprefix(folder))):
                names[old.removesuffix(tail)] = folder

    def is_renamed(old: str, new: str) -> bool:
        # A drive that is not plugged in takes the parent with it, and is no rename.
        if os.path.lexists(Path(old)) or not os.path.isdir(Path(old).parent):
            return False
        found = [os.path.exists(new + path.removeprefix(old)) for path in known if path.startswith(old)]
        return 2 * sum(found) > len(found)

    return {old: new for old, new in names.items() if is_renamed(old, new)}
