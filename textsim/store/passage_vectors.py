"""The table that holds a vector for each passage, under a digest of its text so that none is encoded twice."""

from collections.abc import Iterator, Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_digest

from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.store.blanking import blank_rows
from textsim.store.schema import checksum
from textsim.store.sql import Cell, insert_rows, where_in

TABLE = "passage_vectors"
_READ_AT_ONCE = 500  # documents


class PassageKey(NamedTuple):
    """Which passage a vector is of."""

    row: int  # of its document
    start: int
    digest: bytes


class _Record(NamedTuple):
    number: int
    key: PassageKey
    vector: bytes | None  # None if the record was altered


def create_table(connection: Connection) -> None:
    """SQLite leaves stray copies of an index's entries. 16 bits of a digest find a passage, but confirm no guess."""
    columns = "row INTEGER, start INTEGER, bucket INTEGER, digest BLOB, checksum INTEGER, vector BLOB"
    connection.execute(f"CREATE TABLE {TABLE} (number INTEGER PRIMARY KEY, {columns})")
    connection.execute(f"CREATE UNIQUE INDEX {TABLE}_by_place ON {TABLE} (row, start) WHERE row IS NOT NULL")
    connection.execute(f"CREATE INDEX {TABLE}_by_bucket ON {TABLE} (bucket) WHERE bucket IS NOT NULL")


def digest_of(text: str, salt: int) -> bytes:
    return xxh3_128_digest(text.encode("utf-8", "surrogatepass"), salt)


def _bucket(digest: bytes) -> int:
    return int.from_bytes(digest[:2])


def _checksum(key: PassageKey, vector: bytes) -> int:
    return checksum(b"%r %r %b%b" % (*key, vector))


def write_passage_vectors(connection: Connection, keys: Sequence[PassageKey], vectors: Mapping[bytes, bytes]) -> None:
    """Append the vectors, which are float32 by digest, of those of these passages that have none yet."""
    columns: dict[str, Sequence[Cell]] = {
        "row": [key.row for key in keys],
        "start": [key.start for key in keys],
        "bucket": [_bucket(key.digest) for key in keys],
        "digest": [key.digest for key in keys],
        "checksum": [_checksum(key, vectors[key.digest]) for key in keys],
        "vector": [vectors[key.digest] for key in keys],
    }
    insert_rows(connection, TABLE, columns, "ON CONFLICT DO NOTHING")


def _records(connection: Connection, column: str, values: Sequence[Cell], dimensions: int) -> Iterator[_Record]:
    blobs = "coalesce(CAST(digest AS BLOB), x''), coalesce(CAST(vector AS BLOB), x'')"
    select = f"SELECT number, row, start, checksum, {blobs} FROM {TABLE} WHERE {column} IN"
    for number, row, start, expected, digest, vector in where_in(connection, select, values):
        key = PassageKey(row, start, digest)
        is_sound = len(vector) == 4 * dimensions and type(start) is int and _checksum(key, vector) == expected
        yield _Record(number, key, vector if is_sound else None)


def find_vectors(connection: Connection, digests: Sequence[bytes], dimensions: int) -> dict[bytes, bytes]:
    """The vector of each of these texts that some passage has."""
    numbers = []
    for digest in set(digests):
        select = f"SELECT number FROM {TABLE} WHERE bucket = ? AND digest = ? LIMIT 1"
        numbers += [number for (number,) in connection.execute(select, (_bucket(digest), digest))]
    return {key.digest: vector for _, key, vector in _records(connection, "number", numbers, dimensions) if vector}


def stored_places(connection: Connection, rows: Sequence[int]) -> set[tuple[int, int]]:
    """The row and the start of each passage of these documents that has a vector."""
    return set(where_in(connection, f"SELECT row, start FROM {TABLE} WHERE row IN", rows))


def sound_keys(connection: Connection, rows: Sequence[int], dimensions: int) -> dict[int, PassageKey | None]:
    """The records of some documents by number, with None for an altered one."""
    return {number: key if vector else None for number, key, vector in _records(connection, "row", rows, dimensions)}


def erase_passage_vectors(connection: Connection, rows: Sequence[int]) -> None:
    found = where_in(connection, f"SELECT number FROM {TABLE} WHERE row IN", rows)
    blank_rows(connection, TABLE, [number for (number,) in found])


def erase_orphans(connection: Connection) -> None:
    """Erase the vectors of documents that were removed outside textsim."""
    live = "SELECT row FROM documents WHERE id IS NOT NULL"
    found = connection.execute(f"SELECT number FROM {TABLE} WHERE row IS NOT NULL AND row NOT IN ({live})")
    blank_rows(connection, TABLE, [number for (number,) in found])


def altered_vector() -> DamagedIndexError:
    return DamagedIndexError("a document's vector is missing or altered")


def read_passage_vectors(connection: Connection, rows: Array, dimensions: int) -> tuple[Array, Array, Array]:
    """The vectors of some documents, by document and then by offset; each one's place in `rows`; and its offset."""
    data, owners, starts = bytearray(), [], []
    for first in range(0, len(rows), _READ_AT_ONCE):
        places = {row: place for place, row in enumerate(rows[first : first + _READ_AT_ONCE].tolist(), first)}
        records = list(_records(connection, "row", list(places), dimensions))
        if not all(record.vector for record in records):
            raise altered_vector()
        for _, key, vector in sorted(records, key=lambda record: (places[record.key.row], record.key.start)):
            data += vector or b""
            owners.append(places[key.row])
            starts.append(key.start)
    return np.frombuffer(data, "<f4").reshape(-1, dimensions), np.array(owners, np.int64), np.array(starts, np.int64)
