"""Connections and transactions, for a file or for memory, from any thread and across a fork."""

import contextlib
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection

from textsim.errors import StorageError
from textsim.runtime.forks import watch_forks

_PAGE_BYTES = 16384
_WRITER_CACHE_KIB = 131072

_INHERITED: list[Connection] = []  # a parent process's open transactions, which must not even be closed

_ADVICE = {
    "SQLITE_BUSY": "is locked by another program. Try again when that has finished, or raise the timeout",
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
        self._log_is_due = False
        if path is None:
            self._connections.writer = self._connect("")
            self._connections.writer.execute("PRAGMA secure_delete = ON")
            if image:
                self._connections.writer.deserialize(image)
        weakref.finalize(self, self._connections.close)
        watch_forks(self)

    def close(self) -> None:
        """Release a file; it is opened again if it is used again. Memory is kept until this object is dropped."""
        if self._location is not None:
            with self._write_lock:
                self._connections.close()

    def before_fork(self) -> None:
        """SQLite's locks do not survive a fork, so wait for a write to end and close the file first."""
        self._write_lock.acquire()
        self.close()

    def after_fork(self, in_child: bool) -> None:
        if not in_child:
            self._write_lock.release()
            return
        self._write_lock = threading.RLock()
        if self.path is not None and self._connections.writer is not None:
            _INHERITED.append(self._connections.writer)
            self._connections.writer = None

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
                if self._log_is_due:
                    self._retry_emptying_log()
        except (sqlite3.Error, OSError) as error:
            raise self._explained(error) from error

    @contextlib.contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction: all of it is committed, or none."""
        with self._writer() as connection:
            is_new = _begin_writing(connection)
            try:
                yield connection
                connection.commit()
            except BaseException:
                connection.rollback()
                raise
            self._empty_log(connection)
            if is_new:  # a small synced commit takes all before it to the disk
                connection.execute("PRAGMA synchronous = FULL")
                connection.execute(f"PRAGMA user_version = {connection.execute('PRAGMA user_version').fetchone()[0]}")
                self._empty_log(connection)

    def size(self) -> int:
        with self.reading() as connection:
            query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            return connection.execute(query).fetchone()[0] if connection else 0

    def vacuum(self) -> None:
        with self._writer() as connection:
            connection.execute("VACUUM")
            self._empty_log(connection)

    @contextlib.contextmanager
    def _writer(self) -> Iterator[Connection]:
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
            connection.execute("PRAGMA busy_timeout = 0")
            self._log_is_due = bool(connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
        connection.execute(f"PRAGMA busy_timeout = {int(self.timeout * 1000)}")

    def _retry_emptying_log(self) -> None:
        if self._write_lock.acquire(blocking=False):
            try:
                if (writer := self._connections.writer) and not writer.in_transaction:
                    self._empty_log(writer)
            finally:
                self._write_lock.release()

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
        deadline = time.monotonic() + self.timeout
        while True:  # when two writers switch the journal at once, SQLite fails one without waiting
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 255 != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        for setting in ("secure_delete = ON", f"cache_size = -{_WRITER_CACHE_KIB}"):
            connection.execute(f"PRAGMA {setting}")
        return connection

    def _explained(self, error: Exception) -> StorageError:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        return StorageError(f"{self.name} {_ADVICE.get(code, 'cannot be used')} ({error}).")


def _is_empty(connection: Connection) -> bool:
    return bool(connection.execute("PRAGMA page_count").fetchone()[0] <= 1)


def _begin_writing(connection: Connection) -> bool:
    """Say whether the database is new. With nothing yet to protect, its log need not reach the disk before it does."""
    while True:
        is_new = _is_empty(connection)
        connection.execute(f"PRAGMA synchronous = {'OFF' if is_new else 'FULL'}")
        connection.execute("BEGIN IMMEDIATE")
        if not is_new or _is_empty(connection):
            return is_new
        connection.rollback()  # another writer got there first


def first_page_fault(connection: Connection) -> str | None:
    verdict = connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
    return None if verdict == "ok" else str(verdict)
