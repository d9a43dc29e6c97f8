"""The files that one commit's documents came from, as three fields that filters, facets and `sort` can name.

A file goes by its path from the folder that was indexed, such as 문서/인사/규정.pdf, so no name shows where that lies.
"""

import os
import unicodedata
from collections.abc import Collection
from functools import cached_property
from pathlib import PurePath
from sqlite3 import Connection

import numpy as np

from textsim.errors import FieldError
from textsim.io.formats import find_format
from textsim.runtime.compiler import Array
from textsim.store.snapshot import Snapshot
from textsim.store.sources import rows_by_file
from textsim.where.conditions import Condition, Operand

SOURCE_FIELDS = FILE, FOLDER, TYPE = "source.file", "source.folder", "source.type"


class Sources:
    """`codes` gives each document's file, counted from 1, or 0 if it has none."""

    def __init__(self, connection: Connection, snapshot: Snapshot) -> None:
        files = rows_by_file(connection)
        self._paths, self._roots = [path for path, _ in files], set(snapshot.state.folders)
        self.codes = np.zeros(len(snapshot.live), np.int32)
        if files:
            rows = np.fromstring(",".join(listed for _, listed in files), np.int64, sep=",")
            owners = np.repeat(np.arange(1, len(files) + 1), [listed.count(",") + 1 for _, listed in files])
            order = np.argsort(rows, kind="stable")
            wanted = snapshot.directory(connection).rows
            places = order.take(np.searchsorted(rows[order], wanted), mode="clip")
            self.codes[:] = np.where(rows[places] == wanted, owners[places], 0)

    @cached_property
    def _names(self) -> list[str]:
        return [_composed(_name_of(path, self._roots)) for path in self._paths]

    def values(self, field: str) -> list[object]:
        """By code. A file lies in each of the folders above it."""
        if field == TYPE:
            return [None, *map(_type_of, self._paths)]
        return [None, *(self._names if field == FILE else map(_folders_of, self._names))]

    def passing(self, condition: Condition) -> Array:
        """Whether each document meets a condition on one of these fields."""
        if condition.is_range:
            raise FieldError(
                f"{condition.field} has names, which a range cannot compare. Use == or !=.", condition.field
            )
        flags = np.zeros(len(self._paths) + 1, bool)
        for operand in condition.operands:
            flags |= self._equal_to(condition.field, operand)
        passing: Array = (~flags if condition.relation == "!=" else flags)[self.codes]
        return passing

    def _equal_to(self, field: str, operand: Operand) -> list[bool]:
        """By code. A file or a folder may also be given by its absolute path, and a file by its bare name."""
        if None in operand.spellings:
            return [not value for value in self.values(field)]
        if field == TYPE:
            wanted = _type_of(f"file.{operand.text}")
            return [value == wanted for value in self.values(field)]
        name, names, separator = _composed(PurePath(operand.text).as_posix()), self._names, "/"
        if os.path.isabs(operand.text):
            name, names, separator = _composed(_real_path(operand.text)), list(map(_composed, self._paths)), os.sep
        if field == FILE:
            return [False, *(name in (own, own.rpartition(separator)[2]) for own in names)]
        return [False, *(own.startswith(name.rstrip(separator) + separator) for own in names)]


def is_disk_path(field: str, value: str) -> bool:
    """Whether a filter asks where files lie on this machine, which only the index's owner may."""
    return field in (FILE, FOLDER) and os.path.isabs(value)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS may spell Hangul by its letters


def _real_path(name: str) -> str:
    try:
        return os.path.realpath(name)
    except ValueError:  # no path has such characters
        return name


def _name_of(path: str, roots: Collection[str]) -> str:
    """From the outermost indexed folder above the file, or just the file's name if it was indexed by itself."""
    file = PurePath(path)
    top = next((folder for folder in reversed(file.parents) if os.path.join(folder, "") in roots), file)
    return file.relative_to(top.parent).as_posix()


def _folders_of(name: str) -> list[str]:
    return [name[:place] for place, character in enumerate(name) if character == "/"]


def _type_of(path: str) -> str:
    found = find_format(path)
    return found.name if found else PurePath(path).suffix[1:].lower()
