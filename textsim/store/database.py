"""Connections and transactions, for a file or for memory, from any thread and across a fork."""

import contextlib
import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection

from textsim.errors import StorageError

_PAGE_BYTES = 16384
_WRITER_CACHE_KIB = 131072

_ADVICE = {
    "SQLITE_BUSY": "is being written by another program. Try again when that has finished, or raise the timeout",
    "SQLITE_NOTADB": "is not a textsim index. Check the path",
    "SQLITE_CORRUPT": "is damaged. Restore a copy, or index the files again",
    "SQLITE_FULL": "could not grow, because the disk is full. Nothing was changed; free some space",
    "SQLITE_READONLY": "cannot be written here. Copy it to a folder that you can write to",
    "SQLITE_CANTOPEN": "cannot be opened. Check the path and its permissions",
}


class _Connections:
    """What must be closed, kept apart from `Database` so that dropping that object can close it."""

    def __init__(self) -> None:
        self.idle: list[Connection] = []
        self.writer: Connection | None = None

    def close(self) -> None:
        connections, self.idle = self.idle, []
        if self.writer is not None and not self.writer.in_transaction:
            connections.append(self.writer)
            self.writer = None
        for connection in connections:
            if connection is connections[-1]:
                # A WAL file does not open in a read-only folder. This succeeds only for the last one to leave.
                with contextlib.suppress(sqlite3.Error):
                    connection.execute("PRAGMA busy_timeout = 0")
                    connection.execute("PRAGMA journal_mode = DELETE")
            connection.close()


class Database:
    """A file has one writer and a reader for each thread at work. Memory has one connection, used in turn."""

    def __init__(self, path: Path | None, timeout: float, image: bytes | None = None) -> None:
        self.path, self.timeout = path, timeout
        self.name = "The index in memory" if path is None else str(path)
        self._location = None if path is None else path.absolute()
        self._write_lock = threading.RLock()
        self._connections = _Connections()
        if path is None:
            self._connections.writer = self._connect("")
            if image:
                self._connections.writer.deserialize(image)
        weakref.finalize(self, self._connections.close)
        _OPEN.add(self)

    def close(self) -> None:
        """Release a file; it is opened again if it is used again. Memory is kept until this object is dropped."""
        if self._location is not None:
            with self._write_lock:
                self._connections.close()

    def image(self) -> bytes | None:
        """The content of a database in memory."""
        if self.path is not None:
            return None
        with self.reading() as connection:
            return (
                connection.serialize() if connection and connection.execute("PRAGMA page_count").fetchone()[0] else None
            )

    @contextlib.contextmanager
    def reading(self) -> Iterator[Connection | None]:
        """One consistent state, or None if the file does not exist."""
        try:
            if self._location is None:
                with self._write_lock:
                    yield self._connections.writer
                return
            try:
                connection = self._connections.idle.pop()
            except IndexError:
                if not self._location.exists():
                    yield None
                    return
                connection = self._connect("rw")
            try:
                connection.execute("BEGIN")
                yield connection
            finally:
                connection.rollback()
                self._connections.idle.append(connection)
        except (sqlite3.Error, OSError) as error:
            raise self._explained(error) from error

    @contextlib.contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction: all of it is committed, or none."""
        with self.exclusive() as connection:
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield connection
                connection.commit()
            except BaseException:
                connection.rollback()
                raise
            self._empty_log(connection)

    def vacuum(self) -> None:
        with self.exclusive() as connection:
            connection.execute("VACUUM")
            self._empty_log(connection)

    @contextlib.contextmanager
    def exclusive(self) -> Iterator[Connection]:
        """The writer's connection, outside any transaction."""
        if not self._write_lock.acquire(timeout=self.timeout):
            raise StorageError(f"{self.name} is being written by another thread. Try again, or raise the timeout.")
        try:
            connection = self._connections.writer = self._connections.writer or self._connect_writer()
            if connection.in_transaction:
                raise StorageError(f"{self.name} cannot be changed from inside one of its own changes.")
            yield connection
        except sqlite3.Error as error:
            raise self._explained(error) from error
        finally:
            self._write_lock.release()

    def _empty_log(self, connection: Connection) -> None:
        """Old text lives on in the log and the file until a checkpoint. A reader at work may put this off."""
        with contextlib.suppress(sqlite3.Error):  # the commit stands either way
            connection.execute("PRAGMA busy_timeout = 20")
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        connection.execute(f"PRAGMA busy_timeout = {int(self.timeout * 1000)}")

    def _connect(self, mode: str) -> Connection:
        target = ":memory:" if self._location is None else f"{self._location.as_uri()}?mode={mode}"
        connection = sqlite3.connect(target, self.timeout, isolation_level=None, check_same_thread=False, uri=True)
        connection.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
        return connection

    def _connect_writer(self) -> Connection:
        assert self._location is not None
        try:
            self._location.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._explained(error) from error
        connection = self._connect("rwc")
        for setting in ("journal_mode = WAL", "secure_delete = ON", f"cache_size = -{_WRITER_CACHE_KIB}"):
            connection.execute(f"PRAGMA {setting}")
        return connection

    def _explained(self, error: Exception) -> StorageError:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        return StorageError(f"{self.name} {_ADVICE.get(code, 'cannot be used')} ({error}).")


_OPEN: "weakref.WeakSet[Database]" = weakref.WeakSet()
_forking: list[Database] = []
_inherited: list[Connection] = []


def _before_fork() -> None:
    """SQLite's locks do not survive a fork, so wait for writes to end and close the files first."""
    _forking.extend(_OPEN)
    for database in _forking:
        database._write_lock.acquire()
        database.close()


def _after_fork_in_parent() -> None:
    while _forking:
        _forking.pop()._write_lock.release()


def _after_fork_in_child() -> None:
    while _forking:
        database = _forking.pop()
        database._write_lock = threading.RLock()
        if database.path is not None and database._connections.writer is not None:
            _inherited.append(database._connections.writer)  # the parent's open transaction: never touch it
            database._connections.writer = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child)
