"""Erase documents: their rows, ids, postings, words and metadata, and the terms that no other document has.

A segment is changed in place. The text of the documents that it loses is analysed again, which shows the few parts
that hold something of them.
"""

from collections.abc import Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.tokenizers import Words
from textsim.engine.write.batches import field_texts, whole_batches
from textsim.engine.write.model_words import ModelWords
from textsim.engine.write.segments import PendingField, analyze_fields, keyed_channels
from textsim.runtime.compiler import Array
from textsim.runtime.threads import stream_threads
from textsim.store.arrays import delete_arrays
from textsim.store.columns import erase_values
from textsim.store.documents import delete_documents, stream_texts
from textsim.store.postings import erase_postings, read_keys
from textsim.store.schema import SegmentEntry, State
from textsim.store.segments import erase_positions, locate_rows
from textsim.store.terms import erase_terms, find_terms
from textsim.store.words import erase_words
from textsim.vectors.counts import CHANNEL_SHIFT, MORPHS, NUMBER_MASK

_FEW_DOCUMENTS = 100  # so few are analysed sooner than threads start


class _Loss(NamedTuple):
    """Some documents of one segment, analysed."""

    segment: int  # its number
    positions: Array
    fields: list[PendingField]
    words: Words


class Eraser:
    """Erases documents for one transaction. `finish` must come before the commit."""

    def __init__(self, connection: Connection, state: State) -> None:
        self._connection, self._state = connection, state
        self._orphans: set[int] = set()  # terms that some segment has lost
        self.forgotten_paths: list[str] = []
        self.erased_rows: list[int] = []  # their vectors go last, since new documents may use them
        self.model_words = ModelWords(connection, state)
        # True once a text has given other terms than it was stored with, as it may with a tokenizer function that
        # has been edited. Only a rebuild then removes what is left of it.
        self.needs_rebuild = False

    def erase(self, rows: Sequence[int], analyzer: Analyzer) -> None:
        """Erase the documents in some distinct rows."""
        if not rows:
            return
        connection, state = self._connection, self._state
        self.model_words.note_documents(rows)
        partial = []
        for segment, positions, own_rows in list(locate_rows(connection, state, np.sort(rows))):
            if len(positions) == segment.live:
                self._drop(segment)
            else:
                partial.append((segment, positions, own_rows))

        def analyze(batch: tuple[int, Array, list[list[str]]]) -> _Loss:
            analyzed = analyze_fields(analyzer, batch[2])
            return _Loss(batch[0], batch[1], analyzed.fields, analyzed.words)

        threads = analyzer.threads() if len(rows) > _FEW_DOCUMENTS else 1
        for loss in stream_threads(analyze, self._batches(partial), threads):
            self._erase_loss(loss)
        self.forgotten_paths += delete_documents(connection, rows)
        self.erased_rows += rows

    def finish(self) -> None:
        """Erase the terms that no segment has any more."""
        numbers = np.array(sorted(self._orphans), np.int64)
        for segment in self._state.segments:
            if len(numbers):
                keys = np.concatenate([numbers | channel << CHANNEL_SHIFT for channel in self._morph_channels()])
                numbers = numbers[~np.isin(numbers, read_keys(self._connection, segment, keys) & NUMBER_MASK)]
        if len(numbers):
            self.model_words.note_terms(erase_terms(self._connection, numbers.tolist()))
        self._orphans.clear()

    def _morph_channels(self) -> range:
        return range(MORPHS, self._state.channels, len(self._state.channel_kinds))

    def _note_lost_keys(self, keys: Array) -> None:
        is_morph = (keys >> CHANNEL_SHIFT) % len(self._state.channel_kinds) == MORPHS
        self._orphans.update((keys[is_morph] & NUMBER_MASK).tolist())

    def _drop(self, segment: SegmentEntry) -> None:
        for channel in self._morph_channels():
            keys = range(channel << CHANNEL_SHIFT, channel + 1 << CHANNEL_SHIFT)
            self._note_lost_keys(read_keys(self._connection, segment, keys))
        delete_arrays(self._connection, [segment])
        self._state.segments.remove(segment)

    def _batches(
        self, losses: Sequence[tuple[SegmentEntry, Array, Array]]
    ) -> Iterator[tuple[int, Array, list[list[str]]]]:
        """Each is of one segment, so that a segment is rewritten about once however the rows are spread."""
        for segment, positions, rows in losses:
            order, start = np.argsort(rows), 0
            for batch in whole_batches(stream_texts(self._connection, rows[order].tolist(), None)):
                end = start + len(batch.ids)
                yield segment.number, positions[order[start:end]], field_texts(batch, self._state)
                start = end

    def _erase_loss(self, loss: _Loss) -> None:
        connection, state = self._connection, self._state
        place = [segment.number for segment in state.segments].index(loss.segment)
        before = state.segments[place]
        segment, live = erase_positions(connection, state, before, loss.positions)
        state.segments[place] = segment
        erase_values(connection, state, segment, live)
        channels = keyed_channels(loss.fields, self._known_numbers)
        keys = np.sort(np.concatenate([channel.keys for channel in channels]))
        emptied, lost_tokens = erase_postings(connection, segment, keys, live)
        self._note_lost_keys(emptied)
        if lost_tokens != sum(before.tokens) - sum(segment.tokens) or not erase_words(connection, segment, loss.words):
            self.needs_rebuild = True

    def _known_numbers(self, terms: Sequence[str]) -> Array:
        """A term that the index lacks gets a number that none has."""
        found = find_terms(self._connection, terms)
        return np.array([found.get(term, NUMBER_MASK) for term in terms], np.int64)
