"""Which files a list of paths stands for."""

import os
import stat
import unicodedata
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textsim.errors import InputError
from textsim.reading.failures import failures_named
from textsim.reading.formats import find_format, format_of
from textsim.reading.paths import STANDARD_INPUT, PathName, given_name

_OFFICE_LOCK = "~$"


class Unreadable(NamedTuple):
    path: Path
    cause: str


@dataclass
class Listing:
    """The files to read, and everything that was passed over. An excluded folder is listed once, without its files."""

    files: list[Path] = field(default_factory=list)
    unsupported: list[Path] = field(default_factory=list)
    excluded: list[Path] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)


def find_files(
    paths: PathName | Iterable[PathName], exclude: str | Iterable[str] = (), format: str | None = None
) -> Listing:
    """List the given files and those beneath the given folders, each real file once.

    `exclude` holds glob patterns for a name or the end of a path. With `format`, a named file may have any suffix.
    """
    walk = _Walk([exclude] if isinstance(exclude, str) else exclude)
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if path == "":  # as from an unset shell variable; Path would make it the current folder
            raise InputError("A path is empty. Name a file or a folder, such as . for the current one.")
        walk.add_named(Path(path), format)
    return walk.finish()


class _Walk:
    def __init__(self, exclude: Iterable[str]) -> None:
        self._patterns = [given_name(pattern).casefold() for pattern in exclude]
        self._listing = Listing()
        self._visited: set[str] = set()
        self._links: deque[Path] = deque()

    def add_named(self, path: Path, format: str | None) -> None:
        if path.name.startswith(_OFFICE_LOCK) or self._is_excluded(path):
            self._listing.excluded.append(path)
            return
        if path != STANDARD_INPUT:
            path = _as_stored(path)
            with failures_named(given_name(path)):
                if stat.S_ISDIR(path.stat().st_mode):
                    self._add_folder(path, os.path.realpath(path))
                    return
                format_of(path, format)
        if self._is_new(os.path.realpath(path)):
            self._listing.files.append(path)

    def finish(self) -> Listing:
        # Links come last, so that a file that is also reached directly goes by its own name.
        while self._links:
            link = self._links.popleft()
            try:
                mode = link.stat().st_mode
            except OSError as error:
                self._listing.unreadable.append(Unreadable(link, f"broken link ({error.strerror})"))
                continue
            if stat.S_ISDIR(mode):
                self._add_folder(link, os.path.realpath(link))
            else:
                self._add_file(link, os.path.realpath(link), stat.S_ISREG(mode))
        for paths in (self._listing.files, self._listing.unsupported, self._listing.excluded):
            paths.sort(key=given_name)
        return self._listing

    def _add_folder(self, folder: Path, real_path: str) -> None:
        if not self._is_new(real_path):
            return
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            self._listing.unreadable.append(Unreadable(folder, error.strerror or str(error)))
            return
        for entry in entries:
            path = folder / entry.name
            if entry.name.startswith((".", _OFFICE_LOCK)) or self._is_excluded(path):
                self._listing.excluded.append(path)
            elif entry.is_symlink():
                self._links.append(path)
            elif entry.is_dir():
                self._add_folder(path, os.path.join(real_path, entry.name))
            else:
                self._add_file(path, os.path.join(real_path, entry.name), entry.is_file())

    def _add_file(self, path: Path, real_path: str, is_regular: bool) -> None:
        if not (is_regular and find_format(path)):
            self._listing.unsupported.append(path)
        elif self._is_new(real_path):
            self._listing.files.append(path)

    def _is_new(self, real_path: str) -> bool:
        is_new = real_path not in self._visited
        self._visited.add(real_path)
        return is_new

    def _is_excluded(self, path: Path) -> bool:
        if not self._patterns:
            return False
        parts = given_name(path).casefold().split("/")
        endings = ["/".join(parts[start:]) for start in range(len(parts))]
        # A wildcard spans folders only in a pattern that names one: "draft*" is not about "drafts/a.txt".
        return any(
            fnmatchcase(ending, pattern)
            for pattern in self._patterns
            for ending in (endings if "/" in pattern else endings[-1:])
        )


def _as_stored(path: Path) -> Path:
    """A typed Hangul name is composed, while that of a file copied from a Mac is not."""
    decompose = partial(unicodedata.normalize, "NFD")
    spellings = [path, path.parent / decompose(path.name), Path(decompose(str(path)))]
    return next((spelling for spelling in spellings if os.path.exists(spelling)), path)
