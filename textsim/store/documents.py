"""The table of documents, and the ids that bare strings get.

Rows are only ever appended, and one that goes is blanked where it stands. Deleting it, or letting it grow, would make
SQLite move its neighbours, and that leaves copies of them in the free space of pages, where `secure_delete` never
comes.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from operator import itemgetter
from sqlite3 import Connection
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from textsim.document import Document, Entry, Source, altered_error, stored_metadata
from textsim.errors import DamagedIndexError, InputError, UnknownIdError
from textsim.runtime.compiler import Array
from textsim.store.database import content_bytes
from textsim.store.schema import CHECKSUM_BITS, State, checksum
from textsim.store.sources import claimed_error, forget_unused_files, number_source
from textsim.store.sql import as_text, insert_rows, where_in

_MOST_ROW_BYTES = 16000  # what a row has beyond this is on pages of its own, which blanking frees
# The text comes as bytes, which its checksum needs: encoding it again would take as long as fetching it.
_COLUMNS = "row, id, CAST(text AS BLOB), metadata, path, location, checksum"
_TABLES = "documents LEFT JOIN sources USING (source)"
_SELECT_ENTRIES = f"SELECT {_COLUMNS} FROM {_TABLES}"
_SELECT = f"SELECT {_COLUMNS}, fingerprint, whole_row FROM {_TABLES}"
_FETCHED_AT_ONCE = 200
_source = functools.lru_cache(maxsize=64)(Source)  # the documents of a file share one


def delete_documents(connection: Connection, state: State, rows: Sequence[int]) -> None:
    """Blank rows, and delete the names of files that have no others."""
    sources = {source for (source,) in where_in(connection, "SELECT DISTINCT source FROM documents WHERE row IN", rows)}
    blank_rows(connection, state, rows)
    forget_unused_files(connection, list(sources))


def blank_rows(connection: Connection, state: State, rows: Sequence[int]) -> None:
    size = " + ".join(f"coalesce(length(CAST({name} AS BLOB)), 0)" for name in ("id", "text", "metadata", "location"))
    sizes = where_in(connection, f"SELECT sum(min({size} + 24, {_MOST_ROW_BYTES})) FROM documents WHERE row IN", rows)
    state.blank_bytes += sum(total for (total,) in sizes)
    names = ("id", "text", "metadata", "source", "location", "whole_row", "checksum", "place")
    list(
        where_in(connection, f"UPDATE documents SET {', '.join(f'{name} = NULL' for name in names)} WHERE row IN", rows)
    )


def sweep_documents(connection: Connection, state: State, always: bool = False) -> None:
    """Once blank rows hold a fifth of the file, free every page of the table, which wipes it, and fill it afresh."""
    if always or state.blank_bytes * 5 > content_bytes(connection):
        for statement in (
            "DELETE FROM documents WHERE id IS NULL",  # makes room for the copy
            "CREATE TABLE textsim_sweep AS SELECT * FROM documents ORDER BY row",
            "DELETE FROM documents",
            "INSERT INTO documents SELECT * FROM textsim_sweep",
            "DROP TABLE textsim_sweep",
        ):
            connection.execute(statement)
        state.blank_bytes = 0


def take_numbers(connection: Connection, state: State, count: int, reserved: set[str]) -> list[str]:
    """Ids for bare strings: the next numbers that no document has or has had."""
    ids: list[str] = []
    only_numbered = state.next_row == state.next_number and not reserved  # every row so far took a number from here
    while len(ids) < count:
        offered = list(map(str, range(state.next_number, state.next_number + count - len(ids))))
        state.next_number += len(offered)
        if only_numbered:
            return offered
        used = reserved.intersection(offered)
        for table in ("documents", "retired_numbers"):
            used.update(id for (id,) in where_in(connection, f"SELECT id FROM {table} WHERE id IN", offered))
        ids += [id for id in offered if id not in used]
    return ids


def retire_numbers(connection: Connection, state: State, ids: Sequence[str]) -> None:
    """Remember the deleted ids that a bare string could otherwise be given one day."""
    numbers = [id for id in ids if id.isascii() and id.isdecimal() and len(id) < 13 and int(id) >= state.next_number]
    insert_rows(connection, "retired_numbers", {"id": numbers}, "ON CONFLICT DO NOTHING")


@dataclass
class DocumentBatch:
    """Documents by column, on their way into the table."""

    ids: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    metadata: list[str | None] = field(default_factory=list)  # as JSON
    sources: list[Source | None] = field(default_factory=list)
    locations: list[str | None] = field(default_factory=list)
    whole_rows: list[bool] = field(default_factory=list)


def _metadata_checksum(metadata: str | None) -> int:
    return checksum(metadata.encode("utf-8", "surrogatepass")) if metadata else 0


def _checksums(
    ids: Sequence[str],
    texts: Iterable[bytes],
    metadata: Sequence[str | None],
    paths: Sequence[str | None],
    locations: Sequence[str | None],
) -> list[int]:
    """For documents by column. The high half is for the metadata alone, which can be read without the text."""
    origins: Iterable[bytes] = repeat(b"")
    if paths.count(None) + locations.count(None) < 2 * len(ids):
        pairs = zip(paths, locations, strict=True)
        origins = _utf8(["" if path is None and place is None else f"\0{path}\0{place}" for path, place in pairs])
    hashes = map(xxh3_64_intdigest, map(b"%b\0%b%b".__mod__, zip(_utf8(ids), texts, origins, strict=False)))
    high = {each: _metadata_checksum(each) << 31 for each in set(metadata)}
    return [low & CHECKSUM_BITS | high[each] for low, each in zip(hashes, metadata, strict=True)]


def _utf8(texts: Iterable[str]) -> Iterator[bytes]:
    return map(str.encode, texts, repeat("utf-8"), repeat("surrogatepass"))


def _entries(cells: Sequence[Sequence[Any]], verify: bool = True) -> list[Entry]:
    """From fetched rows, a column at a time: a Python call for each would take as long as the fetch."""
    if not cells:
        return []
    _, ids, encoded, metadata, paths, locations, expected, *_ = zip(*cells, strict=True)
    try:
        if set(map(type, chain(ids, metadata, paths, locations))) - {str, NoneType}:
            ids, metadata, paths, locations = (tuple(map(as_text, each)) for each in (ids, metadata, paths, locations))
        texts = list(map(bytes.decode, encoded, repeat("utf-8"), repeat("surrogatepass")))
        is_readable = "\0" not in "".join(ids) and set(map(type, metadata)) <= {str, NoneType}
    except (TypeError, ValueError):
        is_readable = False
    if is_readable and (not verify or tuple(_checksums(ids, encoded, metadata, paths, locations)) == expected):
        return list(zip(ids, texts, metadata, paths, locations, strict=True))
    if len(cells) > 1:  # so that the error names the document
        return [entry for each in cells for entry in _entries([each], verify)]
    if is_readable:
        stored_metadata(ids[0], metadata[0])  # what cannot be read cannot be repaired either
    raise altered_error(ids[0], repairable=is_readable)


def _documents(cells: Sequence[Sequence[Any]]) -> list[Document]:
    return [
        Document(
            id,
            text,
            stored_metadata(id, metadata),
            None if path is None else _source(path, row[7]),
            place,
            bool(row[8]),
        )
        for (id, text, metadata, path, place), row in zip(_entries(cells), cells, strict=True)
    ]


def _fetch_cells(connection: Connection, select: str, rows: Sequence[int]) -> list[Any]:
    cells = list(where_in(connection, f"{select} WHERE row IN", rows))
    found = dict(zip(map(itemgetter(0), cells), cells, strict=True))
    try:
        return list(map(found.__getitem__, rows))
    except KeyError:
        raise DamagedIndexError("a document was removed outside textsim") from None


def fetch_entries(connection: Connection, rows: Sequence[int]) -> list[Entry]:
    return _entries(_fetch_cells(connection, _SELECT_ENTRIES, rows))


def fetch_rows(connection: Connection, rows: Sequence[int]) -> list[Document]:
    return _documents(_fetch_cells(connection, _SELECT, rows))


def fetch_documents(connection: Connection, ids: Sequence[str]) -> list[Document]:
    """An id that is not there raises KeyError."""
    found = {as_text(cells[1]): cells for cells in where_in(connection, f"{_SELECT} WHERE id IN", ids)}
    return _documents(list(map(found.__getitem__, ids)))


def stream_rows(connection: Connection, rows: Sequence[int]) -> Iterator[Document]:
    for start in range(0, len(rows), _FETCHED_AT_ONCE):
        yield from fetch_rows(connection, rows[start : start + _FETCHED_AT_ONCE])


def stream_text_bytes(connection: Connection, batch_bytes: int) -> Iterator[list[bytes]]:
    """Every document's text as it is stored, in the order of the rows. Checksums are not verified."""
    batch, size = [], 0
    select = "SELECT coalesce(CAST(text AS BLOB), x'') FROM documents WHERE id IS NOT NULL ORDER BY row"
    for (text,) in connection.execute(select):
        batch.append(text)
        size += len(text) + 1
        if size >= batch_bytes:
            yield batch
            batch, size = [], 0
    yield batch


