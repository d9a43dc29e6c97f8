"""Find the files that a list of paths stands for."""

import os
import stat
import sys
import unicodedata
from collections import deque
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from operator import attrgetter
from pathlib import Path

from textsim.errors import InputError
from textsim.io.formats import find_format, format_of
from textsim.io.paths import (
    STANDARD_INPUT,
    File,
    failures_named,
    file_at,
    given_name,
    is_same_file,
    source_path,
    spelling_key,
    storable,
)
from textsim.validation import PathName

_OFFICE_LOCK = "~$"
# These are known by name too, since a drive or an archive may be read on another system.
_SYSTEM_FOLDERS = ("$recycle.bin", "system volume information", "__macosx")


@dataclass
class Listing:
    """The files to read, and the names of those that are skipped. An excluded folder is listed without its files."""

    files: list[File] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # a message for each broken link or unreadable folder


def find_files(
    paths: PathName | Iterable[PathName],
    exclude: str | Iterable[str] = (),
    format: str | None = None,
    formatted: Container[str] = (),
) -> Listing:
    """List the given files and those beneath the given folders, each real file once.

    `exclude` holds glob patterns for a name or the end of a path. With `format`, a named file may have any suffix.
    So may those whose source paths are in `formatted`.
    """
    walk = _Walk([exclude] if isinstance(exclude, str) else exclude, format, formatted)
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if path == "":  # as from an unset shell variable; Path would make it the current folder
            raise InputError("A path is empty. Name a file or a folder, such as . for the current one.")
        walk.add_named(Path(path))
    return walk.finish()


class _Walk:
    def __init__(self, exclude: Iterable[str], format: str | None, formatted: Container[str]) -> None:
        self._format, self._formatted = format, formatted
        self._patterns = tuple(given_name(pattern).casefold() for pattern in exclude)
        self._listing = Listing()
        self._visited: dict[str, list[str]] = {}  # by `spelling_key`
        self._links: deque[str] = deque()

    def add_named(self, path: Path) -> None:
        name = given_name(path)
        if path.name.startswith(_OFFICE_LOCK) or is_excluded(name, self._patterns):
            self._listing.excluded.append(name)
            return
        if str(path) != STANDARD_INPUT:
            path = _as_stored(path)
            with failures_named(name):
                if stat.S_ISDIR(path.stat().st_mode):
                    self._add_folder(str(path))
                    return
                if source_path(str(path)) not in self._formatted:
                    format_of(path, self._format)
        self._add_file(file_at(path))

    def finish(self) -> Listing:
        # Links come last, so that a file that is also reached directly goes by its own name.
        while self._links:
            link = self._links.popleft()
            try:
                mode = os.stat(link).st_mode
            except OSError as error:
                self._add_error(link, f"broken link ({error.strerror})")
                continue
            if stat.S_ISDIR(mode):
                self._add_folder(link)
            elif stat.S_ISREG(mode) and find_format(link):
                self._add_file(file_at(link))
            else:
                self._listing.unsupported.append(given_name(link))
        self._listing.files.sort(key=attrgetter("name"))
        self._listing.unsupported.sort()
        self._listing.excluded.sort()
        return self._listing

    def _add_folder(self, folder: str) -> None:
        real_start = os.path.join(source_path(folder), "")
        if not self._is_first_visit(real_start):
            return
        try:
            entries = sorted(os.scandir(folder), key=attrgetter("name"))
        except OSError as error:
            self._add_error(folder, error.strerror or str(error))
            return
        name_start = given_name(Path(folder, "_"))[:-1]
        for entry in entries:
            ending = storable(entry.name)
            name = name_start + unicodedata.normalize("NFC", ending)
            if is_hidden(ending) or _is_marked_hidden(entry) or is_excluded(name, self._patterns):
                self._listing.excluded.append(name)
            elif entry.is_symlink():
                self._links.append(entry.path)
            elif entry.is_dir():
                self._add_folder(entry.path)
            elif entry.is_file() and (find_format(ending) or real_start + ending in self._formatted):
                self._add_file(File(name, entry.path, real_start + ending))
            else:
                self._listing.unsupported.append(name)

    def _add_file(self, file: File) -> None:
        if self._is_first_visit(file.source_path or file.path):
            format = find_format(file.name, self._format) if self._patterns else None
            self._listing.files.append(file._replace(exclude=self._patterns) if format and format.is_archive else file)

    def _is_first_visit(self, real_path: str) -> bool:
        spellings = self._visited.setdefault(spelling_key(real_path), [])
        if any(each == real_path or is_same_file(each, real_path) for each in spellings):
            return False
        spellings.append(real_path)
        return True

    def _add_error(self, path: str, cause: str) -> None:
        self._listing.errors.append(f"{given_name(path)}: {cause}. Make it readable, or leave it out with --exclude.")


def is_excluded(name: str, patterns: Sequence[str]) -> bool:
    """Whether a pattern, in lower case, matches the name or the end of the path."""
    if not patterns:
        return False
    parts = name.casefold().split("/")
    endings = ["/".join(parts[start:]) for start in range(len(parts))]
    # A wildcard spans folders only in a pattern that names one: "draft*" is not about "drafts/a.txt".
    return any(
        fnmatchcase(ending, pattern) for pattern in patterns for ending in (endings if "/" in pattern else endings[-1:])
    )


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this name belongs to the system or to a program, and not to the user."""
    return name.startswith((".", _OFFICE_LOCK)) or name.lower() in _SYSTEM_FOLDERS


def _is_marked_hidden(entry: os.DirEntry[str]) -> bool:
    return sys.platform == "win32" and bool(
        entry.stat(follow_symlinks=False).st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN
    )


def _as_stored(path: Path) -> Path:
    """The path as the disk spells it. A typed Hangul name is composed, while one from a Mac is decomposed."""
    decompose = partial(unicodedata.normalize, "NFD")
    spellings = [path, path.parent / decompose(path.name), Path(decompose(str(path)))]
    return next((spelling for spelling in spellings if os.path.exists(spelling)), path)
