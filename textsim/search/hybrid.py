"""Exact ranking by dense vectors, alone or fused with BM25.

A fused score is `weight x cosine + (1 - weight) x BM25 / the best BM25`, where a negative cosine counts as 0.
"""

from collections.abc import Sequence

import numpy as np

from textsim.runtime.compiler import Array
from textsim.search.dense import Vectors, exact_cosines, highest_bounds, upper_cosines
from textsim.search.explain import QueryEvidence
from textsim.search.rescore import exact_scores
from textsim.search.results import TermScore
from textsim.search.topk import Ranking, best_of

_QUERIES_A_PASS = 32


class Fusion:
    """One query. The best BM25 is that among the `allowed` documents."""

    def __init__(
        self, words: QueryEvidence, parts: Sequence[Vectors], query: Array, weight: float, allowed: Array
    ) -> None:
        self._words, self.parts, self.query, self._weight = words, parts, query, weight
        best = words.rank(int(weight < 1), allowed).scores
        self._bm25_factor = (1 - weight) / float(best[0]) if len(best) else 0.0

    def _shares(self, documents: Array) -> tuple[Array, Array | float]:
        """What the vectors, and what the words, give to the scores of some rising documents."""
        dense, words = self._weight * exact_cosines(self.parts, self.query, documents), self._words
        if not self._bm25_factor:
            return dense, 0.0
        return dense, self._bm25_factor * exact_scores(words.lists, words.queries, words.query, documents)

    def rank(self, k: int, allowed: Array, uppers: Array | None = None) -> Ranking:
        """Look ever deeper into both rankings, until no document unseen in both can reach the k-th score."""
        uppers = upper_cosines(self.parts, self.query[None])[0] if uppers is None else uppers
        depth = 4 * min(k, len(uppers)) + 16
        while True:
            documents, cut = highest_bounds(uppers, allowed, depth)
            unseen = self._weight * cut
            if self._bm25_factor:
                lexical = self._words.rank(depth, allowed)
                documents = np.array(sorted({*documents.tolist(), *lexical.documents.tolist()}), np.int32)
                unseen += lexical.scores[-1] * self._bm25_factor if len(lexical.scores) == depth else 0
            best = best_of(self._words.lists, documents, np.add(*self._shares(documents)), min(k, len(documents)))
            if k == 0 or unseen == 0 or (len(best.scores) == k and best.scores[-1] > unseen):
                return best
            depth *= 4

    def highlights(self, text: str) -> list[tuple[int, int]]:
        return self._words.highlights(text)

    def explain(self, document: int, score: float) -> list[TermScore]:
        dense, lexical = (float(np.sum(share)) for share in self._shares(np.array([document], np.int32)))
        shares = self._words.explain(document, score * lexical / (dense + lexical)) if lexical else []
        shares += [TermScore("", score * dense / (dense + lexical), "dense", "text")] if dense else []
        return sorted(shares, key=lambda share: -share.score)


def rank_fused(fusions: Sequence[Fusion], k: int, allowed: Array) -> Ranking:
    """Queries over the same vectors. One pass over them serves many queries."""
    rankings = []
    for start in range(0, len(fusions), _QUERIES_A_PASS):
        some = fusions[start : start + _QUERIES_A_PASS]
        uppers = upper_cosines(some[0].parts, np.stack([fusion.query for fusion in some]))
        rankings += [fusion.rank(k, allowed, row) for fusion, row in zip(some, uppers, strict=True)]
    return Ranking(*map(np.concatenate, zip(*rankings, strict=True)))
