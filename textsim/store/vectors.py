"""The two tables of an index that stores a dense vector for each document."""

import io
import json
from collections.abc import Mapping, Sequence
from sqlite3 import Connection
from typing import Any

import numpy as np

from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.store.schema import checksum
from textsim.store.sql import insert_rows, where_in

_PART_BYTES = 1 << 27
_READ_AT_ONCE = 500


def drop_vectors(connection: Connection) -> None:
    for thing in ("TRIGGER IF EXISTS forget_vector", "TABLE IF EXISTS vectors", "TABLE IF EXISTS model"):
        connection.execute(f"DROP {thing}")


def create_vectors(connection: Connection, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Empty tables but for the model, which is one archive of plain arrays."""
    drop_vectors(connection)
    connection.execute("CREATE TABLE vectors (row INTEGER PRIMARY KEY, checksum INTEGER, vector BLOB)")
    connection.execute("CREATE TABLE model (part INTEGER PRIMARY KEY, checksum INTEGER, data BLOB)")
    connection.execute(
        "CREATE TRIGGER forget_vector AFTER UPDATE OF id ON documents WHEN new.id IS NULL "
        "BEGIN DELETE FROM vectors WHERE row = old.row; END"
    )
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, settings=np.frombuffer(json.dumps(settings).encode(), np.uint8), **arrays)
    data = archive.getbuffer()
    parts = enumerate(data[start : start + _PART_BYTES] for start in range(0, len(data), _PART_BYTES))
    connection.executemany("INSERT INTO model VALUES (?, ?, ?)", ((n, checksum(part, n), part) for n, part in parts))


def read_model(connection: Connection) -> tuple[dict[str, Any], dict[str, Array]]:
    parts = connection.execute("SELECT checksum, CAST(data AS BLOB) FROM model ORDER BY part").fetchall()
    if not parts or any(checksum(data or b"", part) != expected for part, (expected, data) in enumerate(parts)):
        raise DamagedIndexError("its model is missing or altered, so `textsim embed` must come first")
    with np.load(io.BytesIO(b"".join(data for _, data in parts)), allow_pickle=False) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("settings").tobytes()), arrays


def rows_from(connection: Connection, first_row: int) -> list[int]:
    return [
        row for (row,) in connection.execute("SELECT row FROM documents WHERE row >= ? AND id IS NOT NULL", [first_row])
    ]


def write_vectors(connection: Connection, rows: Sequence[int], vectors: Array) -> None:
    blobs = np.ascontiguousarray(vectors, "<f4").view(f"V{4 * vectors.shape[1]}").ravel().tolist()
    # sqlite3 looks for an adapter for each `bytes`, but not for a bytearray.
    columns: dict[str, Sequence[Any]] = {
        "row": rows,
        "checksum": list(map(checksum, blobs, rows)),
        "vector": list(map(bytearray, blobs)),
    }
    insert_rows(
        connection,
        "vectors",
        columns,
        "ON CONFLICT (row) DO UPDATE SET (checksum, vector) = (excluded.checksum, excluded.vector)",
    )


def read_vectors(connection: Connection, rows: Array, live: Array, dimensions: int) -> Array:
    """A vector for each row, of zeros where it is not live."""
    vectors, places = np.zeros((len(rows), dimensions), np.float32), np.flatnonzero(live)
    places = places[np.argsort(rows[places])]
    for start in range(0, len(places), _READ_AT_ONCE):
        part = places[start : start + _READ_AT_ONCE]
        vectors[part] = _read_sorted(connection, rows[part].tolist(), dimensions)
    return vectors


def _read_sorted(connection: Connection, rows: list[int], dimensions: int) -> Array:
    """A checksum starts from its row, so it also shows that each vector is the one asked for."""
    select = "SELECT checksum, vector FROM vectors WHERE row"
    if rows[-1] - rows[0] < len(rows):
        cells = connection.execute(f"{select} BETWEEN ? AND ?", (rows[0], rows[-1])).fetchall()
    else:
        cells = list(where_in(connection, f"{select} IN", rows))
    if len(cells) == len(rows):
        expected, blobs = zip(*cells, strict=True)
        is_shaped = set(map(type, blobs)) == {bytes} and set(map(len, blobs)) == {4 * dimensions}
        if is_shaped and tuple(map(checksum, blobs, rows)) == expected:
            return np.frombuffer(b"".join(blobs), "<f4").reshape(-1, dimensions)
    raise DamagedIndexError("a document's vector is missing or altered")