def stream_texts(
    connection: Connection, rows: Sequence[int], on_altered: Callable[[], object] | None
) -> Iterator[DocumentBatch]:
    """Only the ids, texts and metadata. With `on_altered`, a document that can still be read is no error."""
    for start in range(0, len(rows), _FETCHED_AT_ONCE):
        cells = _fetch_cells(connection, _SELECT_ENTRIES, rows[start : start + _FETCHED_AT_ONCE])
        try:
            entries = _entries(cells)
        except DamagedIndexError:
            if on_altered is None:
                raise
            entries = _entries(cells, verify=False)
            on_altered()
        ids, texts, metadata, _, _ = map(list, zip(*entries, strict=True))
        for stored, id in dict(zip(metadata, ids, strict=True)).items():
            stored_metadata(id, stored)  # it must be readable
        yield DocumentBatch(ids, texts, metadata)


def rows_in_order(connection: Connection) -> Array:
    """For each document, in the order of insertion, its row and its place."""
    cells = connection.execute("SELECT row, coalesce(CAST(place AS INTEGER), row) FROM documents WHERE id IS NOT NULL")
    pairs = np.fromiter(chain.from_iterable(cells), np.int64).reshape(-1, 2)
    return pairs[np.argsort(pairs[:, 1], kind="stable")]


