"""What became of the files that an index knows and a run did not find: deleted, moved, or only out of reach."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from textsim.io.paths import folder_identity, given_name, is_gone, is_same_file, source_folders, spelling_key
from textsim.store.sources import KnownFile, folders_above
from textsim.validation import PathName

_MOST_TWINS = 8  # of files with the same bytes, so that thousands of them do not take quadratic time

FolderMark = dict[str, str]  # as `mark_folders` makes it


class Absences(NamedTuple):
    """All are source paths, and those of folders end in a separator."""

    gone: list[str]
    moved: dict[str, list[str]]  # where a file's bytes have turned up
    renamed: dict[str, str]  # the new path of a folder
    respelled: dict[str, str]  # the same file under another letter case, which is not in `gone`
    emptied: dict[str, list[str]]  # a folder that may have lost its drive, with the gone files that it had


def mark_folders(paths: Iterable[PathName]) -> dict[str, FolderMark]:
    """For each folder among the paths, what a later run needs to tell whether it has moved or lost its drive."""
    return {
        folder: {"name": given_name(path), "identity": folder_identity(folder), "drive": str(os.stat(path).st_dev)}
        for path in paths
        for folder in source_folders([path])
    }


def find_absences(
    found: Collection[str],
    digests: Mapping[str, str],
    known: Mapping[str, KnownFile],
    folders: Mapping[str, FolderMark],
    earlier_folders: Mapping[str, FolderMark],
) -> Absences:
    """Compare the files `found` beneath the given `folders`, and their `digests`, with those that are `known`."""
    absent = sorted(known.keys() - found)
    if not absent:
        return Absences([], {}, {}, {}, {})
    arrived: dict[str | None, list[str]] = {}
    for path, digest in digests.items():
        if path not in known:
            arrived.setdefault(digest, []).append(path)
    # A file that is gone from elsewhere concerns this run only if it, or its folder, has turned up here.
    moved = {path: arrived[known[path].digest] for path in absent if known[path].digest in arrived}
    respelled = _respelled(absent, found)
    renamed = dict(_folders_of_moves(folders, {old: [new] for old, new in respelled.items()}))
    # A drive that is not plugged in takes the parent with it, so equal bytes show a rename only if that is there.
    candidates = {old: new for old, new in _folders_of_moves(folders, moved) if os.path.isdir(Path(old).parent)}
    candidates |= _recognised_folders(found, folders, earlier_folders)
    renamed |= {old: new for old, new in candidates.items() if _has_moved(old, new, known)}
    concerned = (*folders, *renamed)
    gone = [path for path in absent if (path.startswith(concerned) or path in moved) and is_gone(path)]
    lost = [path for path in gone if path not in moved]
    # A bare mount point may hold stray files. Where the drive has changed and half is lost, they are no sign of life.
    swapped = tuple(
        folder
        for folder, mark in folders.items()
        if earlier_folders.get(folder, mark)["drive"] != mark["drive"]
        and 2 * _count_beneath(folder, lost) >= _count_beneath(folder, known)
    )
    remaining = [path for path in {*found, *known}.difference(gone) if not path.startswith(swapped)]
    return Absences(gone, moved, renamed, respelled, _emptied(lost, remaining, tuple(folders)))


def _count_beneath(folder: str, paths: Iterable[str]) -> int:
    return sum(path.startswith(folder) for path in paths)


def _respelled(absent: Iterable[str], found: Iterable[str]) -> dict[str, str]:
    """Where the file system ignores case, Report.txt still seems to exist after it was renamed report.txt."""
    by_key = {spelling_key(path): path for path in found}
    pairs = ((old, by_key.get(spelling_key(old))) for old in absent)
    return {old: new for old, new in pairs if new is not None and is_same_file(old, new)}


def _folders_of_moves(folders: Collection[str], moves: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, str]]:
    """The folder that each file came from, where it has kept its place beneath one of `folders`."""
    for old, arrivals in moves.items():
        for new, folder in product(arrivals[:_MOST_TWINS], folders):
            tail = new.removeprefix(folder)
            if new.startswith(folder) and old.endswith(os.sep + tail):
                yield old.removesuffix(tail), folder


def _recognised_folders(
    found: Iterable[str], folders: Mapping[str, FolderMark], earlier: Mapping[str, FolderMark]
) -> dict[str, str]:
    """Folders that are gone and may now be here, even if every file was edited.

    A move within one file system keeps a folder's identity. After any other, the folder may be given by the same
    relative path, and then its documents have the ids of the old ones.
    """
    vanished = {old: mark for old, mark in earlier.items() if not os.path.lexists(Path(old))}
    by_identity = {folder_identity(folder): folder for folder in folders_above(found)} if vanished else {}
    pairs = {}
    for (old, mark), (folder, given) in product(vanished.items(), folders.items()):
        new = by_identity.get(mark["identity"]) if mark["identity"] else None
        if new is not None and new.startswith(folder):
            pairs[old] = new
        elif new is not None and folder.startswith(new):  # only a part of it is given
            pairs[old + folder.removeprefix(new)] = folder
        elif new is None and mark["name"] == given["name"]:
            pairs[old] = folder
    return pairs


def _has_moved(old: str, new: str, known: Iterable[str]) -> bool:
    """Whether a folder is gone, and most of its files now lie beneath another."""
    if os.path.lexists(Path(old)):
        return False
    found = [os.path.exists(new + path.removeprefix(old)) for path in known if path.startswith(old)]
    return 2 * sum(found) > len(found)


def _emptied(lost: Iterable[str], remaining: Iterable[str], folders: tuple[str, ...]) -> dict[str, list[str]]:
    """A mount point whose drive is not mounted looks just like a folder whose files were all deleted."""
    emptied: dict[str, list[str]] = {}
    occupied = folders_above(remaining)
    for path in lost:
        outermost_first = sorted(folders_above([path]) - occupied, key=len)
        folder = next((each for each in outermost_first if each.startswith(folders)), None)
        if folder is not None and os.path.isdir(folder):
            emptied.setdefault(folder, []).append(path)
    return emptied


def marks_in_use(marks: Mapping[str, FolderMark], known: Iterable[str]) -> dict[str, FolderMark]:
    """The marks of those folders that still have a file in the index."""
    occupied = folders_above(known)
    return {folder: mark for folder, mark in marks.items() if folder in occupied}
