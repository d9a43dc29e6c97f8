"""The files that documents came from, and the erasing of their paths."""

import os
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from textsim.document import Source
from textsim.errors import ClaimedIdError
from textsim.store.blanking import blank_rows, request_sweep
from textsim.store.schema import State, keyed_hashes, read_salt
from textsim.store.sql import as_text, execute, where_in


class KnownFile(NamedTuple):
    """A file that the index has documents from."""

    number: int
    digest: str | None  # of its bytes; None unless the index holds all that the file had
    options: str  # the record of those that it was read with


def number_source(connection: Connection, source: Source) -> int:
    """Note a file as not yet read to its end, and return its number."""
    [path_hash] = keyed_hashes(read_salt(connection), [source.path])
    found = connection.execute("SELECT source, fingerprint FROM sources WHERE path_hash = ?", [path_hash]).fetchone()
    if found is None:
        insert = "INSERT INTO sources (path, fingerprint, complete, path_hash) VALUES (?, ?, 0, ?)"
        return execute(connection, insert, [*source, path_hash]).lastrowid or 0
    number, before = found
    if _size(source.fingerprint) != _size(as_text(before)):
        request_sweep(connection, "sources")
    execute(connection, "UPDATE sources SET fingerprint = ?, complete = 0 WHERE source = ?", [source[1], number])
    return int(number)


def _size(fingerprint: str | None) -> int:
    return len((fingerprint or "").encode("utf-8", "surrogatepass"))


def known_files(connection: Connection) -> dict[str, KnownFile]:
    """By path."""
    known, select = {}, "SELECT path, source, fingerprint, complete FROM sources WHERE path IS NOT NULL"
    for path, number, fingerprint, complete in connection.execute(select):
        digest, _, options = str(fingerprint).partition(" ")
        known[as_text(path)] = KnownFile(number, digest if complete else None, options)
    return known


def only_source(connection: Connection) -> Source | None:
    """The one file that every document came from, if it was read to its end."""
    files = connection.execute(
        "SELECT path, fingerprint, complete FROM sources WHERE path IS NOT NULL LIMIT 2"
    ).fetchall()
    if len(files) != 1 or not files[0][2]:
        return None
    if connection.execute("SELECT 1 FROM documents WHERE source IS NULL AND id IS NOT NULL LIMIT 1").fetchone():
        return None
    return Source(as_text(files[0][0]), as_text(files[0][1]))


def mark_complete(connection: Connection, paths: Sequence[str]) -> None:
    """Note that these files were read to their ends."""
    hashes = keyed_hashes(read_salt(connection), paths)
    list(where_in(connection, "UPDATE sources SET complete = 1 WHERE path_hash IN", hashes))


def rows_of_files(connection: Connection, numbers: Sequence[int]) -> list[int]:
    """The rows of all documents from these files."""
    return [row for (row,) in where_in(connection, "SELECT row FROM documents WHERE source IN", numbers)]


def rows_by_file(connection: Connection) -> list[tuple[str, str]]:
    """Each file's path, with the rows of its documents between commas."""
    rows = "SELECT source, group_concat(row) AS rows FROM documents WHERE source IS NOT NULL GROUP BY source"
    select = f"SELECT path, rows FROM ({rows}) JOIN sources USING (source) WHERE path IS NOT NULL"
    return [(as_text(path), listed) for path, listed in connection.execute(select)]


def owners_of(connection: Connection, ids: Sequence[str]) -> Iterable[tuple[str, str]]:
    """Each of the ids that belongs to a file, with that file."""
    select = "SELECT id, path FROM documents JOIN sources USING (source) WHERE id_hash IN"
    rows = where_in(connection, select, keyed_hashes(read_salt(connection), ids))
    return [(as_text(id), as_text(path)) for id, path in rows]


def forget_unused_files(connection: Connection, numbers: Sequence[int | None]) -> list[str]:
    """Erase those of some files that have no document left, and return their paths, for `hide_paths`.

    One that `add` has replaced still counts, or the next `sync` would take its file for new and undo that.
    """
    unused = " AND ".join(
        f"NOT EXISTS (SELECT 1 FROM documents WHERE documents.{column} = sources.source)"
        for column in ("source", "former_source")
    )
    select = f"SELECT source, path FROM sources WHERE path IS NOT NULL AND {unused} AND source IN"
    found = dict(where_in(connection, select, numbers))
    blank_rows(connection, "sources", list(found))
    return [str(as_text(path)) for path in found.values()]


def folders_above(paths: Iterable[str]) -> set[str]:
    """Every folder that holds one of the paths, at any depth. Each ends in a separator."""
    folders: set[str] = set()
    for path in paths:
        parent = os.path.dirname(path)
        while os.path.join(parent, "") not in folders:
            folders.add(os.path.join(parent, ""))
            parent = os.path.dirname(parent)
    return folders


def hidden_name(state: State, path: str) -> str:
    """The key of a path in `State.hidden_options`."""
    return str(keyed_hashes(state.salt, [path])[0])


def hide_paths(connection: Connection, state: State, forgotten: Iterable[str]) -> None:
    """Erase from the state the paths of forgotten files, and of the folders that they have left without a file.

    What is still on the disk may be indexed again, so its reading options are kept under a hash of its path.
    """
    paths = set(forgotten)
    paths |= folders_above(paths)
    if state.hidden_options:  # a sync names a path again when it gives it options
        paths.update(path for path in state.reading_options if hidden_name(state, path) in state.hidden_options)
    for path in paths.intersection([*state.reading_options, *state.folders]):
        state.hidden_options.pop(hidden_name(state, path), None)
        if not _holds_a_file(connection, state, path):
            state.folders.pop(path, None)
            record = state.reading_options.pop(path, None)
            if record is not None and os.path.lexists(path):
                state.hidden_options[hidden_name(state, path)] = record


def _holds_a_file(connection: Connection, state: State, path: str) -> bool:
    """Whether the path is that of a known file, or of a folder above one."""
    if not path.endswith(os.sep):
        found = connection.execute("SELECT 1 FROM sources WHERE path_hash = ?", keyed_hashes(state.salt, [path]))
    else:
        start = path.encode("utf-8", "surrogatepass")
        select = "SELECT 1 FROM sources WHERE substr(CAST(path AS BLOB), 1, ?) = ? LIMIT 1"
        found = connection.execute(select, (len(start), start))
    return bool(found.fetchall())


def disown_replacements(connection: Connection, numbers: Sequence[int]) -> None:
    """The documents that `add` put in the place of these files' own no longer count as theirs."""
    list(where_in(connection, "UPDATE documents SET former_source = NULL WHERE former_source IN", numbers))


def claimed_error(id: str, path: str, owner: str) -> ClaimedIdError:
    return ClaimedIdError(
        f"The id {id!r} in {path} already belongs to {owner}. "
        "Use --prefix-ids (prefix_ids=True) to put each file's path before its ids. "
        "If that file is gone, use --prune on the folder that held it, or delete its documents."
    )
