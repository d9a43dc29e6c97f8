"""The tables of an index that stores a dense vector for each document: the vectors, and the model that makes them."""

import io
import json
from collections.abc import Mapping, Sequence
from sqlite3 import Connection
from typing import Any

import numpy as np

from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.store.blanking import clear_table
from textsim.store.passage_vectors import altered_vector, create_table
from textsim.store.schema import checksum
from textsim.store.sql import Cell, insert_rows, where_in

_PART_BYTES = 1 << 27
_READ_AT_ONCE = 500


def drop_vectors(connection: Connection) -> None:
    """Remove the vectors and the model, if there are any."""
    for table in ("vectors", "passage_vectors", "model", "model_settings"):
        connection.execute(f"DROP TABLE IF EXISTS {table}")
    connection.execute("DELETE FROM blanks WHERE name IN ('vectors', 'passage_vectors')")


def create_vectors(
    connection: Connection, settings: Mapping[str, Any], arrays: Mapping[str, Array], by_passage: bool
) -> None:
    """Store a model, with no vectors yet."""
    drop_vectors(connection)
    if by_passage:
        create_table(connection)
    else:
        connection.execute("CREATE TABLE vectors (row INTEGER PRIMARY KEY, checksum INTEGER, vector BLOB)")
    create_model(connection, settings, arrays)


def create_model(connection: Connection, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Its numbers are one archive of plain arrays. Its words are among the settings, which are quick to rewrite."""
    connection.execute("CREATE TABLE model (part INTEGER PRIMARY KEY, checksum INTEGER, data BLOB)")
    connection.execute("CREATE TABLE model_settings (checksum INTEGER, content BLOB)")
    write_model_settings(connection, settings)
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    data = archive.getbuffer()
    parts = enumerate(data[start : start + _PART_BYTES] for start in range(0, len(data), _PART_BYTES))
    connection.executemany("INSERT INTO model VALUES (?, ?, ?)", ((n, checksum(part, n), part) for n, part in parts))


def fitted_with(settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> dict[str, Any] | None:
    """The settings of a model's analyzer, if its words may have come from the documents.

    Word vectors that were loaded from a file, which gives them no weights, have a vocabulary of their own.
    """
    is_loaded = "weights" in arrays and (arrays["weights"] == 1).all() and not settings["pieces"]
    return None if is_loaded else settings.get("analyzer")


def _altered_model() -> DamagedIndexError:
    return DamagedIndexError("its model is missing or altered, so `textsim embed` must come first")


def write_model_settings(connection: Connection, settings: Mapping[str, Any]) -> None:
    content = json.dumps(settings, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "surrogatepass")
    clear_table(connection, "model_settings")
    connection.execute("INSERT INTO model_settings VALUES (?, ?)", (checksum(content), content))


def read_model_settings(connection: Connection) -> dict[str, Any]:
    rows = connection.execute("SELECT checksum, coalesce(CAST(content AS BLOB), x'') FROM model_settings").fetchall()
    if len(rows) != 1 or checksum(rows[0][1]) != rows[0][0]:
        raise _altered_model()
    return dict(json.loads(rows[0][1]))


def read_model_arrays(connection: Connection) -> dict[str, Array]:
    parts = connection.execute("SELECT checksum, CAST(data AS BLOB) FROM model ORDER BY part").fetchall()
    if not parts or any(checksum(data or b"", part) != expected for part, (expected, data) in enumerate(parts)):
        raise _altered_model()
    with np.load(io.BytesIO(b"".join(data for _, data in parts)), allow_pickle=False) as archive:
        return dict(archive)


def read_model(connection: Connection) -> tuple[dict[str, Any], dict[str, Array]]:
    """The settings and the arrays."""
    return read_model_settings(connection), read_model_arrays(connection)


def rows_from(connection: Connection, first_row: int, most: int = -1) -> list[int]:
    """The rows of the documents from this row on, rising."""
    select = "SELECT row FROM documents WHERE row >= ? AND id IS NOT NULL ORDER BY row LIMIT ?"
    return [row for (row,) in connection.execute(select, (first_row, most))]


def live_rows(connection: Connection, rows: Sequence[int]) -> set[int]:
    """Those of some rows that hold a document."""
    return {row for (row,) in where_in(connection, "SELECT row FROM documents WHERE id IS NOT NULL AND row IN", rows)}


def write_vectors(connection: Connection, rows: Sequence[int], vectors: Array) -> None:
    """Append the vectors of some rising rows, which have none yet."""
    blobs = np.ascontiguousarray(vectors, "<f4").view(f"V{4 * vectors.shape[1]}").ravel().tolist()
    # sqlite3 looks for an adapter for each `bytes`, but not for a bytearray.
    columns: dict[str, Sequence[Cell]] = {
        "row": rows,
        "checksum": list(map(checksum, blobs, rows)),
        "vector": list(map(bytearray, blobs)),
    }
    insert_rows(connection, "vectors", columns)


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
    raise altered_vector()
