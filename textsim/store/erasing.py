"""Take documents out of their table so that no copy of the text stays in the file.

A row is blanked where it stands. Deleting it, or letting it grow, would make SQLite move its neighbours, and that
leaves copies of them in the free space of pages, where `secure_delete` never comes.
"""

from collections.abc import Sequence
from sqlite3 import Connection

from textsim.store.connections import content_bytes
from textsim.store.schema import State
from textsim.store.sources import forget_unused_files
from textsim.store.sql import where_in

_MOST_ROW_BYTES = 16000  # what a row has beyond this is on pages of its own, which blanking frees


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
