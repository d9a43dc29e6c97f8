"""The postings that an open index keeps in memory, and how they outlive commits.

For BM25, the segments that were there at the first load are one *base* run, which later commits go on using: documents
that have gone since are masked, and its bounds get slack for the change in the mean length. Only the segments that have
come since are decoded for each commit, as a second run. The other measures depend on every idf, so each commit weighs
their postings anew.
"""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.metrics.formulas import DICE, JACCARD, OVERLAP
from textsim.runtime.compiler import Array
from textsim.runtime.forks import ForkSafeLock
from textsim.search.impacts import Collection, ImpactIndex, Statistics, build_impacts
from textsim.search.ranker import Run
from textsim.search.scoring import BM25
from textsim.search.weights import keys_of
from textsim.store.schema import SegmentEntry
from textsim.store.snapshot import Snapshot
from textsim.store.terms import count_terms, find_terms, name_terms
from textsim.vectors.counts import CHANNEL_SHIFT, CHANNELS_PER_FIELD, MORPHS, NUMBER_MASK, Postings

_LAZY_QUERIES, _LAZY_TERMS = 8, 300
_QUICKLY_LOADED_BYTES = 8_000_000
_TERMS_A_LOOKUP = 10  # so many load in the time that one is looked up by itself
# The base is loaded anew once it would slow every query: by many documents gone, by loose bounds, or by much beside it.
_FEW, _GONE_SHARE, _NEWER_SHARE, _MOST_DRIFT = 64, 256, 8, 1.02
_NO_IDS = np.zeros(0, np.uint8), np.zeros(0, np.int64)


class Bm25(NamedTuple):
    k1: float
    b: float
    channel_weights: Array
    with_bigrams: bool


class _Base(NamedTuple):
    impacts: ImpactIndex
    vocabulary: dict[str, int]
    spans: dict[str, slice]  # by stamp: its segments' documents
    live: Array  # as it was at the load
    upkeep: int = 0  # the documents that later commits have decoded or masked beside it, in all


