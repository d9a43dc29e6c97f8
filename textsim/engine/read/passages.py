"""The passages that an open index has cut and counted in memory. None of it is stored.

The first queries cut only the documents that may matter to them. Once that has cost about as much as cutting all, all
are kept, in tables of some segments each. A table outlives commits, since its scores depend on no other document.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.document import Entry, stored_metadata, weighted_text
from textsim.runtime.bits import LANES
from textsim.runtime.compiler import Array
from textsim.runtime.forks import ForkSafeLock
from textsim.search.dense import VectorSet
from textsim.search.docsets import bit_mask, flags_of
from textsim.search.passages import PassageStatistics, estimated_passages, index_passages, query_for
from textsim.search.ranker import LexicalRanker, Run
from textsim.search.splitter import Split, split_passages
from textsim.search.weights import WeightedQueries
from textsim.store.documents import fetch_entries
from textsim.store.schema import SegmentEntry
from textsim.store.snapshot import Snapshot
from textsim.vectors.counts import MORPHS

_TERMS_A_TABLE = 6_000_000  # bounds the memory that making one takes
_CHEAP_TERMS = 20_000  # so few are cut in less time than choosing among them takes
_MASKS_KEPT = 32


class PassageTable(NamedTuple):
    """The passages of some documents, in order of id and then of offset, which is how ties are broken."""

    run: Run
    split: Split
    entries: list[Entry]  # by document. They are kept, since a long one is slow to fetch


class PassageSet:
    """Some tables as one commit sees them. Their passages are numbered through them in turn."""

    def __init__(self, tables: Sequence[tuple[PassageTable | None, Array]]) -> None:
        """Each table comes with its documents' numbers in the commit, which are -1 for those that are gone."""
        self.tables = [table for table, _ in tables if table]
        by_table = [numbers[table.split.owners] for table, numbers in tables if table]
        self.documents = np.concatenate([np.zeros(0, np.int64), *by_table])  # by passage
        self._starts = list(accumulate(map(len, by_table), initial=0))
        self._runs = [
            table.run._replace(spans=np.array([[0, start, end - start]]) if len(by_table) > 1 else None)
            for table, (start, end) in zip(self.tables, pairwise(self._starts), strict=True)
        ]
        self.vectors: VectorSet | None = None  # once a query has needed them
        self._masks: dict[int, tuple[Array, Array]] = {}

    def ranker(self, words: LexicalRanker, weighed: WeightedQueries) -> LexicalRanker:
        """Ranks these passages by a query that has been weighed for passages."""
        parts = [query_for(run, words.analyzed, weighed) for run in self._runs]
        return LexicalRanker(self._runs, parts, words.analyzed, self.order_of)

    def allowed(self, candidates: Array) -> Array:
        """The passages of a set of documents. Both are bit masks. A filter's mask is the same array every time."""
        masks = self._masks
        if id(candidates) not in masks:
            flags = np.append(flags_of(candidates, len(candidates) * LANES), False)
            masks[id(candidates)] = candidates, bit_mask(flags[self.documents])  # held, so that its id is not reused
            if len(masks) > _MASKS_KEPT:
                self._masks = {}
        return masks[id(candidates)][1]

    def order_of(self, numbers: list[int]) -> list[tuple[str, int]]:
        """What equal scores are sorted by."""
        return [(table.entries[table.split.owners.item(own)][0], own) for table, own in map(self._table_of, numbers)]

    def locate(self, number: int) -> tuple[Entry, list[int]]:
        """A passage's document and its span."""
        table, own = self._table_of(number)
        return table.entries[table.split.owners.item(own)], table.split.spans[own].tolist()

    def _table_of(self, number: int) -> tuple[PassageTable, int]:
        place = bisect_right(self._starts, number) - 1
        return self.tables[place], number - self._starts[place]


class _Kept(NamedTuple):
    table: PassageTable | None  # None if the segments have no passage
    stamps: list[str]  # of its segments
    segments: Array  # by document: its segment's place in `stamps`
    positions: Array
    terms: int