def reseal_documents(connection: Connection) -> int:
    """Accept the stored text as it now stands, and return the number of documents that had been altered."""
    seals = []
    for row, id, text, *others, expected in connection.execute(f"{_SELECT_ENTRIES} WHERE id IS NOT NULL"):
        metadata, path, location = map(as_text, others)
        (found,) = _checksums([as_text(id)], [text or b""], [metadata], [path], [location])
        if found != expected:
            seals.append((found, row))
    connection.executemany("UPDATE documents SET checksum = ? WHERE row = ?", seals)
    return len(seals)


class Stored(NamedTuple):
    rows: list[int]
    places: list[int]  # in the order of insertion: the row that each id had first
    replaced: dict[int, Document]  # by row


def store_documents(connection: Connection, state: State, new: DocumentBatch, first_row: int) -> Stored:
    """Insert or replace documents. Rows from `first_row` on are of this same change, so replacing one is an error."""
    rows = _take_rows(state, len(new.ids))
    sources: dict[Source | None, int] = {
        source: number_source(connection, source) for source in dict.fromkeys(new.sources) if source
    }
    optional: dict[str, Sequence[Any]] = {
        "metadata": new.metadata,
        "source": list(map(sources.get, new.sources)),
        "location": new.locations,
        "whole_row": new.whole_rows,
    }
    paths = [source and source.path for source in new.sources]
    columns: dict[str, Sequence[Any]] = {"row": rows, "id": new.ids, "text": new.texts}
    columns |= {"checksum": _checksums(new.ids, _utf8(new.texts), new.metadata, paths, new.locations)}
    columns |= {name: column for name, column in optional.items() if any(column)}
    if insert_rows(connection, "documents", columns, "ON CONFLICT (id) DO NOTHING") == len(rows):
        return Stored(rows, rows, {})

    holders, places = find_rows(connection, new.ids), rows.copy()
    refused = [number for number, id in enumerate(new.ids) if holders[id] != rows[number]]
    old_rows = [holders[new.ids[number]] for number in refused]
    old_places = dict(where_in(connection, "SELECT row, coalesce(place, row) FROM documents WHERE row IN", old_rows))
    replaced = dict(zip(old_rows, fetch_rows(connection, old_rows), strict=True))
    for number, old_row, row in zip(refused, old_rows, _take_rows(state, len(refused)), strict=True):
        source, old = new.sources[number], replaced[old_row]
        if source and old.source and source.path != old.source.path:
            raise claimed_error(old.id, source.path, old.source.path)
        if old_row >= first_row or old_row not in old_places:
            raise InputError(f"The id {old.id!r} is given twice. Give each document its own id.")
        rows[number], places[number] = row, old_places.pop(old_row)
    blank_rows(connection, state, old_rows)
    columns["place"] = places
    insert_rows(
        connection, "documents", {name: [column[number] for number in refused] for name, column in columns.items()}
    )
    return Stored(rows, places, replaced)


def _take_rows(state: State, count: int) -> list[int]:
    state.next_row += count
    return list(range(state.next_row - count, state.next_row))


def find_rows(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    return {as_text(id): row for id, row in where_in(connection, "SELECT id, row FROM documents WHERE id IN", ids)}


def require_rows(connection: Connection, ids: Sequence[str]) -> list[int]:
    """The row of each id. Raises UnknownIdError unless all are there."""
    rows = find_rows(connection, ids)
    try:
        return [rows[id] for id in ids]
    except KeyError as error:
        raise UnknownIdError.of(error.args[0]) from None


def fetch_metadata(connection: Connection, rows: Array) -> list[str | None]:
    """The verified JSON text of each of some sorted rows, or None where there is none."""
    select = "SELECT row, metadata, checksum >> 31 FROM documents WHERE id IS NOT NULL AND row"
    if len(rows) and rows[-1] - rows[0] < 2 * len(rows):
        cells: Iterable[Any] = connection.execute(f"{select} BETWEEN ? AND ?", (int(rows[0]), int(rows[-1])))
    else:
        cells = where_in(connection, f"{select} IN", rows.tolist())
    found, checksums = {}, dict[Any, int]()
    try:
        for row, cell, expected in cells:
            text = found[row] = cell if type(cell) is str else as_text(cell)
            if checksums.get(text) != expected and checksums.setdefault(text, _metadata_checksum(text)) != expected:
                raise ValueError(row)
        return list(map(found.__getitem__, rows.tolist()))
    except (AttributeError, KeyError, ValueError):
        raise DamagedIndexError("a document was altered or removed outside textsim") from None


def count_documents(connection: Connection) -> int:
    return int(connection.execute("SELECT count(id) FROM documents").fetchone()[0])
