"""The table of documents."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Any

from textsim.document import Document, Source
from textsim.errors import DamagedIndexError, InputError
from textsim.runtime.compiler import Array
from textsim.store.schema import State, checksum
from textsim.store.sources import claimed_error, forget_unused_files, number_source
from textsim.store.sql import as_text, insert_rows, where_in

_SELECT = (
    "SELECT row, id, text, metadata, path, fingerprint, location, whole_row, checksum "
    "FROM documents LEFT JOIN sources USING (source)"
)


@dataclass
class Rows:
    """Documents by column, on their way into the table. An empty list stands for a column that none of them has."""

    ids: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    metadata: list[str | None] = field(default_factory=list)  # as JSON
    sources: list[Source | None] = field(default_factory=list)
    locations: list[str | None] = field(default_factory=list)
    whole_rows: list[bool] = field(default_factory=list)


def _checksum(id: str, text: str, metadata: str | None) -> int:
    return checksum(f"{id}\0{text}\0{metadata or ''}".encode("utf-8", "surrogatepass"))


def _document(cells: Sequence[Any], verify: bool) -> Document:
    _, id, text, metadata, path, fingerprint, location, whole_row, expected = cells
    try:
        id, text, metadata = as_text(id), as_text(text), as_text(metadata)
        intact = _checksum(id, text, metadata) == expected if verify else isinstance(text, str) and isinstance(id, str)
        values = json.loads(metadata) if metadata else {}
    except (ValueError, TypeError):
        intact = False
    if not intact:
        raise DamagedIndexError(f"the document {id!r} was altered outside textsim", repairable=verify)
    source = None if path is None else Source(as_text(path), fingerprint)
    return Document(id, text, values, source, as_text(location), bool(whole_row))


def fetch_rows(connection: Connection, rows: Sequence[int]) -> list[Document]:
    found = {cells[0]: cells for cells in where_in(connection, f"{_SELECT} WHERE row IN", rows)}
    try:
        return [_document(found[row], verify=True) for row in rows]
    except KeyError:
        raise DamagedIndexError("a document was removed outside textsim") from None


def fetch_document(connection: Connection, id: str) -> Document | None:
    return next((_document(cells, verify=True) for cells in where_in(connection, f"{_SELECT} WHERE id IN", [id])), None)


def scan_documents(connection: Connection, verify: bool = True) -> Iterator[tuple[int, Document]]:
    """Every row and its document, in the order of insertion."""
    for cells in connection.execute(f"{_SELECT} ORDER BY row"):
        yield cells[0], _document(cells, verify)


def reseal_documents(connection: Connection) -> None:
    """Accept the stored text as it now stands."""
    connection.create_function("seal", 3, lambda *cells: _checksum(*map(as_text, cells)), deterministic=True)
    connection.execute(
        "UPDATE documents SET checksum = seal(id, text, metadata) WHERE checksum IS NOT seal(id, text, metadata)"
    )


def store_documents(
    connection: Connection, state: State, new: Rows, written: set[int], first_row: int
) -> tuple[list[int], list[Document]]:
    """Insert or replace documents. Returns the row of each, and the documents that they replaced.

    Rows from `first_row` on, and those in `written`, are of this same change, so meeting one again is an error.
    """
    rows = list(range(state.next_row, state.next_row + len(new.ids)))
    state.next_row += len(rows)
    sources: dict[Source | None, int] = {
        source: number_source(connection, source) for source in dict.fromkeys(new.sources) if source
    }
    optional: dict[str, Sequence[Any]] = {
        "metadata": new.metadata,
        "source": list(map(sources.get, new.sources)),
        "location": new.locations,
        "whole_row": new.whole_rows,
    }
    checksums = list(map(_checksum, new.ids, new.texts, new.metadata or [None] * len(rows)))
    columns: dict[str, Sequence[Any]] = {"row": rows, "id": new.ids, "text": new.texts, "checksum": checksums}
    columns |= {name: column for name, column in optional.items() if any(column)}
    if insert_rows(connection, "documents", columns, "ON CONFLICT (id) DO NOTHING") == len(rows):
        return rows, []

    holders = find_rows(connection, new.ids)
    places = [place for place, id in enumerate(new.ids) if holders[id] != rows[place]]
    replaced = fetch_rows(connection, [holders[new.ids[place]] for place in places])
    for place, old in zip(places, replaced, strict=True):
        source, row = new.sources[place] if new.sources else None, holders[old.id]
        if source and old.source and source.path != old.source.path:
            raise claimed_error(old.id, source.path, old.source.path)
        if row >= first_row or row in written:
            raise InputError(f"The id {old.id!r} is given twice. Give each document its own id.")
        written.add(row)
        rows[place] = row
    _delete_rows(connection, [rows[place] for place in places])
    insert_rows(
        connection, "documents", {name: [column[place] for place in places] for name, column in columns.items()}
    )
    return rows, replaced


def find_rows(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    return {as_text(id): row for id, row in where_in(connection, "SELECT id, row FROM documents WHERE id IN", ids)}


def delete_documents(connection: Connection, rows: Sequence[int]) -> None:
    """Delete rows, and the names of files that have no others."""
    sources = {source for (source,) in where_in(connection, "SELECT DISTINCT source FROM documents WHERE row IN", rows)}
    _delete_rows(connection, rows)
    forget_unused_files(connection, list(sources))


def _delete_rows(connection: Connection, rows: Sequence[int]) -> None:
    list(where_in(connection, "DELETE FROM documents WHERE row IN", rows))


def fetch_metadata(connection: Connection, rows: Array) -> list[Any]:
    """The JSON text, or None, of each of some sorted rows."""
    if len(rows) and rows[-1] - rows[0] < 2 * len(rows):
        statement = "SELECT row, metadata FROM documents WHERE row BETWEEN ? AND ?"
        found = dict(connection.execute(statement, (int(rows[0]), int(rows[-1]))))
    else:
        found = dict(where_in(connection, "SELECT row, metadata FROM documents WHERE row IN", rows.tolist()))
    return list(map(found.get, rows.tolist()))


def count_documents(connection: Connection) -> int:
    return int(connection.execute("SELECT count(*) FROM documents").fetchone()[0])
