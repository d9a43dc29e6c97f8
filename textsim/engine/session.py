"""Transactions on an index, each with the state and the analyzer that belong to it."""

import contextlib
import logging
import os
import sqlite3
import weakref
from collections.abc import Callable, Iterator, Mapping
from sqlite3 import Connection
from typing import Any, NamedTuple

from textsim.analysis.analyzer import Analyzer
from textsim.document import TITLE_NAMES, TITLE_WEIGHT, Document
from textsim.engine.read.reader import Commit, Reader, Settings
from textsim.engine.read.vectors import describe_vectors
from textsim.engine.write.writer import Writer
from textsim.errors import DamagedIndexError, InputError, StorageError
from textsim.store.database import Database
from textsim.store.documents import count_documents
from textsim.store.schema import CHANNEL_KINDS, FORMAT, State, create_tables, read_revision, read_state, write_state
from textsim.store.sources import known_files
from textsim.store.terms import reset_terms
from textsim.validation import check_number
from textsim.vectors.counts import MOST_FIELDS

_SMALL_BYTES = 8_000_000


def check_fields(fields: object) -> dict[str, float] | None:
    """The caller's weighted fields, in order of name."""
    if fields is None:
        return None
    if not isinstance(fields, Mapping) or not all(isinstance(name, str) and name != "text" for name in fields):
        raise InputError('fields maps names of metadata to their weights beside the text, such as {"title": 2}.')
    if len(fields) >= MOST_FIELDS:
        raise InputError(f"An index searches at most {MOST_FIELDS - 1} fields beside the text. Join some of them.")
    return {name: check_number(fields[name], f"The weight of {name!r}", 0, 1000) for name in sorted(fields)}


def _has_fields(state: State, fields: dict[str, float]) -> bool:
    """An index that finds titles has the title under each of its names, also before the first comes."""
    is_title = list(fields.values()) == [TITLE_WEIGHT] and fields.keys() <= TITLE_NAMES
    return fields == state.fields or (state.finds_titles and is_title)


def _is_current(state: State, analyzer: Analyzer) -> bool:
    """Whether this version would derive the same from the stored text."""
    is_same_layout = state.format == FORMAT and tuple(state.channel_kinds) == CHANNEL_KINDS
    return is_same_layout and state.analyzer_version == analyzer.version()


def _require_all_listed(connection: Connection, state: State) -> None:
    """Only a rebuild that the user asks for may accept documents that were added or removed outside textsim."""
    if count_documents(connection) != sum(segment.live for segment in state.segments):
        raise DamagedIndexError("its segments do not list its documents")


class _Copy(NamedTuple):
    """A private copy, brought up to date, of an index that is out of date and cannot be written."""

    revision: str  # of the original
    process: int  # a temporary file must not be used across a fork
    session: "Session"


