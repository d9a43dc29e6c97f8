"""Transactions, for a file or for memory, from any thread and across a fork."""

import contextlib
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection
from urllib.parse import quote

from textsim.errors import DamagedIndexError, StorageError
from textsim.runtime.forks import watch_forks
from textsim.store.schema import is_foreign

_PAGE_BYTES = 16384
_WRITER_CACHE_KIB = 131072

Stamp = tuple[int, int, int] | None  # a file's inode, size and time of change, or None if there is no file
_INHERITED: list[Connection] = []  # a parent process's open transactions, which must not even be closed

_SPILLING_CACHE_KIB = 16384
_ADVICE = {
    "SQLITE_BUSY": "is locked by another program. Try again when that has finished, or raise the timeout",
    "SQLITE_NOTADB": "is not a textsim index. Check the path",
    "SQLITE_CORRUPT": "is damaged. Restore a copy, or index the files again",
    "SQLITE_FULL": "could not grow, because the disk is full. Nothing was changed; free some space",
    "SQLITE_IOERR": "could not be read or written. Nothing was changed; check the disk and its free space",
    "SQLITE_READONLY": "cannot be written here. Copy it to a folder that you can write to",
    "SQLITE_CANTOPEN": "cannot be opened. Check the path and its permissions",
}


class Link(sqlite3.Connection):
    stamp: Stamp = None  # of the file as this connection knows it
    witness: Connection | None = None  # for a file's writer, a second connection that reads during each checkpoint

    def close(self) -> None:
        if self.witness is not None:
            self.witness.close()
        super().close()

    def checkpoint(self) -> bool:
        """Move the log into the file and empty it. False if another connection is in the way.

        Before 3.51.3, SQLite loses later commits if another writer restarts the log just as a checkpoint begins.
        An open read rules that out: one that uses the log forbids the restart, and one that does not forbids the
        checkpoint to copy. So the first pass copies, and the second, whose read needs no log, empties it.
        """
        if self.witness is None:
            return True
        for mode in ("PASSIVE", "TRUNCATE"):
            try:
                self.witness.execute("BEGIN")
                self.witness.execute("PRAGMA user_version").fetchone()
                is_blocked = self.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()[0]
            finally:
                self.witness.rollback()
        return not is_blocked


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
        # With its slashes escaped too, SQLite cannot take the start of \\server\share or \\?\C: for a host.
        target = mode if self.location is None else f"file:{quote(os.fsencode(self.location), safe='')}?mode={mode}"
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
        for setting in ("secure_delete = ON", "wal_autocheckpoint = 0", f"cache_size = -{_WRITER_CACHE_KIB}"):
            connection.execute(f"PRAGMA {setting}")
        connection.witness = self.connect("rw")
        connection.stamp = self.stamp()
        return connection


