"""The tables of documents and of the files that they came from."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Any

from textsim.document import Document, Source
from textsim.errors import DamagedIndexError, InputError
from textsim.store.schema import State, checksum
from textsim.store.sql import as_text, execute, insert_rows, where_in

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


def fetch_ids(connection: Connection, ids: Sequence[str]) -> dict[int, Document]:
    """Those of the documents that exist, by row."""
    return {cells[0]: _document(cells, verify=True) for cells in where_in(connection, f"{_SELECT} WHERE id IN", ids)}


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


def _source_number(connection: Connection, source: Source) -> int:
    statement = "INSERT INTO sources (path, fingerprint) VALUES (?, ?) ON CONFLICT (path) DO UPDATE SET fingerprint = ?"
    execute(connection, statement, (*source, source.fingerprint))
    return int(execute(connection, "SELECT source FROM sources WHERE path = ?", [source.path]).fetchone()[0])


def store_documents(
    connection: Connection, state: State, new: Rows, written: set[int], first_row: int
) -> tuple[list[int], list[Document]]:
    """Insert or replace documents. Returns the row of each, and the documents that they replaced.

    Rows from `first_row` on, and those in `written`, are of this same change, so meeting one again is an error.
    """
    rows = list(range(state.next_row, state.next_row + len(new.ids)))
    state.next_row += len(rows)
    sources = {source: _source_number(connection, source) for source in dict.fromkeys(new.sources) if source}
    optional: dict[str, Sequence[Any]] = {
        "metadata": new.metadata,
        "source": list(map(sources.get, new.sources)),
        "location": new.locations,
        "whole_row": new.whole_rows,
    }
    checksums = list(map(_checksum, new.ids, new.texts, new.metadata or [None] * len(rows)))
    columns = {"row": rows, "id": new.ids, "text": new.texts, "checksum": checksums}
    columns |= {name: column for name, column in optional.items() if any(column)}
    if insert_rows(connection, "documents", columns, "ON CONFLICT (id) DO NOTHING") == len(rows):
        return rows, []

    holders = {
        as_text(id): row for id, row in where_in(connection, "SELECT id, row FROM documents WHERE id IN", new.ids)
    }
    places = [place for place, id in enumerate(new.ids) if holders[id] != rows[place]]
    replaced = fetch_rows(connection, [holders[new.ids[place]] for place in places])
    for place, old in zip(places, replaced, strict=True):
        source, row = new.sources[place] if new.sources else None, holders[old.id]
        if source and old.source and source.path != old.source.path:
            raise InputError(
                f"The id {old.id!r} in {source.path} already belongs to {old.source.path}. "
                "Use --prefix-ids (prefix_ids=True) to put each file's path before its ids."
            )
        if row >= first_row or row in written:
            raise InputError(f"The id {old.id!r} is given twice. Give each document its own id.")
        written.add(row)
        rows[place] = row
    delete_rows(connection, [rows[place] for place in places])
    insert_rows(
        connection, "documents", {name: [column[place] for place in places] for name, column in columns.items()}
    )
    return rows, replaced


def delete_rows(connection: Connection, rows: Sequence[int]) -> None:
    list(where_in(connection, "DELETE FROM documents WHERE row IN", rows))


def retire_numbers(connection: Connection, state: State, ids: Sequence[str]) -> None:
    """Remember the deleted ids that a bare string could otherwise be given one day."""
    numbers = [id for id in ids if id.isascii() and id.isdecimal() and len(id) < 13 and int(id) >= state.next_number]
    insert_rows(connection, "retired_numbers", {"id": numbers}, "ON CONFLICT DO NOTHING")


def count_sources(connection: Connection) -> int:
    statement = (
        "SELECT count(*) FROM sources WHERE EXISTS (SELECT 1 FROM documents WHERE documents.source = sources.source)"
    )
    return int(connection.execute(statement).fetchone()[0])
