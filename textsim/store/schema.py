"""The tables of an index, and the one row that says what state it is in."""

import contextlib
import json
import uuid
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Any, NamedTuple, TypedDict

import numpy as np
import xxhash

from textsim.errors import DamagedIndexError, StorageError
from textsim.runtime.cache import Arrays, cached_arrays, loaded_once
from textsim.vectors.counts import CHANNELS_PER_FIELD

FORMAT = 1
CHECKSUM_BITS = 0x7FFFFFFF
_APPLICATION_ID = int.from_bytes(b"txsm")
_TABLES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {  # the arguments of sqlite-utils' `create`
    "state": ({"revision": str, "content": str, "checksum": int}, {}),
    "sources": ({"source": int, "path": str, "fingerprint": str, "complete": int}, {"pk": "source"}),
    "documents": (
        {"row": int, "id": str, "text": str, "metadata": str, "source": int, "location": str}
        | {"whole_row": int, "checksum": int, "place": int},
        {"pk": "row", "foreign_keys": [("source", "sources", "source")]},
    ),
    "terms": ({"number": int, "term": str}, {"pk": "number"}),
    "retired_numbers": ({"id": str}, {"pk": "id"}),
    "arrays": (
        {"segment": int, "name": str, "part": int, "checksum": int, "data": bytes},
        {"pk": ("segment", "name", "part")},
    ),
}
_UNIQUE_COLUMNS = {"sources": "path", "documents": "id", "terms": "term"}


class SegmentEntry(NamedTuple):
    number: int
    stamp: str  # never the same for two segments, so it can key a cache
    documents: int
    live: int
    size: int  # in bytes


class VectorState(TypedDict):
    """What an index records about the dense vectors of its documents."""

    encoder: str  # its name in Python, for messages
    is_stored: bool  # whether the file holds the model itself
    dimensions: int
    stamp: str  # changes whenever all vectors are made anew, so it can key a cache
    next_row: int  # documents from this row on have no vector yet


@dataclass
class State:
    """Settings, counters and the list of segments. Every commit rewrites it under a new revision."""

    analyzer: dict[str, Any]
    analyzer_version: str
    fields: dict[str, float]
    revision: str = ""
    next_row: int = 0
    next_number: int = 0  # the id for the next bare string
    next_segment: int = 0
    blank_bytes: int = 0  # about how much room the blanked rows of `documents` hold
    vectors: VectorState | None = None
    reading_options: dict[str, str] = field(default_factory=dict)  # by folder, or by file that was empty or bad
    folders: dict[str, dict[str, str]] = field(default_factory=dict)  # how to know each indexed folder after a move
    segments: list[SegmentEntry] = field(default_factory=list)

    @property
    def channels(self) -> int:
        return (1 + len(self.fields)) * CHANNELS_PER_FIELD


def _define_tables() -> Arrays:
    import sqlite_utils

    database = sqlite_utils.Database(memory=True, execute_plugins=False)
    with contextlib.closing(database):
        for name, (columns, options) in _TABLES.items():
            database.table(name).create(columns, **options)
        for name, column in _UNIQUE_COLUMNS.items():
            database.table(name).create_index([column], unique=True)
        return {"statements": np.array(database.schema.split(";"))}


@loaded_once
def _definitions() -> Arrays:
    """Cached, because sqlite-utils imports pandas where it can, which takes far longer than writing a small index."""
    return cached_arrays(f"schema-{checksum(repr((_TABLES, _UNIQUE_COLUMNS)).encode()):x}", _define_tables)


def create_tables(connection: Connection) -> None:
    for statement in _definitions()["statements"].tolist():
        connection.execute(statement)
    connection.execute("CREATE INDEX idx_documents_source ON documents (source) WHERE source IS NOT NULL")
    connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT}")


def read_revision(connection: Connection) -> str | None:
    """The cheapest way to notice a commit. Only for a database in which `read_state` has found an index."""
    found = connection.execute("SELECT revision FROM state").fetchone()
    return found[0] if found else None


def _is_marked(connection: Connection) -> bool:
    return bool(connection.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID)


def is_foreign(connection: Connection) -> bool:
    return not _is_marked(connection) and connection.execute("SELECT count(*) FROM sqlite_schema").fetchone()[0] > 0


def read_state(connection: Connection, name: str) -> State | None:
    """None for a database with nothing in it yet."""
    if not _is_marked(connection):
        if is_foreign(connection):
            raise StorageError(f"{name} is another program's database, not a textsim index. Check the path.")
        return None
    if (found := connection.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
        raise StorageError(f"{name} has format {found}, and this textsim reads format {FORMAT}. Upgrade textsim.")
    rows = connection.execute("SELECT CAST(content AS BLOB), CAST(revision AS BLOB), checksum FROM state").fetchall()
    if len(rows) != 1 or _state_checksum(connection, rows[0][0] or b"", rows[0][1] or b"") != rows[0][2]:
        raise DamagedIndexError("its tables or its settings were altered", repairable=False)
    content = json.loads(rows[0][0])
    return State(**content | {"segments": [SegmentEntry(**entry) for entry in content["segments"]]})


def write_state(connection: Connection, state: State) -> None:
    state.revision = uuid.uuid4().hex
    content = json.dumps(vars(state) | {"segments": [entry._asdict() for entry in state.segments]})
    connection.execute("DELETE FROM state")
    seal = _state_checksum(connection, content.encode(), state.revision.encode())
    connection.execute("INSERT INTO state VALUES (?, ?, ?)", (state.revision, content, seal))


def _state_checksum(connection: Connection, content: bytes, revision: bytes) -> int:
    """It covers the definitions of the tables too."""
    tables = connection.execute(
        f"SELECT CAST(sql AS BLOB) FROM sqlite_schema WHERE name IN {(*_TABLES,)} ORDER BY name"
    )
    return checksum(b"".join([content, revision, *(sql or b"" for (sql,) in tables)]))


def checksum(data: Any, seed: int = 0) -> int:
    return xxhash.xxh3_64_intdigest(data, seed) & CHECKSUM_BITS