class PostingsCache:
    """For one commit. Methods take a connection whose open transaction sees it."""

    def __init__(self, snapshot: Snapshot, bm25: Bm25, earlier: "PostingsCache | None") -> None:
        self._snapshot, self._bm25 = snapshot, bm25
        self._base: _Base | None = earlier._base if earlier else None
        self._queries: int = earlier._queries if earlier else 0
        self._segment_terms: dict[str, dict[str, int]] = snapshot.still_here(earlier._segment_terms) if earlier else {}
        self._statistics: Statistics | None = None
        self._runs: list[Run] | None = None
        self._whole: dict[int, ImpactIndex] = {}  # by measure, other than BM25
        self._morphs: Postings | None = None
        self._vocabulary: dict[str, int] | None = None
        self._terms_looked_up = 0
        self._loading = ForkSafeLock()  # threads that arrive together wait for one copy

    def runs(
        self, connection: Connection, measure: int, terms: Sequence[str], pairs: Array, variants: Array
    ) -> list[Run]:
        """Postings to rank a query by. An index's first few queries read only their own, since no more may follow."""
        if measure != BM25:
            return [Run(self.whole(connection, measure), self._term_numbers(connection, terms))]
        if self._runs is not None:
            return self._runs
        runs = self._inherited(connection)
        self._queries += 1
        if runs is None and self._queries <= _LAZY_QUERIES and len(terms) + len(pairs) <= _LAZY_TERMS:
            return [self._read_only(connection, terms, pairs.tolist(), variants.tolist())]
        with self._loading:
            return self._runs or self._load_base(connection)

    def runs_with(
        self, connection: Connection, terms: Sequence[str], pairs: Sequence[int], variants: Sequence[int]
    ) -> list[Run]:
        """Postings with at least some keys, to match by. Only a small index is loaded whole for this."""
        if pairs and not self._bm25.with_bigrams:
            return [self._read_only(connection, terms, pairs)]
        if self._runs is None and sum(each.size for each in self._snapshot.segments) <= _QUICKLY_LOADED_BYTES:
            return self.runs(connection, BM25, terms, np.array(pairs), np.array(variants))
        return self._runs or self._inherited(connection) or [self._read_only(connection, terms, pairs, variants)]

    def whole(self, connection: Connection, measure: int) -> ImpactIndex:
        """All postings as one run, numbered like the commit."""
        measure = JACCARD if measure in (DICE, OVERLAP) else measure
        if measure in self._whole:
            return self._whole[measure]
        with self._loading:
            if measure == BM25:
                runs = self._inherited(connection)
                is_whole = runs is not None and runs[0].spans is None and not len(runs[0].impacts.gone)
                return (runs if runs and is_whole else self._load_base(connection))[0].impacts
            if measure not in self._whole:
                self._whole[measure] = self._build(connection, self._snapshot, self.morphs(connection), measure)
            return self._whole[measure]

    def morphs(self, connection: Connection) -> Postings:
        """The postings of the main text's morphs."""
        if self._morphs is None:
            self._morphs = self._snapshot.postings(connection, channels=1)
        return self._morphs

    def vocabulary(self, connection: Connection) -> dict[str, int]:
        """Every term's number."""
        if self._vocabulary is None:
            self._vocabulary = find_terms(connection)
        return self._vocabulary

    def _term_numbers(self, connection: Connection, terms: Sequence[str]) -> dict[str, int]:
        """At least those of these terms. All are loaded once looking them up has taken as long as that."""
        self._terms_looked_up += len(terms) + _TERMS_A_LOOKUP
        if self._vocabulary is None and self._terms_looked_up * _TERMS_A_LOOKUP < count_terms(connection):
            return find_terms(connection, terms)
        return self.vocabulary(connection)

    def statistics(self, connection: Connection) -> Statistics:
        if self._statistics is None:
            k1, b, weights, _ = self._bm25
            tokens = self._snapshot.count_tokens(connection)
            self._statistics = Statistics.of(self._snapshot.live_count, tokens, weights, k1, b)
        return self._statistics

    def _build(self, connection: Connection, part: Snapshot, postings: Postings, measure: int) -> ImpactIndex:
        directory = part.directory(connection)
        collection = Collection(part.lengths(connection), directory.id_bytes, directory.id_bounds)
        return build_impacts(postings, collection, measure, self.statistics(connection))

    def _read_only(
        self, connection: Connection, terms: Sequence[str], pairs: Sequence[int], variants: Sequence[int] = ()
    ) -> Run:
        """The postings of just these morphs, bigrams and variants, and no ids."""
        snapshot, numbers = self._snapshot, self._term_numbers(connection, terms)
        fields = range(snapshot.state.channels // CHANNELS_PER_FIELD)
        keys = keys_of((numbers.get(term, -1) for term in terms), pairs, fields, variants)
        postings = snapshot.postings(connection, keys)
        collection = Collection(snapshot.lengths(connection), *_NO_IDS)
        return Run(build_impacts(postings, collection, BM25, self.statistics(connection)), numbers)

    def _inherited(self, connection: Connection) -> list[Run] | None:
        """The runs of this commit, if it has a base or that of an earlier commit still serves."""
        with self._loading:
            if self._runs is None and self._base is not None:
                self._runs = self._runs_over(connection, self._base)
                if self._runs is None:  # more large commits may follow, so see again whether queries do
                    self._base, self._queries = None, 0
            return self._runs

    def _decode(self, connection: Connection, part: Snapshot) -> Postings:
        is_one_channel = not self._bm25.with_bigrams and part.state.channels == CHANNELS_PER_FIELD
        if is_one_channel and part is self._snapshot:
            return self.morphs(connection)
        return part.postings(connection, channels=1 if is_one_channel else None)

    def _load_base(self, connection: Connection) -> list[Run]:
        snapshot = self._snapshot
        self._base = self._runs = None  # so that two copies are not held at once
        impacts = self._build(connection, snapshot, self._decode(connection, snapshot), BM25)
        self._base = _Base(impacts, self.vocabulary(connection), snapshot.spans, snapshot.live)
        runs = self._runs = [Run(impacts, self._base.vocabulary)]
        return runs

    def _runs_over(self, connection: Connection, base: _Base) -> list[Run] | None:
        """None once the base is not worth keeping."""
        snapshot, slots = self._snapshot, base.impacts.slots
        live, newer = np.zeros(slots, bool), [each for each in snapshot.segments if each.stamp not in base.spans]
        for stamp in base.spans.keys() & snapshot.spans:
            live[base.spans[stamp]] = snapshot.live[snapshot.spans[stamp]]
        if len(newer) == len(snapshot.segments) or (live > base.live).any():
            return None
        gone, added = np.flatnonzero(base.live > live), sum(each.documents for each in newer)
        upkeep = base.upkeep + added + len(gone)
        if len(gone) > _FEW + slots // _GONE_SHARE or added > _FEW + slots // _NEWER_SHARE or upkeep > _FEW + slots:
            return None
        impacts = base.impacts.at_commit(self.statistics(connection), gone)
        if impacts.drift > _MOST_DRIFT:
            return None
        self._base = base._replace(upkeep=upkeep)
        runs = [Run(impacts, base.vocabulary, self._spans(base.spans))]
        if newer:
            vocabulary: dict[str, int] = {}
            for segment in newer:
                snapshot.documents(connection, segment)  # kept for the next commit, which the part's would not be
                vocabulary |= self._terms_of(connection, segment)
            part = snapshot.part(connection, newer)
            impacts = self._build(connection, part, self._decode(connection, part), BM25)
            runs.append(Run(impacts, vocabulary, self._spans(part.spans)))
        return runs

    def _spans(self, own: dict[str, slice]) -> Array | None:
        spans = self._snapshot.spans
        if own == spans:
            return None
        rows = [
            (each.start, spans[stamp].start, each.stop - each.start) for stamp, each in own.items() if stamp in spans
        ]
        return np.array(rows, np.int64)

    def _terms_of(self, connection: Connection, segment: SegmentEntry) -> dict[str, int]:
        """The morphs of a segment's live documents. The base's vocabulary may lack them, or have them from before."""
        if segment.stamp not in self._segment_terms:
            postings = self._snapshot.part(connection, [segment]).postings(connection)
            keys = postings.keys[np.diff(postings.bounds) > 0]
            numbers = np.unique(keys[(keys >> CHANNEL_SHIFT) % CHANNELS_PER_FIELD == MORPHS] & NUMBER_MASK)
            self._segment_terms[segment.stamp] = name_terms(connection, numbers.tolist())
        return self._segment_terms[segment.stamp]
