"""The changes that one transaction makes."""

import contextlib
import copy
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from sqlite3 import Connection
from typing import Any

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.document import Document
from textsim.engine.drafts import Draft, draft_segment, word_counts
from textsim.engine.intake import Batch, batched
from textsim.engine.merging import merge_segments
from textsim.errors import InputError
from textsim.runtime.threads import stream_threads
from textsim.store import documents as stored
from textsim.store.arrays import delete_arrays
from textsim.store.numbers import retire_numbers, take_numbers
from textsim.store.schema import State, write_state
from textsim.store.segments import WordCounts, retire_rows, roster_of, write_segment
from textsim.store.sql import savepoint
from textsim.store.terms import delete_terms, number_terms
from textsim.vectors.keys import SPACE_SHIFT


class Writer:
    def __init__(self, connection: Connection, state: State, analyzer: Analyzer) -> None:
        self.connection, self.state, self.analyzer = connection, state, analyzer
        self._first_row = state.next_row
        self._replaced_rows: set[int] = set()

    def add(self, batches: Iterable[list[Any]], note_ids: Callable[[list[str]], object] = len) -> int:
        """Add or replace documents, and return how many. This thread does the SQL while others analyse."""
        first_segment, replaced_rows, count = self.state.next_segment, [], 0
        waiting: deque[tuple[list[str], list[int], list[Document]]] = deque()
        unstored: list[Batch] = []

        def store_waiting() -> None:
            while unstored:
                new = unstored.pop().rows
                self._number(new.ids)
                note_ids(new.ids)
                waiting.append(
                    (
                        new.ids,
                        *stored.store_documents(self.connection, self.state, new, self._replaced_rows, self._first_row),
                    )
                )

        def field_texts() -> Iterator[list[list[str]]]:
            for items in batches:
                unstored.append(Batch(items, self.state.fields))
                yield unstored[0].field_texts
                store_waiting()

        for draft in self._drafts(field_texts()):
            store_waiting()
            batch_ids, rows, replaced = waiting.popleft()
            count += len(rows)
            replaced_rows += [row for row in rows if row < self._first_row] if replaced else []
            self._write(draft, batch_ids, rows, self._lost_words(replaced))
        retire_rows(self.connection, self.state, replaced_rows, first_segment)
        return count

    def delete(self, rows: Sequence[int]) -> None:
        retire_rows(self.connection, self.state, rows, self.state.next_segment)
        pieces = (stored.fetch_rows(self.connection, rows[start : start + 1000]) for start in range(0, len(rows), 1000))
        for documents in batched(chain.from_iterable(pieces)):
            retire_numbers(self.connection, self.state, [document.id for document in documents])
            nobody = roster_of(np.zeros(0, np.int64), np.zeros(0, np.uint8), np.zeros(0, np.int32))
            write_segment(self.connection, self.state, nobody, [], self._lost_words(documents))
        stored.delete_documents(self.connection, rows)

    def wrote(self, row: int) -> bool:
        """Whether this transaction added or replaced a row."""
        return row >= self._first_row or row in self._replaced_rows

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """A part of the transaction that bad input undoes by itself."""
        before = copy.deepcopy(vars(self.state)), set(self._replaced_rows)
        try:
            with savepoint(self.connection):
                yield
        except InputError:
            vars(self.state).update(before[0])
            self._replaced_rows = before[1]
            raise

    def rebuild(self, analyzer: Analyzer, fields: dict[str, float]) -> None:
        """Remake the terms and every segment from the stored text."""
        self.analyzer, self.state.fields, self.state.segments = analyzer, fields, []
        self.state.analyzer, self.state.analyzer_version = analyzer.settings(), analyzer.version()
        delete_arrays(self.connection)
        delete_terms(self.connection)
        rows: deque[int] = deque()
        waiting: deque[list[str]] = deque()

        def documents() -> Iterator[Document]:
            for row, document in stored.scan_documents(self.connection, verify=False):
                rows.append(row)
                self.state.next_row = max(self.state.next_row, row + 1)
                yield document

        def field_texts() -> Iterator[list[list[str]]]:
            for items in batched(documents()):
                waiting.append([document.id for document in items])
                yield Batch(items, fields).field_texts

        for draft in self._drafts(field_texts()):
            ids = waiting.popleft()
            self._write(draft, ids, [rows.popleft() for _ in ids], [])
        stored.reseal_documents(self.connection)

    def finish(self) -> None:
        merge_segments(self.connection, self.state)
        write_state(self.connection, self.state)

    def _drafts(self, batches: Iterable[Sequence[Sequence[str]]]) -> Iterator[Draft]:
        return stream_threads(lambda texts: draft_segment(self.analyzer, texts), batches, self.analyzer.threads())

    def _number(self, ids: list[str]) -> None:
        if bare := ids.count(""):
            numbers = iter(take_numbers(self.connection, self.state, bare, set(ids) - {""}))
            ids[:] = [id or next(numbers) for id in ids]

    def _lost_words(self, documents: list[Document]) -> list[WordCounts]:
        field_texts = Batch(documents, self.state.fields).field_texts if documents else []
        return [word_counts(self.analyzer.analyze(texts), sign=-1) for texts in field_texts]

    def _write(self, draft: Draft, ids: list[str], rows: list[int], lost_words: list[WordCounts]) -> None:
        spaces = []
        for vocabulary, morphs, bigrams in draft.fields:
            spaces += [morphs._replace(keys=number_terms(self.connection, vocabulary)[morphs.keys]), bigrams]
        spaces = [payloads._replace(keys=payloads.keys | space << SPACE_SHIFT) for space, payloads in enumerate(spaces)]
        id_text = "\0".join([*map(ids.__getitem__, draft.order.tolist()), ""])
        id_bytes = np.frombuffer(bytearray(id_text, "utf-8", "surrogatepass"), np.uint8)
        roster = roster_of(np.array(rows, np.int64)[draft.order], id_bytes, draft.lengths)
        write_segment(self.connection, self.state, roster, spaces, draft.words + lost_words)
