"""The open connections to one database. Those to a file that has since been replaced or deleted are never used."""

import contextlib
import os
import sqlite3
import time
from pathlib import Path

from textsim.errors import DamagedIndexError
from textsim.store.schema import is_foreign

_PAGE_BYTES = 16384
_WRITER_CACHE_KIB = 131072

Stamp = tuple[int, int, int] | None  # a file's inode, size and time of change, or None if there is no file


class Link(sqlite3.Connection):
    stamp: Stamp = None  # of the file as this connection knows it


class Connections:
    """Kept apart from `Database` so that dropping that object can close them. Its lock guards `writer`."""

    def __init__(self, location: Path | None, timeout: float) -> None:
        self.location, self._timeout = location, timeout
        self.idle: list[Link] = []
        self.writer: Link | None = None
        self._name, self._in_use = str(location), False

    def stamp(self) -> Stamp:
        try:
            status = os.stat(self._name)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

    def is_moved(self, connection: Link) -> bool:
        """Whether the path no longer leads to the connection's file."""
        return connection.stamp is not None and (self.stamp() or [None])[0] != connection.stamp[0]

    def connect(self, mode: str) -> Link:
        """`mode` is that of a file; without a file, it is SQLite's name for the kind of database."""
        target = mode if self.location is None else f"{self.location.as_uri()}?mode={mode}"
        connection = sqlite3.connect(
            target, timeout=self._timeout, isolation_level=None, check_same_thread=False, uri=True, factory=Link
        )
        connection.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
        self._in_use = True
        return connection

    def new_reader(self, stamp: Stamp) -> Link:
        connection = self.connect("rw")
        connection.stamp = stamp
        try:
            connection.execute("BEGIN")
            # SQLite reads a page that is cut short as zeros. Only a log can hold what the file lacks.
            # It also takes a file of one byte for an empty one.
            expected, size = content_bytes(connection), os.stat(self._name).st_size
            lacking = expected > size or size == 1
            if lacking and connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
                raise DamagedIndexError("its file is cut short", repairable=False)
            connection.rollback()
        except BaseException:
            connection.close()
            raise
        return connection

    def current_writer(self) -> Link:
        if self.location is not None:
            self.drop_stale_writer()
            self.writer = self.writer or self._new_writer(self.location)
        assert self.writer is not None
        return self.writer

    def drop_stale_writer(self) -> None:
        if self.writer is None or (self.writer.stamp != self.stamp() and not self.writer.in_transaction):
            self.drop_readers()
            self._drop_writer()

    def drop_readers(self) -> None:
        with contextlib.suppress(IndexError):  # other threads take from the list too
            while True:
                self.idle.pop().close()

    def close(self) -> None:
        self.drop_readers()
        self._drop_writer()
        if self._in_use and self.location is not None:
            # A WAL file does not open in a read-only folder. This succeeds only for the last one to leave.
            with contextlib.suppress(sqlite3.Error, UnicodeError), contextlib.closing(self.connect("rw")) as last:
                last.execute("PRAGMA busy_timeout = 0")
                if not is_foreign(last):
                    last.execute("PRAGMA journal_mode = MEMORY")  # as DELETE, with no journal for a flag in the header
            self._in_use = False

    def remove_unused_file(self) -> None:
        """Delete the file, unless someone has written to it or has its log open."""
        assert self.location is not None
        self.close()
        with contextlib.suppress(sqlite3.Error, OSError), contextlib.closing(self.connect("rw")) as last:
            last.execute("PRAGMA busy_timeout = 0")
            last.execute("BEGIN EXCLUSIVE")
            if is_empty(last) and last.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
                self.location.unlink()

    def _drop_writer(self) -> None:
        if self.writer is not None and not self.writer.in_transaction:
            self.writer.close()
            self.writer = None

    def _new_writer(self, location: Path) -> Link:
        location.parent.mkdir(parents=True, exist_ok=True)
        connection = self.connect("rwc")
        deadline = time.monotonic() + self._timeout
        while True:  # when two writers switch the journal at once, SQLite fails one without waiting
            try:
                if is_empty(connection):  # nothing to protect yet
                    connection.execute("PRAGMA synchronous = OFF")
                connection.execute("PRAGMA journal_mode = WAL")
                connection.execute("PRAGMA synchronous = FULL")
                break
            except sqlite3.Error as error:
                if error.sqlite_errorcode & 255 != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    connection.close()
                    raise
                time.sleep(0.01)
        for setting in ("secure_delete = ON", f"cache_size = -{_WRITER_CACHE_KIB}"):
            connection.execute(f"PRAGMA {setting}")
        connection.stamp = self.stamp()
        return connection


def is_empty(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA page_count").fetchone()[0] <= 1)


def content_bytes(connection: sqlite3.Connection) -> int:
    pages, page_bytes = (connection.execute(f"PRAGMA page_{name}").fetchone()[0] for name in ("count", "size"))
    return int(pages * page_bytes)