class Session:
    """`analyzer` and `fields` are what the caller asked for. None means whatever the index was built with.

    A new index for which no fields were asked finds titles.
    """

    def __init__(
        self, database: Database, analyzer: Analyzer | None, fields: dict[str, float] | None, settings: Settings
    ) -> None:
        self.database, self.analyzer, self.fields, self.settings = database, analyzer, fields, settings
        self._commit: Commit | None = None
        self._copy: _Copy | None = None
        # Totals that nobody has read yet. Each holds its commit's postings, so it is counted when that goes.
        self.owed_counts = weakref.WeakSet[Callable[[], int]]()

    @property
    def batch_share(self) -> float:
        """A temporary index saves memory with small segments, and is gone before merging them would pay."""
        return 0.25 if self.database.spills else 1

    def state(self) -> State | None:
        """The latest commit's, or None before the first."""
        with self.database.reading() as connection:
            return read_state(connection, self.database.name) if connection else None

    @contextlib.contextmanager
    def reading(self) -> Iterator[Reader]:
        """The latest commit, which is empty before the first."""
        while True:
            with self.database.reading() as connection:
                commit = self._commit
                if connection and commit and read_revision(connection) == commit.state.revision:
                    yield Reader(connection, commit)
                    return
                state = read_state(connection, self.database.name) if connection else None
                if connection is None or state is None:
                    with contextlib.closing(sqlite3.connect(":memory:", check_same_thread=False)) as nothing:
                        analyzer = self.analyzer or Analyzer()
                        state = self._start_index(nothing, analyzer, version="")  # the version needs the lexicon
                        yield Reader(nothing, Commit(nothing, state, analyzer, self.settings, None))
                    return
                analyzer = self.analyzer_for(state)
                if _is_current(state, analyzer):
                    self._settle_counts()
                    commit = self._commit = Commit(connection, state, analyzer, self.settings, commit)
                    self._copy = None
                    yield Reader(connection, commit)
                    return
            copy = self._copy
            if copy and (copy.revision, copy.process) == (state.revision, os.getpid()):
                with copy.session.reading() as reader:
                    yield reader
                return
            self._bring_up_to_date()

    def _bring_up_to_date(self) -> None:
        """Migrate or rebuild the index or, if it cannot be written, a private copy of it."""
        try:
            with self.writing():
                return  # opening a writer does it
        except DamagedIndexError:
            raise
        except StorageError as error:
            refusal = error
        with self.database.reading() as connection:
            state = read_state(connection, self.database.name) if connection else None
            if connection is None or state is None or _is_current(state, self.analyzer_for(state)):
                return  # another process has done it meanwhile
            logging.getLogger("textsim").warning("%s Reading a temporary copy, updated for this version.", refusal)
            private = Database(None, self.database.timeout, spills=True)
            private.copy_from(connection)
        session = Session(private, self.analyzer, self.fields, self.settings)
        with session.writing():
            pass
        self._copy = _Copy(state.revision, os.getpid(), session)

    @contextlib.contextmanager
    def writing(
        self, rebuild_with: tuple[Analyzer | None, dict[str, float] | None] | None = None, sweep: bool = False
    ) -> Iterator[Writer]:
        """One atomic change. An index from another version is first brought up to date, as part of it.

        Args:
            rebuild_with: First remake the index, under a new analyzer or new fields if given.
            sweep: Leave no blank rows.
        """
        if not self.database.is_open_for_writing():
            self.state()  # refuse another program's file before switching its journal
        with self._forgetting_on_failure(), self.database.writing() as connection:
            state = read_state(connection, self.database.name)
            if state is None:
                first = self.analyzer or Analyzer()
                state = self._start_index(connection, first, first.version())
                write_state(connection, state)  # in memory, the caller's own code may read during this change
            new_analyzer, new_fields = rebuild_with or (None, None)
            analyzer = new_analyzer or self.analyzer_for(state)
            if self.fields == state.fields == {}:  # the caller wants no titles, and none has come yet
                state.finds_titles = False
            writer = Writer(connection, state, analyzer, self.batch_share)
            has_new_terms = bool(rebuild_with) or analyzer.version() != state.analyzer_version
            if not (_is_current(state, analyzer) or self.database.spills):
                logging.getLogger("textsim").warning("Rebuilding %s for this version.", self.database.name)
            if rebuild_with or not _is_current(state, analyzer):
                if not rebuild_with:
                    _require_all_listed(connection, state)
                if state.format < FORMAT:
                    writer.migrate()
                if new_fields is not None:
                    state.fields, state.finds_titles = new_fields, False
                writer.rebuild(analyzer, bool(rebuild_with))
            yield writer
            writer.settle()
            if state.vectors or self.settings.encoders.given is not None:
                from textsim.engine.write.vectors import update_vectors  # it loads SciPy

                update_vectors(writer, self.settings.encoders, has_new_terms)
            writer.finish(merge=not self.database.spills, sweep=sweep or bool(rebuild_with))
        if rebuild_with:
            self.analyzer, self.fields, self._commit = new_analyzer or self.analyzer, None, None

    @contextlib.contextmanager
    def _forgetting_on_failure(self) -> Iterator[None]:
        """In memory, the caller's own code can read during a change. What it loaded must not outlive a rollback."""
        try:
            yield
        except BaseException:
            if self.database.path is None:
                self.forget()
            raise

    def _start_index(self, connection: Connection, analyzer: Analyzer, version: str) -> State:
        create_tables(connection)
        reset_terms(connection)
        return self._first_state(analyzer, version)

    def _first_state(self, analyzer: Analyzer, version: str) -> State:
        return State(analyzer.settings(), version, self.fields or {}, finds_titles=self.fields is None)

    def require_index(self) -> None:
        """For work that makes no sense on a file that is not there."""
        if self.database.path is not None and self.state() is None:
            raise StorageError(f"There is no index at {self.database.name}. Check the path, or add documents first.")

    def compact(self) -> None:
        """Rewrite the index at its smallest."""
        self.require_index()
        with self.writing(sweep=True) as writer:
            _require_all_listed(writer.connection, writer.state)
            writer.rebuild(writer.analyzer)
        self.database.vacuum()

    def documents(self) -> Iterator[Document]:
        """The documents of one commit. The caller may search and write between them."""
        streamed = self.state() is not None and self.database.path is not None and self.database.size() > _SMALL_BYTES
        if streamed:
            self.database.make_way_for_writers()
        with self.reading() as reader:
            documents = reader.stream(reader.directory.in_order())
            if streamed and self._copy is None:  # a copy has one connection, which other threads wait for
                yield from documents
            rest = list(documents)
        yield from rest

    def analyzer_for(self, state: State) -> Analyzer:
        """Never other terms than the index was built with."""
        name = self.database.name
        if self.fields is not None and not _has_fields(state, self.fields):
            raise InputError(f"{name} has the fields {state.fields}. Leave them out, or change them with rebuild.")
        if self.analyzer is not None:
            settings = self.analyzer.settings()
            if changed := [key for key in state.analyzer | settings if settings.get(key) != state.analyzer.get(key)]:
                raise InputError(
                    f"{name} was built with other analyzer settings ({', '.join(changed)}). "
                    "Leave them out to use the stored ones, or change them with rebuild."
                )
            return self.analyzer
        if self._commit and self._commit.state.analyzer == state.analyzer:
            return self._commit.analyzer
        if isinstance(tokenizer := state.analyzer["tokenizer"], dict):
            raise InputError(
                f"{name} was built with the tokenizer function {tokenizer['function']}, which a file cannot hold. "
                "Open it from Python with Index(path, analyzer=...)."
            )
        return Analyzer(**state.analyzer)

    def describe(self) -> dict[str, Any]:
        """This needs no analyzer, so it works on any index."""
        with self.database.reading() as connection:
            state = read_state(connection, self.database.name) if connection else None
            files = terms = 0
            vectors = describe_vectors(connection, state) if connection and state else None
            if connection and state:  # in any format
                files = len(known_files(connection))
                terms = connection.execute("SELECT count(term) FROM terms").fetchone()[0]
        state = state or self._first_state(self.analyzer or Analyzer(), "")
        return {
            "path": self.database.path and str(self.database.path),
            "documents": sum(segment.live for segment in state.segments),
            "terms": terms,
            "files": files,
            "segments": sum(segment.live > 0 for segment in state.segments),
            "bytes": self.database.size(),
            "format": state.format,
            "analyzer": state.analyzer,
            "fields": state.fields,
            "finds_titles": state.finds_titles,
            "vectors": vectors,
        }

    def _settle_counts(self) -> None:
        with contextlib.suppress(KeyError):  # none is left
            while True:
                self.owed_counts.pop()()

    def forget(self) -> None:
        """Drop what has been read and derived."""
        self._settle_counts()
        self._commit = None

    def close(self) -> None:
        """Release the file, and what has been read of it."""
        self.database.close()
        self._copy = None
        self.forget()