class PassageCache:
    """For one commit. Methods take a connection whose open transaction sees it."""

    def __init__(self, snapshot: Snapshot, analyzer: Analyzer, earlier: "PassageCache | None") -> None:
        self._snapshot, self._analyzer = snapshot, analyzer
        self._kept: list[_Kept] = earlier._kept if earlier else []
        self._terms_cut: int = earlier._terms_cut if earlier else 0  # by queries, for themselves alone
        self._all: PassageSet | None = None
        self._statistics: PassageStatistics | None = None
        self._loading = ForkSafeLock()  # threads that arrive together wait for one copy

    def statistics(self, connection: Connection) -> PassageStatistics:
        if self._statistics is None:
            terms = self._snapshot.lengths(connection)[MORPHS][self._snapshot.live]
            self._statistics = PassageStatistics(int(estimated_passages(terms).sum()))
        return self._statistics

    def prefers_all(self, terms: int = 0) -> bool:
        """Whether to keep all passages now, rather than cut documents with so many more terms for one query."""
        return self._all is not None or 2 * (self._terms_cut + terms + _CHEAP_TERMS) >= self._terms_not_kept

    def cut_some(self, connection: Connection, numbers: Array, terms: int) -> PassageSet:
        """The passages of some documents, which have so many terms. They are not kept."""
        self._terms_cut += terms + _CHEAP_TERMS
        return PassageSet([self._cut(connection, numbers)])

    def cut_all(self, connection: Connection) -> PassageSet:
        """The passages of all documents."""
        if self._all is None:
            with self._loading:
                if self._all is None:
                    kept = self._still_useful()
                    self._kept = kept + [self._keep(connection, each) for each in _groups(self._others(kept))]
                    self._all = PassageSet([(each.table, self._numbers(each)) for each in self._kept])
                    self._terms_cut = 0
        return self._all

    @cached_property
    def _terms_not_kept(self) -> int:
        return sum(map(_size, self._others(self._still_useful())))

    def _others(self, kept: Sequence[_Kept]) -> list[SegmentEntry]:
        stamps = {stamp for each in kept for stamp in each.stamps}
        return [segment for segment in self._snapshot.segments if segment.stamp not in stamps]

    def _still_useful(self) -> list[_Kept]:
        """Not the tables that have lost half their terms, nor small ones that are due to be joined."""
        sizes = {segment.stamp: _size(segment) for segment in self._snapshot.segments}
        kept = [each for each in self._kept if 2 * sum(sizes.get(stamp, 0) for stamp in each.stamps) > each.terms]
        kept.sort(key=lambda each: -each.terms)
        # As in a binary counter, a table is made again with those after it once they are as large as it is.
        for place, each in enumerate(kept):
            if each.terms < _TERMS_A_TABLE and each.terms <= sum(later.terms for later in kept[place + 1 :]):
                return kept[:place]
        return kept

    def _keep(self, connection: Connection, segments: list[SegmentEntry]) -> _Kept:
        spans = [self._snapshot.spans[segment.stamp] for segment in segments]
        numbers = np.concatenate([np.arange(span.start, span.stop) for span in spans])
        table, numbers = self._cut(connection, numbers[self._snapshot.live[numbers]])
        starts = np.array([span.start for span in spans])
        places = starts.searchsorted(numbers, "right") - 1
        stamps = [segment.stamp for segment in segments]
        return _Kept(table, stamps, places, numbers - starts[places], sum(map(_size, segments)))

    def _numbers(self, kept: _Kept) -> Array:
        spans = self._snapshot.spans
        starts = np.array([spans[stamp].start if stamp in spans else -1 for stamp in kept.stamps])[kept.segments]
        return np.where(starts < 0, -1, starts + kept.positions)

    def _cut(self, connection: Connection, numbers: Array) -> tuple[PassageTable | None, Array]:
        """The table of some documents, and their numbers in its order."""
        state = self._snapshot.state
        entries = fetch_entries(connection, self._snapshot.rows_of(connection, numbers.tolist()))
        order = sorted(range(len(entries)), key=[entry[0] for entry in entries].__getitem__)
        entries = [entries[place] for place in order]
        texts = [entry[1] for entry in entries]
        split = split_passages(texts)
        if not len(split.owners):
            return None, numbers[order]
        metadata = [stored_metadata(entry[0], entry[2]) for entry in entries] if state.fields else []
        fields = [
            [weighted_text(*each, name, state.finds_titles) for each in zip(texts, metadata, strict=True)]
            for name in state.fields
        ]
        return PassageTable(index_passages(self._analyzer, split, texts, fields), split, entries), numbers[order]


def _size(segment: SegmentEntry) -> int:
    """In terms, with one more for each document, so that none is empty."""
    return segment.tokens[MORPHS] + segment.live


def _groups(segments: Sequence[SegmentEntry]) -> Iterator[list[SegmentEntry]]:
    """The segments for each table. Every table slows every query, so a small rest joins the last."""
    group: list[SegmentEntry] = []
    left = sum(map(_size, segments))
    for segment in segments:
        group.append(segment)
        left -= _size(segment)
        if not left or (sum(map(_size, group)) >= _TERMS_A_TABLE and 2 * left >= _TERMS_A_TABLE):
            yield group
            group = []
