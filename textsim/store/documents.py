"""The table of documents, and the ids that bare strings get.

Rows are only appended and blanked, as `blanking` explains. A document is found by a keyed hash of its id.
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
from textsim.store.blanking import blank_rows
from textsim.store.schema import CHECKSUM_BITS, State, checksum, keyed_hashes, read_salt
from textsim.store.sources import claimed_error, forget_unused_files, number_source
from textsim.store.sql import Cell, as_text, insert_rows, where_in

_EXACT_DIGITS, _KEPT_DIGITS, _MOST_DIGITS = 6, 3, 12  # of a retired number
# The text comes as bytes, which its checksum needs: encoding it again would take as long as fetching it.
_COLUMNS = "row, id, CAST(text AS BLOB), metadata, path, location, checksum"
_TABLES = "documents LEFT JOIN sources USING (source)"
_SELECT_ENTRIES = f"SELECT {_COLUMNS} FROM {_TABLES}"
_SELECT = f"SELECT {_COLUMNS}, fingerprint, whole_row FROM {_TABLES}"
_FETCHED_AT_ONCE = 200
_source = functools.lru_cache(maxsize=64)(Source)  # the documents of a file share one


def delete_documents(connection: Connection, rows: Sequence[int]) -> list[str]:
    """Blank rows, forget the files that have no others, and return their paths."""
    select = "SELECT DISTINCT coalesce(source, former_source) FROM documents WHERE row IN"
    sources = {source for (source,) in where_in(connection, select, rows)} - {None}
    blank_rows(connection, "documents", rows)
    return forget_unused_files(connection, list(sources))


def _retired_as(number: str) -> str:
    """A long number, such as a phone number, could be found by trying hashes. It retires all that begin as it does."""
    return number if len(number) <= _EXACT_DIGITS else number[:_KEPT_DIGITS].ljust(len(number), "9")


def take_numbers(connection: Connection, state: State, count: int, reserved: set[str]) -> list[str]:
    """Ids for bare strings: the next numbers that no document has or has had."""
    ids: list[str] = []
    only_numbered = state.next_row == state.next_number and not reserved  # every row so far took a number from here
    if only_numbered and connection.execute("SELECT 1 FROM retired_numbers LIMIT 1").fetchall():
        only_numbered = False  # skipping retired numbers can make the two counters meet by chance
    while len(ids) < count:
        offered = list(map(str, range(state.next_number, state.next_number + count - len(ids))))
        state.next_number += len(offered)
        if only_numbered:
            return offered
        used, marks = find_rows(connection, offered), keyed_hashes(state.salt, map(_retired_as, offered))
        select = "SELECT hash FROM retired_numbers WHERE hash IN"
        retired = {mark for (mark,) in where_in(connection, select, list(set(marks)))}
        pairs = zip(offered, marks, strict=True)
        ids += [id for id, mark in pairs if id not in reserved and id not in used and mark not in retired]
        if marks[-1] in retired:
            state.next_number = int(_retired_as(offered[-1])) + 1
    return ids


def retire_numbers(connection: Connection, state: State, ids: Iterable[str]) -> None:
    """Remember, by their hashes, the deleted ids that a bare string could otherwise be given one day."""
    numbers = (id for id in ids if id.isascii() and id.isdecimal() and len(id) <= _MOST_DIGITS)
    retired = {_retired_as(id) for id in numbers if int(id) >= state.next_number and id == str(int(id))}
    if retired:
        insert_rows(
            connection, "retired_numbers", {"hash": keyed_hashes(state.salt, retired)}, "ON CONFLICT DO NOTHING"
        )


def ids_of_rows(connection: Connection, rows: Sequence[int]) -> Iterator[str]:
    """In no particular order, and not verified."""
    return (str(as_text(id)) for (id,) in where_in(connection, "SELECT id FROM documents WHERE row IN", rows))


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
    hashes = keyed_hashes(read_salt(connection), ids)
    found = {as_text(cells[1]): cells for cells in where_in(connection, f"{_SELECT} WHERE id_hash IN", hashes)}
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


def rehash_ids(connection: Connection, state: State) -> int:
    """Give each document the hash of its id, and return how many had another: their rows may have grown."""
    cursor, wrong = connection.execute("SELECT id, id_hash, row FROM documents WHERE id IS NOT NULL"), []
    for cells in iter(lambda: cursor.fetchmany(10_000), []):
        hashes = keyed_hashes(state.salt, (str(as_text(id)) for id, _, _ in cells))
        wrong += [(right, row) for right, (_, stored, row) in zip(hashes, cells, strict=True) if right != stored]
    _release_ids(connection, [row for _, row in wrong])
    if connection.executemany("UPDATE OR IGNORE documents SET id_hash = ? WHERE row = ?", wrong).rowcount < len(wrong):
        raise DamagedIndexError("two documents were given the same id outside textsim", repairable=False)
    return len(wrong)


def _release_ids(connection: Connection, rows: Sequence[int]) -> None:
    list(where_in(connection, "UPDATE documents SET id_hash = NULL WHERE row IN", rows))


class Stored(NamedTuple):
    rows: list[int]
    places: list[int]  # in the order of insertion: the row that each id had first
    replaced: list[int]  # rows that no id leads to any more. The caller must erase them


def store_documents(connection: Connection, state: State, new: DocumentBatch, first_row: int) -> Stored:
    """Insert or replace documents. Rows from `first_row` on are of this same change, so replacing one is an error."""
    rows = _take_rows(state, len(new.ids))
    sources: dict[Source | None, int] = {
        source: number_source(connection, source) for source in dict.fromkeys(new.sources) if source
    }
    optional: dict[str, Sequence[Cell]] = {
        "metadata": new.metadata,
        "source": list(map(sources.get, new.sources)),
        "location": new.locations,
        "whole_row": new.whole_rows,
    }
    paths = [source and source.path for source in new.sources]
    hashes = keyed_hashes(state.salt, new.ids)
    columns: dict[str, Sequence[Cell]] = {"row": rows, "id": new.ids, "text": new.texts, "id_hash": hashes}
    columns |= {"checksum": _checksums(new.ids, _utf8(new.texts), new.metadata, paths, new.locations)}
    columns |= {name: column for name, column in optional.items() if any(column)}
    if insert_rows(connection, "documents", columns, "ON CONFLICT (id_hash) DO NOTHING") == len(rows):
        return Stored(rows, rows, [])

    held = f"SELECT id_hash, row, id, coalesce(place, row), path, coalesce(source, former_source) FROM {_TABLES}"
    holders = {cells[0]: cells[1:] for cells in where_in(connection, f"{held} WHERE id_hash IN", hashes)}
    refused = [number for number, id_hash in enumerate(hashes) if holders[id_hash][0] != rows[number]]
    places, former_sources, replaced = rows.copy(), [None] * len(rows), set()
    for number, row in zip(refused, _take_rows(state, len(refused)), strict=True):
        id, source = new.ids[number], new.sources[number]
        old_row, old_id, places[number], old_path, old_source = holders[hashes[number]]
        if as_text(old_id) != id:
            raise DamagedIndexError(f"the id {id!r} leads to another document")
        if source and old_path is not None and source.path != as_text(old_path):
            raise claimed_error(id, source.path, as_text(old_path))
        if old_row >= first_row or old_row in replaced:
            raise InputError(f"The id {id!r} is given twice. Give each document its own id.")
        replaced.add(old_row)
        rows[number], former_sources[number] = row, None if source else old_source
    _release_ids(connection, list(replaced))
    columns |= {"place": places, "former_source": former_sources}
    insert_rows(
        connection, "documents", {name: [column[number] for number in refused] for name, column in columns.items()}
    )
    return Stored(rows, places, list(replaced))


def _take_rows(state: State, count: int) -> list[int]:
    state.next_row += count
    return list(range(state.next_row - count, state.next_row))


def find_rows(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    """The row of each of these ids that is there."""
    hashes = keyed_hashes(read_salt(connection), ids)
    cells = where_in(connection, "SELECT id, row FROM documents WHERE id_hash IN", hashes)
    found = {as_text(id): row for id, row in cells}
    return {id: found[id] for id in ids if id in found}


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