def is_empty(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA page_count").fetchone()[0] <= 1)


def content_bytes(connection: sqlite3.Connection) -> int:
    pages, page_bytes = (connection.execute(f"PRAGMA page_{name}").fetchone()[0] for name in ("count", "size"))
    return int(pages * page_bytes)


class Database:
    """A file has one writer and a reader for each thread at work. Memory has one connection, used in turn.

    One that `spills` is like memory, but SQLite keeps its pages in a nameless file, of which a kill leaves nothing.
    """

    def __init__(self, path: Path | None, timeout: float, image: bytes | None = None, spills: bool = False) -> None:
        self.path, self.timeout, self.spills = path, timeout, spills
        self.name = ("The temporary index" if spills else "The index in memory") if path is None else str(path)
        self.location = None if path is None else path.absolute()
        self._write_lock = threading.RLock()
        self._connections = Connections(self.location, timeout)
        self._log_is_due = False
        self._locked_for_fork: int | None = None  # the forking thread
        if path is None:
            self._connections.writer = self._connections.connect("" if spills else ":memory:")
            self._connections.writer.execute("PRAGMA secure_delete = ON")
            if spills:
                self._connections.writer.execute(f"PRAGMA cache_size = -{_SPILLING_CACHE_KIB}")
            if image:  # it is copied, as a deserialized database cannot grow past 1 GiB
                with contextlib.closing(sqlite3.connect(":memory:")) as thawed:
                    thawed.deserialize(image)
                    thawed.backup(self._connections.writer)
        weakref.finalize(self, self._connections.close)
        watch_forks(self)

    def close(self) -> None:
        """Release a file; it is opened again if it is used again. Memory is kept until this object is dropped."""
        if self.location is not None:
            with self._write_lock:
                self._connections.close()

    def before_fork(self) -> None:
        """SQLite's locks do not survive a fork, so close the file first.

        The wait for a write is bounded, as that write may itself be waiting for the new process.
        """
        if self._write_lock.acquire(timeout=self.timeout):
            self._locked_for_fork = threading.get_ident()
            self.close()

    def after_fork(self, in_child: bool) -> None:
        if in_child:
            self._write_lock, self._locked_for_fork = threading.RLock(), None
            if self.path is not None and self._connections.writer is not None:
                _INHERITED.append(self._connections.writer)
                self._connections.writer = None
        elif self._locked_for_fork == threading.get_ident():
            self._locked_for_fork = None
            self._write_lock.release()

    def image(self) -> bytes | None:
        """The content of a database in memory."""
        if self.path is not None:
            return None
        with self.reading() as connection:
            return connection.serialize() if connection and content_bytes(connection) else None

    def copy_from(self, source: Connection) -> None:
        """Replace the content with what another database's open transaction sees."""
        with self._writer() as connection:
            source.backup(connection)

    @contextlib.contextmanager
    def reading(self) -> Iterator[Connection | None]:
        """One consistent state, or None if the file does not exist."""
        try:
            if self.location is None:
                with self._write_lock:
                    yield self._connections.writer
            elif (connection := self._reader()) is None:
                yield None
            else:
                try:
                    connection.execute("BEGIN")
                    yield connection
                finally:
                    connection.rollback()
                    self._connections.idle.append(connection)
                    if self._log_is_due:
                        self._retry_emptying_log()
        except sqlite3.Error as error:
            raise self._explained(error) from error

    @contextlib.contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction: all of it is committed, or none. If it would have made the file, none is left."""
        is_created = self.location is not None and not os.path.lexists(self.location)
        with self._writer() as connection:
            try:
                is_new = _begin_writing(connection)
                yield connection
                if self._connections.is_moved(connection):
                    raise StorageError(f"{self.name} was moved, replaced or deleted during a write. Write again.")
                connection.commit()
            except BaseException:
                connection.rollback()
                if is_created:
                    self._connections.remove_unused_file()
                else:
                    self._empty_log(connection)
                raise
            self._empty_log(connection)
            if is_new:  # a small synced commit takes all before it to the disk
                with contextlib.suppress(sqlite3.Error):  # as does that of another writer who has got in between
                    connection.execute("PRAGMA synchronous = FULL")
                    version = connection.execute("PRAGMA user_version").fetchone()[0]
                    connection.execute(f"PRAGMA user_version = {version}")
                self._empty_log(connection)

    def is_same(self, other: "Database") -> bool:
        """Whether the two are one, or have one file under whatever names."""
        if self.location is None or other.location is None:
            return self is other
        with contextlib.suppress(OSError):  # a file that is not there yet
            return self.location.samefile(other.location)
        return False

    def is_open_for_writing(self) -> bool:
        """Whether this object has written to the database before, and nothing else has changed the file since."""
        writer = self._connections.writer
        return writer is not None and (self.location is None or writer.stamp == self._connections.stamp())

    def make_way_for_writers(self) -> None:
        """Before a long read of a file: outside WAL mode it would hold up every writer, its own thread's too."""
        if self._connections.writer is None:
            with contextlib.suppress(StorageError), self._writer():  # a read-only file has no writers
                pass

    def size(self) -> int:
        with self.reading() as connection:
            return content_bytes(connection) if connection else 0

    def vacuum(self) -> None:
        with self._writer() as connection:
            connection.execute("VACUUM")
            self._empty_log(connection)

    def _reader(self) -> Link | None:
        connections = self._connections
        try:
            stamp = connections.stamp()
            try:
                if (connection := connections.idle.pop()).stamp == stamp:
                    return connection
                connection.close()
                connections.drop_readers()
            except IndexError:
                pass
            if connections.writer and self._write_lock.acquire(blocking=False):
                try:
                    connections.drop_stale_writer()
                finally:
                    self._write_lock.release()
            return connections.new_reader(stamp) if stamp else None
        except (OSError, ValueError) as error:  # a path with a NUL, or a schema that is no longer UTF-8
            raise self._explained(error) from error

    @contextlib.contextmanager
    def _writer(self) -> Iterator[Link]:
        """The writer's connection, outside any transaction."""
        if not self._write_lock.acquire(timeout=self.timeout):
            raise StorageError(f"{self.name} is being written by another thread. Try again, or raise the timeout.")
        try:
            try:
                connection = self._connections.current_writer()
            except OSError as error:
                raise self._explained(error) from error
            if connection.in_transaction:
                raise StorageError(f"{self.name} cannot be changed from inside one of its own changes.")
            yield connection
        except sqlite3.Error as error:
            raise self._explained(error) from error
        finally:
            self._write_lock.release()

    def _empty_log(self, connection: Link) -> None:
        """Old text lives on in the log and the file until a checkpoint. A reader at work may put this off."""
        with contextlib.suppress(sqlite3.Error):  # the commit stands either way
            connection.execute("PRAGMA busy_timeout = 0")
            self._log_is_due = not connection.checkpoint()
        connection.execute(f"PRAGMA busy_timeout = {int(self.timeout * 1000)}")
        if connection.stamp and not self._connections.is_moved(connection):
            connection.stamp = self._connections.stamp()

    def _retry_emptying_log(self) -> None:
        if self._write_lock.acquire(blocking=False):
            try:
                if (writer := self._connections.writer) and not writer.in_transaction:
                    self._empty_log(writer)
            finally:
                self._write_lock.release()

    def _explained(self, error: Exception) -> StorageError:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        advice = _ADVICE.get(code, "cannot be used. Check the path or, if the file is damaged, restore a copy")
        return StorageError(f"{self.name} {advice} ({error}).")


def _begin_writing(connection: Connection) -> bool:
    """Say whether the database is new. With nothing yet to protect, its log need not reach the disk before it does."""
    while True:
        is_new = is_empty(connection)
        connection.execute(f"PRAGMA synchronous = {'OFF' if is_new else 'FULL'}")
        connection.execute("BEGIN IMMEDIATE")
        if not is_new or is_empty(connection):
            return is_new
        connection.rollback()  # another writer got there first


def first_page_fault(connection: Connection) -> str | None:
    verdict = connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
    return None if verdict == "ok" else str(verdict)
