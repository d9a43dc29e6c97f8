"""Bring the tables of an older file into the current format, inside a write transaction.

Only what cannot be derived is carried over. The caller then rebuilds the terms and segments from the text. Every table
of format 1 is dropped, which wipes its pages, and with them what that format had left of deleted documents.
"""

import json
from sqlite3 import Connection

from textsim.store.blanking import sweep_table, wipe_free_pages
from textsim.store.documents import retire_numbers
from textsim.store.schema import FORMAT, State, create_tables, keyed_hashes, write_state
from textsim.store.sources import forget_unused_files
from textsim.store.sql import as_text
from textsim.store.vectors import create_model, fitted_with, read_model_arrays

_CARRIED = ("documents", "sources", "retired_numbers")


def migrate_tables(connection: Connection, state: State) -> list[str]:
    """Returns every term that format 1 listed, which includes those of deleted documents."""
    if state.format == 2:  # only its segments differ
        connection.execute(f"PRAGMA user_version = {FORMAT}")
        state.format, state.segments = FORMAT, []
        write_state(connection, state)
        return []
    terms = [str(as_text(term)) for (term,) in connection.execute("SELECT term FROM terms")]
    wipe_free_pages(connection)
    connection.execute("DROP TRIGGER IF EXISTS forget_vector")
    for table in ("state", "terms", "arrays"):
        connection.execute(f"DROP TABLE {table}")
    for table in _CARRIED:
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    create_tables(connection)
    state.format, state.segments = FORMAT, []
    write_state(connection, state)
    connection.create_function("keyed_hash", 1, lambda text: keyed_hashes(state.salt, [str(as_text(text))])[0])
    connection.execute("INSERT INTO sources SELECT *, keyed_hash(path) FROM old_sources ORDER BY source")
    # Format 1 did not note which file a document had come from before `add` replaced it.
    connection.execute(
        "INSERT INTO documents SELECT *, keyed_hash(id), NULL FROM old_documents WHERE id IS NOT NULL ORDER BY row"
    )
    if not connection.execute("SELECT 1 FROM documents WHERE source IS NULL AND place IS NOT NULL").fetchall():
        forget_unused_files(connection, [number for (number,) in connection.execute("SELECT source FROM sources")])
    retire_numbers(connection, state, [str(id) for (id,) in connection.execute("SELECT id FROM old_retired_numbers")])
    for table in _CARRIED:
        connection.execute(f"DROP TABLE old_{table}")
    if state.vectors:
        arrays = read_model_arrays(connection)
        connection.execute("DROP TABLE model")
        settings = json.loads(arrays.pop("settings").tobytes())
        create_model(connection, settings, arrays)
        state.vectors.update({"fitted_with": fitted_with(settings, arrays), "erased_words": 0})
        sweep_table(connection, "vectors")
    return terms
