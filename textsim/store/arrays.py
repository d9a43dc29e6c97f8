"""A segment's arrays, as BLOBs with checksums: kernels check no bounds, so no altered byte may reach them."""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import Any

import numpy as np

from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.store.schema import SegmentEntry, checksum
from textsim.store.sql import where_in


def _seed(segment: SegmentEntry, name: str) -> int:
    """Ties a checksum to its place, so that a sound BLOB in the wrong row is caught too."""
    return checksum(f"{segment.stamp} {name}".encode())


def write_parts(connection: Connection, segment: SegmentEntry, name: str, parts: Iterable[Any], first: int = 0) -> None:
    seed = _seed(segment, name)
    rows = ((segment.number, name, part, checksum(data, seed + part), data) for part, data in enumerate(parts, first))
    connection.executemany("INSERT OR REPLACE INTO arrays VALUES (?, ?, ?, ?, ?)", rows)


def write_array(connection: Connection, segment: SegmentEntry, name: str, array: Array, dtype: str) -> None:
    write_parts(connection, segment, name, [array.astype(dtype, copy=False).tobytes()])


def read_parts(connection: Connection, segment: SegmentEntry, name: str, parts: Sequence[int]) -> bytearray:
    """The parts, which are in rising order, laid end to end."""
    seed = _seed(segment, name)
    statement = (
        f"SELECT part, checksum, data FROM arrays WHERE segment = {segment.number:d} AND name = '{name}' AND part IN"
    )
    found = {
        part: data
        for part, expected, data in where_in(connection, statement, parts)
        if isinstance(data, bytes) and isinstance(part, int) and checksum(data, seed + part) == expected
    }
    if found.keys() != set(parts):
        raise DamagedIndexError(f"the {name} of segment {segment.number} are missing or altered")
    return bytearray().join([found[part] for part in parts])


def read_array(connection: Connection, segment: SegmentEntry, name: str, dtype: str) -> Array:
    data = read_parts(connection, segment, name, [0])
    if len(data) % np.dtype(dtype).itemsize:
        raise DamagedIndexError(f"the {name} of segment {segment.number} are malformed")
    return np.frombuffer(data, dtype)


def delete_arrays(connection: Connection, segments: Sequence[SegmentEntry] | None = None) -> None:
    """Delete these segments, or all."""
    if segments is None:
        connection.execute("DELETE FROM arrays")
    else:
        connection.executemany("DELETE FROM arrays WHERE segment = ?", [(segment.number,) for segment in segments])
