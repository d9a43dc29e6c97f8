"""The tables of an index, and the one row that says what state it is in."""

import contextlib
import json
import secrets
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from itertools import repeat
from sqlite3 import Connection
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np
import xxhash

from textsim.analysis.variants import VARIANTS_VERSION
from textsim.errors import DamagedIndexError, StorageError
from textsim.runtime.cache import Arrays, cached_arrays, loaded_once

FORMAT = 3
FEATURES: frozenset[str] = frozenset({"passage_vectors", "synonyms"})  # the additions that this version knows
# The keys that this version makes for each field, in the order of their channels.
CHANNEL_KINDS = ("morphs", "pairs", f"variants-{VARIANTS_VERSION}")
CHECKSUM_BITS = 0x7FFFFFFF

Buffer = bytes | bytearray | memoryview

_APPLICATION_ID = int.from_bytes(b"txsm")
_TABLES: dict[str, tuple[dict[str, type], dict[str, Any]]] = {  # the arguments of sqlite-utils' `create`
    "state": ({"salt": int, "revision": str, "checksum": int, "content": str}, {}),
    "sources": ({"source": int, "path": str, "fingerprint": str, "complete": int, "path_hash": int}, {"pk": "source"}),
    "documents": (
        {"row": int, "id": str, "text": str, "metadata": str, "source": int, "location": str}
        | {"whole_row": int, "checksum": int, "place": int, "id_hash": int, "former_source": int},
        {"pk": "row", "foreign_keys": [("source", "sources", "source")]},
    ),
    "terms": ({"number": int, "term": str}, {"pk": "number"}),
    "retired_numbers": ({"hash": int}, {"pk": "hash"}),
    "arrays": ({"segment": int, "name": str, "part": int, "checksum": int, "data": bytes}, {}),
    "blanks": ({"name": str, "bytes": int}, {"pk": "name"}),
}
# SQLite leaves stray copies of an index's entries, so none may hold a user's text.
_INDEXES = (
    "UNIQUE INDEX sources_by_path ON sources (path_hash)",
    "UNIQUE INDEX documents_by_id ON documents (id_hash)",
    "INDEX documents_by_source ON documents (source) WHERE source IS NOT NULL",
    "INDEX documents_by_former_source ON documents (former_source) WHERE former_source IS NOT NULL",
    "UNIQUE INDEX arrays_by_place ON arrays (segment, name, part) WHERE segment IS NOT NULL",
)


class SegmentEntry(NamedTuple):
    """What the state says of a segment."""

    number: int
    stamp: str  # never the same for two segments, so it can key a cache. Erasing documents does not change it
    documents: int = 0  # its positions, also those of documents that are gone
    live: int = 0
    size: int = 0  # in bytes, when it was written
    first_row: int = 0
    last_row: int = 0
    tokens: tuple[int, ...] = ()  # in its live documents, by channel. It lacks those of a field that came later


class VectorState(TypedDict):
    """What an index records about the dense vectors of its documents."""

    encoder: str  # its name in Python, for messages
    is_stored: bool  # whether the file holds the model itself
    dimensions: int
    stamp: str  # changes whenever all vectors are made anew, so it can key a cache
    next_row: int  # documents from this row on may lack vectors
    fitted_with: dict[str, Any] | None  # the analyzer of a stored model that took its words from texts
    erased_words: int  # how many the model has lost since
    by_passage: NotRequired[bool]  # whether each passage has a vector, and not each document
    model: NotRequired[str | None]  # the name or the folder of the model that makes an index semantic
    unrelated: NotRequired[float]  # for that model, the mean cosine of texts that have nothing in common


@dataclass
class State:
    """Settings, counters and the list of segments. Every commit rewrites it under a new revision."""

    analyzer: dict[str, Any]
    analyzer_version: str
    fields: dict[str, float]
    finds_titles: bool = False  # then `fields` is empty until a document has a title, and names that one from then on
    revision: str = ""
    next_row: int = 0
    next_number: int = 0  # the id for the next bare string
    next_segment: int = 0
    vectors: VectorState | None = None
    reading_options: dict[str, str] = field(default_factory=dict)  # by folder, or by file that was empty or bad
    hidden_options: dict[str, str] = field(default_factory=dict)  # the same by hash, for paths that were erased
    folders: dict[str, dict[str, str]] = field(default_factory=dict)  # how to know each indexed folder after a move
    synonyms: list[list[str]] | dict[str, list[str]] = field(default_factory=list)  # groups, or what each key adds
    segments: list[SegmentEntry] = field(default_factory=list)
    format: int = FORMAT  # of the tables. An older one must be migrated before anything but this state is read
    features: list[str] = field(default_factory=list)  # those of `FEATURES` that the file uses
    channel_kinds: list[str] = field(default_factory=lambda: list(CHANNEL_KINDS))
    salt: int = field(default_factory=lambda: secrets.randbits(63))  # the key of the hashes of ids and paths

    @property
    def channels(self) -> int:
        return (1 + len(self.fields)) * len(self.channel_kinds)

    def set_synonyms(self, synonyms: list[list[str]] | dict[str, list[str]]) -> None:
        """While there are any, the file lists the feature, so that a version which would drop them refuses it."""
        self.synonyms = synonyms
        self.list_feature("synonyms", bool(synonyms))

    def list_feature(self, feature: str, is_used: bool) -> None:
        self.features = [name for name in self.features if name != feature] + [feature] * is_used


