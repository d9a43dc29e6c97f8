"""Exact ranking by dense vectors, alone or fused with BM25.

A fused score is `weight x cosine + (1 - weight) x BM25 / the best BM25`, where a negative cosine counts as 0. Where
passages have the vectors, a document's cosine is that of its best one.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textsim.runtime.compiler import Array
from textsim.search.dense import VectorSet, highest_bounds
from textsim.search.docsets import bit_mask
from textsim.search.explain import Explanation
from textsim.search.ranker import LexicalRanker, best_of
from textsim.search.results import Evidence, Hit, TermScore
from textsim.search.topk import Ranking
from textsim.vectors.counts import BIGRAMS

_QUERIES_A_PASS = 32


class _FusedEvidence(NamedTuple):
    """What the vectors, and what the words, gave to one document's score."""

    words: Explanation
    dense: float
    lexical: float
    offsets: Array  # of the document's passages that have a vector
    dense_shares: Array  # what each of those vectors would give

    def highlights(self, text: str) -> list[tuple[int, int]]:
        return self.words.highlights(text)

    def field_highlights(self, hit: Hit) -> dict[str, list[tuple[int, int]]]:
        return self.words.field_highlights(hit)

    def best_passage(self, text: str) -> tuple[Sequence[int], Evidence]:
        split, lexical = self.words.passage_scores(text)
        if lexical is None:
            return split.best_span(), self
        dense = dict(zip(self.offsets.tolist(), self.dense_shares.tolist(), strict=True))
        scores = np.array([dense.get(start, 0.0) for start in split.spans[:, 0].tolist()])
        scores += lexical / (lexical.max() or 1) * (self.lexical if scores.any() else 1)
        return split.best_span(scores), self

    def explain(self, hit: Hit) -> list[TermScore]:
        shares = self.words.shares(hit, hit.score * self.lexical / (self.dense + self.lexical)) if self.lexical else []
        if self.dense:
            shares.append(TermScore("", hit.score - sum(share.score for share in shares), "dense", "text"))
        return sorted(shares, key=lambda share: -share.score)


class HybridRanker:
    """One of the queries of a lexical ranker, with its vector.

    The best BM25 is that among the `allowed` documents, or `least_share` of the query's weight if that is more.
    """

    def __init__(
        self,
        words: LexicalRanker,
        number: int,
        vectors: VectorSet,
        query: Array,
        weight: float,
        allowed: Array,
        least_share: float,
    ) -> None:
        self._words, self._number, self.vectors, self.query, self._weight = words, number, vectors, query, weight
        best = words.rank(int(weight < 1), allowed, number, number + 1).scores
        own = slice(*words.queries.bounds[number : number + 2].tolist())
        least = least_share * words.queries.weights[own].dot(words.queries.channels[own] <= BIGRAMS)
        self._bm25_factor = (1 - weight) / float(max(best[0], least)) if len(best) else 0.0

    @cached_property
    def _uppers(self) -> Array:
        uppers: Array = self.vectors.uppers(self.query[None])[0]
        return uppers

    def scored(self, by_words: Callable[[], Array]) -> Array:
        """The bit mask of all that score above zero. `by_words` gives that of BM25."""
        bits = bit_mask(self.vectors.are_positive(self.query, self._uppers) & (self._weight > 0))
        return bits | by_words() if self._bm25_factor else bits

    def _shares(self, documents: Array) -> tuple[Array, Array]:
        """What the vectors, and what the words, give to the scores of some rising documents."""
        dense = self._weight * self.vectors.cosines(self.query, documents)
        if not self._bm25_factor:
            return dense, np.zeros(len(documents))
        return dense, self._bm25_factor * self._words.scores(self._number, documents)

    def rank(self, k: int, allowed: Array, uppers: Array | None = None) -> Ranking:
        """Look ever deeper into both rankings, until no document unseen in both can reach the k-th score."""
        uppers = self._uppers if uppers is None else uppers
        depth = 4 * min(k, len(uppers)) + 16
        while True:
            documents, cut = highest_bounds(uppers, allowed, depth)
            unseen = self._weight * cut
            if self._bm25_factor:
                lexical = self._words.rank(depth, allowed, self._number, self._number + 1)
                documents = np.array(sorted({*documents.tolist(), *lexical.documents.tolist()}), np.int32)
                unseen += lexical.scores[-1] * self._bm25_factor if len(lexical.scores) == depth else 0
            scores = np.add(*self._shares(documents))
            scored = Ranking(documents[scores > 0], scores[scores > 0], np.array([np.count_nonzero(scores > 0)]))
            best = best_of([scored], min(k, len(documents)), self._words.ids_of)
            if k == 0 or unseen == 0 or (len(best.scores) == k and best.scores[-1] > unseen):
                return best
            depth *= 4

    def evidence(self, words: Explanation, documents: list[int]) -> list[Evidence]:
        rising = sorted(documents)
        dense, lexical = (shares.tolist() for shares in self._shares(np.array(rising, np.int32)))
        by_document = {}
        for document, *shares in zip(rising, dense, lexical, strict=True):
            offsets, cosines = self.vectors.passage_cosines(self.query, document)
            by_document[document] = _FusedEvidence(words, shares[0], shares[1], offsets, self._weight * cosines)
        return [by_document[document] for document in documents]


def rank_fused(rankers: Sequence[HybridRanker], k: int, allowed: Array) -> Ranking:
    """Queries over the same vectors. One pass over them serves many queries."""
    rankings = []
    for start in range(0, len(rankers), _QUERIES_A_PASS):
        some = rankers[start : start + _QUERIES_A_PASS]
        uppers = some[0].vectors.uppers(np.stack([ranker.query for ranker in some]))
        rankings += [ranker.rank(k, allowed, row) for ranker, row in zip(some, uppers, strict=True)]
    return Ranking(*map(np.concatenate, zip(*rankings, strict=True)))
