"""The changes that one transaction makes."""

import contextlib
import copy
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from sqlite3 import Connection

import numpy as np
from numpy.typing import ArrayLike

from textsim.analysis.analyzer import Analyzer
from textsim.engine.write.batches import field_texts, notice_titles, whole_batches
from textsim.engine.write.erasure import Eraser
from textsim.engine.write.segments import PendingSegment, analyze_segment, keyed_channels, merge_segments
from textsim.errors import InputError
from textsim.runtime.threads import stream_threads
from textsim.store import documents as stored
from textsim.store.blanking import clear_table, request_sweep, sweep_tables, wipe_free_pages
from textsim.store.columns import write_columns
from textsim.store.documents import retire_numbers, take_numbers
from textsim.store.migration import migrate_tables
from textsim.store.schema import CHANNEL_KINDS, State, write_state
from textsim.store.segments import segment_documents, write_segment
from textsim.store.sources import disown_replacements, forget_unused_files, hide_paths
from textsim.store.sql import savepoint
from textsim.store.terms import find_terms, number_terms, reset_terms
from textsim.validation import LONGEST_TEXT, check_text

_Unanalyzed = tuple[list[list[str]], list[str | None]]  # a batch's texts by field, and its metadata


class Writer:
    """Changes the tables and `state` together. The transaction must end with `settle` and then `finish`."""

    def __init__(self, connection: Connection, state: State, analyzer: Analyzer, batch_share: float) -> None:
        self.connection, self.state, self.analyzer, self.batch_share = connection, state, analyzer, batch_share
        self._first_row = self._row_at_start = state.next_row
        self._eraser = Eraser(connection, state)
        self._was_undone = False

    def add(self, batches: Iterable[stored.DocumentBatch], note_ids: Callable[[list[str]], object] = len) -> int:
        """Add or replace documents, and return how many. This thread does the SQL while others analyse."""
        replaced_rows, count = list[int](), 0
        waiting: deque[tuple[list[str], stored.Stored]] = deque()
        unstored: list[stored.DocumentBatch] = []

        def store_waiting() -> None:
            while unstored:
                new = unstored.pop()
                self._number(new.ids)
                note_ids(new.ids)
                waiting.append((new.ids, stored.store_documents(self.connection, self.state, new, self._first_row)))

        def texts() -> Iterator[_Unanalyzed]:
            for batch in batches:
                unstored.append(batch)
                yield self._unanalyzed(batch)
                store_waiting()

        for pending in self._analyzed(texts()):
            store_waiting()
            ids, (rows, places, replaced) = waiting.popleft()
            count += len(rows)
            replaced_rows += replaced
            self._write(pending, ids, rows, places)
        self._eraser.erase(replaced_rows, self.analyzer)
        return count

    def delete(self, rows: Sequence[int]) -> None:
        """Erase the documents in some distinct rows."""
        retire_numbers(self.connection, self.state, stored.ids_of_rows(self.connection, rows))
        self._eraser.erase(rows, self.analyzer)

    def forget_files(self, numbers: Sequence[int]) -> None:
        """Erase those of some files that have none of their own documents left."""
        disown_replacements(self.connection, numbers)
        self._eraser.forgotten_paths += forget_unused_files(self.connection, numbers)

    def wrote(self, row: int) -> bool:
        """Whether this transaction wrote a row."""
        return row >= self._first_row

    def changed_rows(self) -> tuple[int, list[int]]:
        """The first row that this transaction may have written, and those that it has erased."""
        return self._row_at_start, self._eraser.erased_rows

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """A part of the transaction that bad input undoes by itself."""
        before = copy.deepcopy(vars(self.state))
        try:
            with savepoint(self.connection):
                yield
        except InputError:
            vars(self.state).update(before)
            self._was_undone = True
            raise

    def migrate(self) -> None:
        """Bring an older format's tables up to date. `rebuild` must follow."""
        self._eraser.model_words.note_terms(migrate_tables(self.connection, self.state))
        self._eraser.forgotten_paths += [*self.state.reading_options, *self.state.folders]

    def rebuild(self, analyzer: Analyzer, accept_altered: bool = False) -> None:
        """Remake the terms and every segment from the stored text."""
        self.analyzer, self.state.segments = analyzer, []
        if self.state.finds_titles:
            self.state.fields = {}  # until one is found again
        self.state.analyzer, self.state.analyzer_version = analyzer.settings(), analyzer.version()
        self.state.channel_kinds = list(CHANNEL_KINDS)
        clear_table(self.connection, "arrays")
        reset_terms(self.connection)
        rows, places = stored.rows_in_order(self.connection).T
        self._first_row = self.state.next_row = max(self.state.next_row, int(rows.max(initial=-1)) + 1)
        waiting: deque[list[str]] = deque()
        is_altered = False

        def note_altered() -> None:
            nonlocal is_altered
            is_altered = True

        def texts() -> Iterator[_Unanalyzed]:
            parts = stored.stream_texts(self.connection, rows.tolist(), note_altered if accept_altered else None)
            for batch in whole_batches(parts):
                waiting.append(batch.ids)
                if max(map(len, batch.texts)) > LONGEST_TEXT:
                    check_text(max(batch.texts, key=len), "A stored text")
                yield self._unanalyzed(batch)

        start = 0
        for pending in self._analyzed(texts()):
            part = slice(start, start := start + len(pending.order))
            self._write(pending, waiting.popleft(), rows[part], places[part])
        altered = stored.reseal_documents(self.connection) if is_altered else 0
        if altered:
            logging.getLogger("textsim").warning(
                "%d document(s) altered outside textsim are kept as they are.", altered
            )
        if altered + (stored.rehash_ids(self.connection, self.state) if accept_altered else 0):
            request_sweep(self.connection, "documents")

    def settle(self) -> None:
        """After the last change to the documents, erase the terms, model's words and paths that none has any more."""
        if self._eraser.needs_rebuild:
            self._eraser.model_words.note_terms(find_terms(self.connection))
            self.rebuild(self.analyzer)
        else:
            self._eraser.finish()
        self._eraser.model_words.erase()
        hide_paths(self.connection, self.state, self._eraser.forgotten_paths)

    def finish(self, merge: bool, sweep: bool) -> None:
        """Merge the segments that are due if `merge`, leave no blank rows if `sweep`, and write the state."""
        if merge:
            merge_segments(self.connection, self.state)
        sweep_tables(self.connection, always=sweep)
        if self._was_undone:
            wipe_free_pages(self.connection)
        write_state(self.connection, self.state)

    def _unanalyzed(self, batch: stored.DocumentBatch) -> _Unanalyzed:
        notice_titles(batch, self.state)
        return field_texts(batch, self.state), batch.metadata

    def _analyzed(self, batches: Iterable[_Unanalyzed]) -> Iterator[PendingSegment]:
        return stream_threads(lambda batch: analyze_segment(self.analyzer, *batch), batches, self.analyzer.threads())

    def _number(self, ids: list[str]) -> None:
        if bare := ids.count(""):
            numbers = iter(take_numbers(self.connection, self.state, bare, set(ids) - {""}))
            ids[:] = [id or next(numbers) for id in ids]

    def _write(self, pending: PendingSegment, ids: list[str], rows: ArrayLike, places: ArrayLike) -> None:
        channels = keyed_channels(pending.fields, lambda terms: number_terms(self.connection, terms))
        id_text = "\0".join([*map(ids.__getitem__, pending.order.tolist()), ""])
        id_bytes = np.frombuffer(bytearray(id_text, "utf-8", "surrogatepass"), np.uint8)
        ordered = np.array(rows, np.int64)[pending.order]
        listed = segment_documents(
            ordered, ordered if places is rows else np.array(places, np.int64)[pending.order], id_bytes, pending.lengths
        )
        write_segment(self.connection, self.state, listed, channels, pending.word_parts)
        write_columns(self.connection, self.state, pending.columns)
