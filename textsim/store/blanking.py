"""How rows leave the tables that hold users' text, without a trace.

When a row is deleted or grows, SQLite may move its neighbours to other pages. That leaves copies of them in unused
space, which `secure_delete` never wipes. So these tables are only appended to, and a row that goes is blanked where it
stands. Once blank rows take much room, a table is swept: wiped whole and filled afresh.
"""

from collections.abc import Sequence
from sqlite3 import Connection

from textsim.store.database import content_bytes
from textsim.store.sql import Cell, where_in

MOST_ROW_BYTES = 16000  # a longer row spills onto pages of its own, which blanking frees
_ROW_OVERHEAD_BYTES = 24
_BLANK_SHARE = 5  # blank rows may take a fifth of the file

# For each table, the columns of varying size and then the others. The first is NULL in blank rows alone.
_COLUMNS = {
    "documents": (
        ("id", "text", "metadata", "location"),
        ("source", "whole_row", "checksum", "place", "id_hash", "former_source"),
    ),
    "sources": (("path", "fingerprint"), ("complete", "path_hash")),
    "terms": (("term",), ()),
    "arrays": (("name", "data"), ("segment", "part", "checksum")),
    "vectors": (("vector",), ("checksum",)),
    "passage_vectors": (("vector", "digest"), ("row", "start", "bucket", "checksum")),
}


def blank_rows(connection: Connection, table: str, rowids: Sequence[Cell]) -> None:
    """Overwrite some rows with NULLs."""
    if not rowids:
        return
    varying, fixed = _COLUMNS[table]
    size = " + ".join(f"coalesce(length(CAST({name} AS BLOB)), 0)" for name in varying)
    room = f"SELECT total(min({size} + {_ROW_OVERHEAD_BYTES}, {MOST_ROW_BYTES})) FROM {table} WHERE rowid IN"
    _add_blank_bytes(connection, table, int(sum(total for (total,) in where_in(connection, room, rowids))))
    nulls = ", ".join(f"{name} = NULL" for name in varying + fixed)
    list(where_in(connection, f"UPDATE {table} SET {nulls} WHERE rowid IN", rowids))


def _add_blank_bytes(connection: Connection, table: str, count: int) -> None:
    upsert = "INSERT INTO blanks VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET bytes = bytes + excluded.bytes"
    connection.execute(upsert, (table, count))


def request_sweep(connection: Connection, table: str) -> None:
    """Have a table swept before this change commits, as it must be once one of its rows has grown."""
    _add_blank_bytes(connection, table, 1 << 40)


def sweep_tables(connection: Connection, always: bool = False) -> None:
    """Sweep tables, the blankest first, until blank rows take at most their share of the file, or `always` none."""
    blanks = connection.execute("SELECT name, CAST(bytes AS INTEGER) FROM blanks ORDER BY bytes").fetchall()
    allowed = 0 if always or not blanks else content_bytes(connection) // _BLANK_SHARE
    while sum(count or 0 for _, count in blanks) > allowed:
        table, _ = blanks.pop()
        if table in _COLUMNS:
            sweep_table(connection, table)


def sweep_table(connection: Connection, table: str) -> None:
    """Free every page of a table, which wipes it, and append the rows that are not blank again."""
    marker = _COLUMNS[table][0][0]
    connection.execute(f"DELETE FROM {table} WHERE {marker} IS NULL")  # makes room for the copy
    connection.execute(f"CREATE TABLE textsim_sweep AS SELECT * FROM {table} ORDER BY rowid")
    clear_table(connection, table)
    connection.execute(f"INSERT INTO {table} SELECT * FROM textsim_sweep")
    connection.execute("DROP TABLE textsim_sweep")


def clear_table(connection: Connection, table: str) -> None:
    """Delete every row, which wipes every page."""
    connection.execute(f"DELETE FROM {table}")
    connection.execute("DELETE FROM blanks WHERE name = ?", [table])


def wipe_free_pages(connection: Connection) -> None:
    """Fill the free pages with zeros. Rolling back to a savepoint leaves in them what had been written since."""
    free, size = (connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("freelist_count", "page_size"))
    if free:
        connection.execute("CREATE TABLE textsim_wipe (zeros BLOB)")
        while free := connection.execute("PRAGMA freelist_count").fetchone()[0]:
            connection.execute("INSERT INTO textsim_wipe VALUES (zeroblob(?))", [min(free, 1000) * (size - 4) - 64])
        connection.execute("DROP TABLE textsim_wipe")