_STATE_KEYS = {each.name for each in fields(State)}


def _define_tables() -> Arrays:
    import sqlite_utils

    database = sqlite_utils.Database(memory=True, execute_plugins=False)
    with contextlib.closing(database):
        for name, (columns, options) in _TABLES.items():
            database.table(name).create(columns, **options)
        return {"statements": np.array(database.schema.split(";"))}


@loaded_once
def _definitions() -> Arrays:
    """Cached, because sqlite-utils imports pandas where it can, which takes far longer than writing a small index."""
    return cached_arrays(f"schema-{checksum(repr(_TABLES).encode()):x}", _define_tables)


def create_tables(connection: Connection) -> None:
    """Make the empty tables, and mark the database as an index of this format."""
    for statement in _definitions()["statements"].tolist():
        connection.execute(statement)
    for index in _INDEXES:
        connection.execute(f"CREATE {index}")
    connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT}")


def read_revision(connection: Connection) -> str | None:
    """The cheapest way to notice a commit. Only for a database in which `read_state` has found an index."""
    found = connection.execute("SELECT revision FROM state").fetchone()
    return found[0] if found else None


def _is_marked(connection: Connection) -> bool:
    return bool(connection.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID)


def is_foreign(connection: Connection) -> bool:
    """Whether the database is another program's."""
    return not _is_marked(connection) and connection.execute("SELECT count(*) FROM sqlite_schema").fetchone()[0] > 0


def read_state(connection: Connection, name: str) -> State | None:
    """None for a database with nothing in it yet."""
    if not _is_marked(connection):
        if is_foreign(connection):
            raise StorageError(f"{name} is another program's database, not a textsim index. Check the path.")
        return None
    format = connection.execute("PRAGMA user_version").fetchone()[0]
    if not 1 <= format <= FORMAT:
        raise StorageError(f"{name} has format {format}, and this textsim reads format {FORMAT}. Upgrade textsim.")
    rows = connection.execute("SELECT CAST(content AS BLOB), CAST(revision AS BLOB), checksum FROM state").fetchall()
    if len(rows) != 1 or _state_checksum(connection, rows[0][0] or b"", rows[0][1] or b"") != rows[0][2]:
        raise _altered_state()
    content = {"format": 1} | json.loads(rows[0][0])
    if content["format"] != format or (format > 1 and content["salt"] != read_salt(connection)):
        raise _altered_state()
    unknown = set(content.get("features", ())) - FEATURES
    if unknown:
        raise StorageError(f"{name} uses {', '.join(sorted(unknown))}, which this textsim lacks. Upgrade textsim.")
    content["segments"] = [
        SegmentEntry(**entry | {"tokens": tuple(entry.get("tokens", ()))}) for entry in content["segments"]
    ]
    return State(**{key: value for key, value in content.items() if key in _STATE_KEYS})


def _altered_state() -> DamagedIndexError:
    return DamagedIndexError("its tables or its settings were altered", repairable=False)


def write_state(connection: Connection, state: State) -> None:
    """Store the state under a new revision."""
    state.revision = uuid.uuid4().hex
    content = json.dumps(vars(state) | {"segments": [entry._asdict() for entry in state.segments]})
    connection.execute("DELETE FROM state")
    seal = _state_checksum(connection, content.encode(), state.revision.encode())
    connection.execute("INSERT INTO state VALUES (?, ?, ?, ?)", (state.salt, state.revision, seal, content))


def read_salt(connection: Connection) -> int:
    """`State.salt`, without reading the whole state."""
    found = connection.execute("SELECT CAST(salt AS INTEGER) FROM state").fetchone()
    return (found and found[0]) or 0


def keyed_hashes(salt: int, texts: Iterable[str]) -> list[int]:
    """What SQLite's indexes hold in the place of ids and paths: 64 bits each, signed."""
    encoded = map(str.encode, texts, repeat("utf-8"), repeat("surrogatepass"))
    return list(np.fromiter(map(xxhash.xxh3_64_intdigest, encoded, repeat(salt)), np.uint64).view(np.int64).tolist())


def _state_checksum(connection: Connection, content: bytes, revision: bytes) -> int:
    """It covers the definitions of the tables too."""
    tables = connection.execute(
        f"SELECT CAST(sql AS BLOB) FROM sqlite_schema WHERE name IN {(*_TABLES,)} ORDER BY name"
    )
    return checksum(b"".join([content, revision, *(sql or b"" for (sql,) in tables)]))


def checksum(data: Buffer, seed: int = 0) -> int:
    """The low 31 bits of XXH3-64."""
    return xxhash.xxh3_64_intdigest(data, seed) & CHECKSUM_BITS
