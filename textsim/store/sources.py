"""The table of the files that documents came from."""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from textsim.document import Source
from textsim.errors import ClaimedIdError
from textsim.store.sql import as_text, execute, where_in


class KnownFile(NamedTuple):
    number: int
    digest: str | None  # of its bytes; None unless the index holds all that the file had
    options: str  # the record of those that it was read with


def number_source(connection: Connection, source: Source) -> int:
    upsert = (
        "INSERT INTO sources (path, fingerprint, complete) VALUES (?, ?, 0) "
        "ON CONFLICT (path) DO UPDATE SET fingerprint = excluded.fingerprint, complete = 0"
    )
    execute(connection, upsert, source)
    return int(execute(connection, "SELECT source FROM sources WHERE path = ?", [source.path]).fetchone()[0])


def known_files(connection: Connection) -> dict[str, KnownFile]:
    known = {}
    for path, number, fingerprint, complete in connection.execute(
        "SELECT path, source, fingerprint, complete FROM sources"
    ):
        digest, _, options = str(fingerprint).partition(" ")
        known[as_text(path)] = KnownFile(number, digest if complete else None, options)
    return known


def only_source(connection: Connection) -> Source | None:
    """The one file that every document came from, if it was read to its end."""
    files = connection.execute("SELECT path, fingerprint, complete FROM sources LIMIT 2").fetchall()
    if len(files) != 1 or not files[0][2]:
        return None
    if connection.execute("SELECT 1 FROM documents WHERE source IS NULL AND id IS NOT NULL LIMIT 1").fetchone():
        return None
    return Source(as_text(files[0][0]), as_text(files[0][1]))


def mark_complete(connection: Connection, paths: Sequence[str]) -> None:
    list(where_in(connection, "UPDATE sources SET complete = 1 WHERE path IN", paths))


def rows_of_files(connection: Connection, numbers: Sequence[int]) -> list[int]:
    return [row for (row,) in where_in(connection, "SELECT row FROM documents WHERE source IN", numbers)]


def owners_of(connection: Connection, ids: Sequence[str]) -> Iterable[tuple[str, str]]:
    """Each of the ids that belongs to a file, with that file."""
    rows = where_in(connection, "SELECT id, path FROM documents JOIN sources USING (source) WHERE id IN", ids)
    return [(as_text(id), as_text(path)) for id, path in rows]


def forget_unused_files(connection: Connection, numbers: Sequence[int]) -> None:
    unused = "NOT EXISTS (SELECT 1 FROM documents WHERE documents.source = sources.source)"
    list(where_in(connection, f"DELETE FROM sources WHERE {unused} AND source IN", numbers))


def claimed_error(id: str, path: str, owner: str) -> ClaimedIdError:
    return ClaimedIdError(
        f"The id {id!r} in {path} already belongs to {owner}. "
        "Use --prefix-ids (prefix_ids=True) to put each file's path before its ids. "
        "If that file is gone, use --prune on the folder that held it, or delete its documents."
    )
