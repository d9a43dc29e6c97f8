"""How the files on the disk differ from those that an index knows, and the options to read each one with."""

import dataclasses
import functools
import os
from collections.abc import Sequence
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


def survey_files(
    files: Sequence[File],
    folders: tuple[str, ...],
    given: dict[str, Any],
    known: dict[str, KnownFile],
    folder_options: dict[str, str],
) -> Survey:
    """`folders` were given, and end in a separator. The `given` options go on top of those that are remembered."""
    digests = _digests(files) if known else {}
    gone, renamed = _find_gone(digests, folders, known)
    remembered = folder_options | {path: file.options for path, file in known.items()}
    for old, new in renamed.items():
        carried = {new + path.removeprefix(old): record for path, record in remembered.items() if path.startswith(old)}
        remembered = carried | remembered
    of_moved = {known[path].digest: known[path].options for path in gone if known[path].digest}

    @functools.cache
    def options_over(record: str) -> ReadOptions:
        return dataclasses.replace(ReadOptions.from_record(record), **given)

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
        if digest and path in known and known[path].digest == digest and options.record == record:
            unchanged.append(file.name)
        else:
            due[file] = options
    affected = [path for path in remembered if path.endswith(os.sep) and path.startswith(folders)]
    affected += folders if given else ()
    records = {path: options_over(of_folder(os.path.dirname(path))).record for path in affected}
    return Survey(due, unchanged, gone, records)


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
) -> tuple[list[str], dict[str, str]]:
    """The known files that are gone, and the new name of each folder that has been renamed."""
    arrived: dict[str | None, list[str]] = {}
    for path, digest in digests.items():
        if path not in known:
            arrived.setdefault(digest, []).append(path)
    # A file that is gone from elsewhere concerns this run only if it, or its folder, has turned up here.
    absent = known.keys() - digests.keys()
    moved = {path: arrived[known[path].digest] for path in sorted(absent) if known[path].digest in arrived}
    renamed = _renamed_folders(folders, moved)
    concerned = (*folders, *renamed)
    return sorted(path for path in absent if (path.startswith(concerned) or path in moved) and is_gone(path)), renamed


def _renamed_folders(folders: Sequence[str], moved: dict[str, list[str]]) -> dict[str, str]:
    """Folders that are gone, and held a file that now lies byte for byte at the same place beneath one of `folders`."""
    names = {}
    for old, arrivals in moved.items():
        for new, folder in product(arrivals[:_MOST_TWINS], folders):
            if new.startswith(folder) and old.endswith(os.sep + (tail := new.removeprefix(folder))):
                names[old.removesuffix(tail)] = folder
    # A drive that is not plugged in takes the parent with it, and is no rename.
    return {
        old: new for old, new in names.items() if not os.path.lexists(Path(old)) and os.path.isdir(Path(old).parent)
    }
