"""One commit of an index, with whatever has been derived from it so far."""

import threading
from itertools import repeat
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.engine.read.columns import Columns
from textsim.engine.read.vectors import Encoders
from textsim.metrics.formulas import DICE, JACCARD, OVERLAP
from textsim.runtime.compiler import Array
from textsim.runtime.forks import watch_forks
from textsim.search.docsets import bit_mask
from textsim.search.impacts import Bm25, Collection, ImpactIndex, build_impacts
from textsim.search.scoring import BM25
from textsim.search.weights import AnalyzedQueries, WeightedQueries, weigh_queries
from textsim.store.schema import State
from textsim.store.snapshot import DocumentCache, Snapshot
from textsim.store.terms import find_terms
from textsim.vectors.counts import Postings
from textsim.where.conditions import Condition

if TYPE_CHECKING:
    from textsim.engine.read.word_list import Spellings
    from textsim.search.dense import Vectors

# A commit's first few queries read only their own terms. Once it is clearly in use, everything is read and kept.
_FIRST_PATIENCE, _QUERIES_A_LOAD, _MOST_PATIENCE = 8, 30, 240
_FRUGAL_TERMS = 300
_QUICKLY_LOADED_BYTES = 8_000_000
_MASKS_KEPT = 128


class Settings(NamedTuple):
    k1: float
    b: float
    bigram_weight: float
    dense_weight: float | None
    encoders: Encoders


class View:
    """Methods take a connection whose open transaction sees this commit."""

    snapshot: Snapshot
    columns: Columns
    _word_tiers: dict[Any, Any]

    def __init__(
        self, connection: Connection, state: State, analyzer: Analyzer, settings: Settings, earlier: "View | None"
    ) -> None:
        self.state, self.analyzer, self.settings = state, analyzer, settings
        self.fields = ["text", *state.fields]
        self.snapshot = snapshot = Snapshot(
            connection, state, state.segments, earlier.snapshot.by_stamp if earlier else {}
        )
        self.shelf = DocumentCache(snapshot)
        self.columns = Columns(snapshot, earlier.columns if earlier else None)
        self._word_tiers = dict(earlier._word_tiers) if earlier else {}
        self._spellings: Spellings | None = None
        self._masks: dict[tuple[Condition, ...], Array] = {}
        self._collection = Collection(snapshot.lengths, snapshot.live_count, snapshot.id_bytes, snapshot.id_bounds)
        weights = [field * kind for field in (1.0, *state.fields.values()) for kind in (1.0, settings.bigram_weight)]
        self._bm25 = Bm25(settings.k1, settings.b, weights, self._collection)
        self._with_bigrams = bool(analyzer.bigrams) and settings.bigram_weight > 0
        self._queries = 0
        self._patience: int = earlier._next_patience() if earlier else _FIRST_PATIENCE
        self._vocabulary: dict[str, int] | None = None
        self.corrections: dict[str, str | None] = {}  # for typed words that were suspected of being misspelt
        self.facets: tuple[int, dict[str, Any]] = -1, {}
        self._vectors: list[Vectors] | None = None
        self._morphs: Postings | None = None
        self._lists: dict[int, ImpactIndex] = {}
        self._preparing = threading.RLock()  # threads that arrive together wait for one copy of the lists
        watch_forks(self)

    def before_fork(self) -> None:
        """Nothing here can be left half changed."""

    def after_fork(self, in_child: bool) -> None:
        if in_child:
            self._preparing = threading.RLock()

    def allowed(self, connection: Connection, conditions: tuple[Condition, ...]) -> Array:
        """The live documents that meet the conditions, as a bit mask."""
        if (mask := self._masks.get(conditions)) is None:
            if len(self._masks) >= _MASKS_KEPT:
                self._masks.clear()
            mask = self._masks[conditions] = bit_mask(self.columns.passing(connection, conditions))
        return mask

    def is_frugal(self) -> bool:
        """Whether so few queries have come that no more may follow."""
        return self._queries <= self._patience

    def _next_patience(self) -> int:
        """A load that the next commit outdates at once is wasted, so each such load makes the next wait longer."""
        if self._queries > self._patience + _QUERIES_A_LOAD:
            return _QUERIES_A_LOAD
        return min(max(self._patience * (1 if self.is_frugal() else 2), _QUERIES_A_LOAD), _MOST_PATIENCE)

    def uses_bigrams(self, measure: int) -> bool:
        return measure == BM25 and self._with_bigrams

    def vocabulary(self, connection: Connection) -> dict[str, int]:
        """Every term's number, also of terms that only documents now gone had."""
        if self._vocabulary is None:
            self._vocabulary = find_terms(connection)
        return self._vocabulary

    def term_numbers(self, connection: Connection, terms: list[str]) -> dict[str, int]:
        """At least those of these terms."""
        return find_terms(connection, terms) if self._vocabulary is None else self._vocabulary

    def spellings(self, connection: Connection) -> "Spellings":
        if self._spellings is None:
            from textsim.engine.read.word_list import Spellings  # most one-shot queries never need it

            with self._preparing:
                self._spellings = self._spellings or Spellings(
                    connection, self.state.segments, bool(self.analyzer.fold), self._word_tiers
                )
        return self._spellings

    def vectors(self, connection: Connection) -> "list[Vectors]":
        if self._vectors is None:
            self._vectors = self.settings.encoders.vectors(connection, self.state.vectors or {}, self.snapshot)
        return self._vectors

    def morphs(self, connection: Connection) -> Postings:
        """The postings of the main text's morphs."""
        if self._morphs is None:
            self._morphs = self.snapshot.postings(connection, channels=1)
        return self._morphs

    def postings_with(self, connection: Connection, keys: Array) -> Postings:
        """Postings with at least these sorted keys. All are loaded for this alone only if that is quick."""
        is_small = (
            not self.is_frugal() and sum(segment.size for segment in self.state.segments) <= _QUICKLY_LOADED_BYTES
        )
        if self._with_bigrams == bool(self.analyzer.bigrams) and (BM25 in self._lists or is_small):
            return self.whole_lists(connection, BM25).postings
        return self.snapshot.postings(connection, keys)

    def weigh(
        self, connection: Connection, questions: AnalyzedQueries, measure: int, strict: bool = False
    ) -> tuple[ImpactIndex, WeightedQueries]:
        terms = questions.terms.vocabulary
        self._queries += 1
        frugal = self.is_frugal() and len(terms) + len(questions.pairs) <= _FRUGAL_TERMS
        numbers = self.term_numbers(connection, terms) if frugal else self.vocabulary(connection)
        term_ids = np.fromiter(map(numbers.get, terms, repeat(-1)), np.int64, len(terms))
        if frugal and measure == BM25 and BM25 not in self._lists:
            postings = self.snapshot.postings(connection, keys=questions.keys(term_ids, len(self.fields)))
            lists = build_impacts(postings, self._collection, BM25, self._bm25)
        else:
            lists = self.whole_lists(connection, measure)
        return lists, weigh_queries(lists, measure, *questions.terms[1:], *questions[1:], term_ids, strict)

    def whole_lists(self, connection: Connection, measure: int) -> ImpactIndex:
        measure = JACCARD if measure in (DICE, OVERLAP) else measure
        if measure not in self._lists:
            with self._preparing:
                if measure not in self._lists:
                    every_space = measure == BM25 and (self._with_bigrams or len(self.fields) > 1)
                    postings = self.snapshot.postings(connection) if every_space else self.morphs(connection)
                    self._lists[measure] = build_impacts(postings, self._collection, measure, self._bm25)
        return self._lists[measure]
