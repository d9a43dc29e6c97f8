"""A segment's arrays, as BLOBs with checksums: kernels check no bounds, so no altered byte may reach them.

An array has a name and numbered parts. Names are not erased from SQLite's index, so they must hold no user's text.
"""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection

import numpy as np

from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.store.blanking import MOST_ROW_BYTES, blank_rows
from textsim.store.schema import Buffer, SegmentEntry, checksum
from textsim.store.sql import where_in

_SAME_WIDTH = 1 << 30  # SQLite stores a smaller number in fewer bytes, and a row must never grow
# A part is overwritten only where its row cannot grow. Of a row that spills, a shorter one may keep more on its page.
_WRITE = (
    "INSERT OR FAIL INTO arrays VALUES (?, ?, ?, ?, ?) ON CONFLICT (segment, name, part) WHERE segment IS NOT NULL "
    "DO UPDATE SET checksum = excluded.checksum, data = excluded.data WHERE length(data) = length(excluded.data) "
    f"OR length(data) BETWEEN length(excluded.data) AND {MOST_ROW_BYTES}"
)
_FIND_UNWRITTEN = "SELECT rowid FROM arrays WHERE segment = ?1 AND name = ?2 AND part = ?3 AND data IS NOT ?5"
_READ = "SELECT part, checksum, data FROM arrays WHERE segment = ? AND name = ? AND part"


def _seed(segment: SegmentEntry, name: str) -> int:
    """Ties a checksum to its place, so that a sound BLOB in the wrong row is caught too."""
    return checksum(f"{segment.stamp} {name}".encode())


def put_parts(connection: Connection, segment: SegmentEntry, name: str, parts: Iterable[tuple[int, Buffer]]) -> None:
    """Write parts by number. Nothing stays in the file of those that they replace."""
    seed = _seed(segment, name)
    rows = [(segment.number, name, part, checksum(data, seed + part) | _SAME_WIDTH, data) for part, data in parts]
    if connection.executemany(_WRITE, rows).rowcount < len(rows):
        unwritten = {rowid: row for row in rows for (rowid,) in connection.execute(_FIND_UNWRITTEN, row).fetchall()}
        blank_rows(connection, "arrays", list(unwritten))
        connection.executemany(_WRITE, unwritten.values())


def write_parts(
    connection: Connection, segment: SegmentEntry, name: str, parts: Iterable[Buffer], first: int = 0
) -> None:
    """Write parts that are numbered from `first` on."""
    put_parts(connection, segment, name, enumerate(parts, first))


def write_array(connection: Connection, segment: SegmentEntry, name: str, array: Array, dtype: str) -> None:
    """Write an array as part 0."""
    write_parts(connection, segment, name, [array.astype(dtype, copy=False).tobytes()])


def list_parts(connection: Connection, segment: SegmentEntry, name: str, parts: Sequence[int]) -> list[bytes]:
    """The verified bytes of each of some parts, which are in rising order."""
    seed, place = _seed(segment, name), (segment.number, name)
    if parts and parts[-1] - parts[0] < len(parts):
        rows = connection.execute(f"{_READ} BETWEEN ? AND ?", (*place, parts[0], parts[-1])).fetchall()
    else:
        rows = list(where_in(connection, f"{_READ} IN", parts, place))
    found = {
        part: data
        for part, expected, data in rows
        if type(data) is bytes and type(part) is int and checksum(data, seed + part) | _SAME_WIDTH == expected
    }
    try:
        return [found[part] for part in parts]
    except KeyError:
        raise DamagedIndexError(f"the {name} of segment {segment.number} are missing or altered") from None


def read_parts(connection: Connection, segment: SegmentEntry, name: str, parts: Sequence[int]) -> bytearray:
    """The parts, which are in rising order, laid end to end."""
    return bytearray().join(list_parts(connection, segment, name, parts))


def read_array(
    connection: Connection, segment: SegmentEntry, name: str, dtype: str, parts: Sequence[int] = (0,)
) -> Array:
    """The parts as one array."""
    data = read_parts(connection, segment, name, parts)
    if len(data) % np.dtype(dtype).itemsize:
        raise DamagedIndexError(f"the {name} of segment {segment.number} are malformed")
    return np.frombuffer(data, dtype)


def require_agreement(segment: SegmentEntry, agree: bool | np.bool_) -> None:
    """A checksum shows only that an array is as it was written, not that it fits the others."""
    if not agree:
        raise DamagedIndexError(f"the arrays of segment {segment.number} disagree")


def delete_arrays(connection: Connection, segments: Sequence[SegmentEntry]) -> None:
    """Erase all arrays of these segments."""
    found = where_in(connection, "SELECT rowid FROM arrays WHERE segment IN", [each.number for each in segments])
    blank_rows(connection, "arrays", [rowid for (rowid,) in found])
