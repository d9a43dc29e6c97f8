"""Exact ranking by dense vectors, alone or fused with BM25.

A fused score is `weight x cosine + (1 - weight) x BM25 / the best BM25`, where a negative cosine counts as 0.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from textsim.runtime.compiler import Array
from textsim.search.evidence import QueryEvidence
from textsim.search.masks import bit_mask, flags_of
from textsim.search.results import TermScore
from textsim.search.topk import Ranking

_FLOAT32_SLACK = 1e-4
_QUERIES_A_PRODUCT = 64


def _rough_cosines(parts: Sequence[Array], queries: Array) -> Array:
    return np.concatenate(
        [np.zeros((*queries.shape[:-1], 0), np.float32), *(queries @ part.T for part in parts)], axis=-1
    )


class Fusion:
    """One query. `vectors` are unit rows, in parts; `ids_of` spells document numbers, for ties."""

    def __init__(
        self,
        words: QueryEvidence,
        vectors: Sequence[Array],
        query: Array,
        weight: float,
        allowed: Array,
        ids_of: Callable[[Array], list[str]],
    ) -> None:
        self._words, self.parts, self.query, self._weight, self._ids_of = words, vectors, query, weight, ids_of
        self._starts = np.cumsum([0, *map(len, vectors)])
        self._allowed = allowed

    @cached_property
    def _bm25_factor(self) -> float:
        best = self._bm25(1, self._allowed).scores
        return (1 - self._weight) / float(best[0]) if len(best) else 0.0

    def _bm25(self, depth: int, allowed: Array) -> Ranking:
        return self._words.rank(depth * (self._weight < 1), allowed)

    def _dense_shares(self, documents: Array) -> Array:
        """In float64 and row by row, since a matrix product's last bits depend on where a row stands."""
        owners, cosines = np.searchsorted(self._starts, documents, side="right") - 1, np.zeros(len(documents))
        for owner in np.unique(owners):
            rows = self.parts[owner][documents[owners == owner] - self._starts[owner]]
            cosines[owners == owner] = (rows * self.query.astype(np.float64)).sum(axis=1)
        shares: Array = self._weight * cosines.clip(0, 1)
        return shares

    def rank(self, k: int, allowed: Array, cosines: Array | None = None) -> Ranking:
        """Look ever deeper into both rankings, until no document unseen in both can reach the k-th score."""
        cosines = _rough_cosines(self.parts, self.query) if cosines is None else cosines
        rough = np.where(flags_of(allowed, self._starts[-1]), cosines, -1)
        depth = 4 * k + 16
        while True:
            lexical = self._bm25(depth, allowed)
            cut = max(np.partition(rough, -depth)[-depth] if depth < len(rough) else 0, 0)
            seen = (rough >= cut - _FLOAT32_SLACK) & (rough != 0)
            seen[lexical.documents] = True
            documents = np.flatnonzero(seen)
            matched, scores = self._bm25(len(documents), bit_mask(seen)), self._dense_shares(documents)
            scores[np.searchsorted(documents, matched.documents)] += matched.scores * self._bm25_factor
            unseen = self._weight * cut + (
                lexical.scores[-1] * self._bm25_factor if len(lexical.scores) == depth else 0
            )
            if unseen == 0 or (scores > unseen).sum() >= k or depth >= len(rough):
                break
            depth *= 4
        kth = np.partition(scores, -k)[-k] if 0 < k < len(scores) else 0
        documents, scores = (array[(scores >= kth) & (scores > 0)] for array in (documents, scores))
        keys = list(zip((-scores).tolist(), self._ids_of(documents), strict=True))
        best = sorted(range(len(keys)), key=keys.__getitem__)[:k]
        return Ranking(documents[best], scores[best], np.array([len(best)]))

    def highlights(self, text: str) -> list[tuple[int, int]]:
        return self._words.highlights(text)

    def explain(self, document: int, score: float) -> list[TermScore]:
        only = np.zeros(self._starts[-1], bool)
        only[document] = True
        dense, lexical = (
            self._dense_shares(np.array([document]))[0],
            self._bm25(1, bit_mask(only)).scores.sum() * self._bm25_factor,
        )
        shares = self._words.explain(document, score * lexical / (dense + lexical)) if lexical else []
        shares += [TermScore("", float(score * dense / (dense + lexical)), "dense", "text")] if dense else []
        return sorted(shares, key=lambda share: -share.score)


def rank_fused(fusions: Sequence[Fusion], k: int, allowed: Array) -> Ranking:
    """Queries over the same vectors. One matrix product serves many of them."""
    rankings = []
    for start in range(0, len(fusions), _QUERIES_A_PRODUCT):
        some = fusions[start : start + _QUERIES_A_PRODUCT]
        cosines = _rough_cosines(some[0].parts, np.stack([fusion.query for fusion in some]))
        rankings += [fusion.rank(k, allowed, row) for fusion, row in zip(some, cosines, strict=True)]
    return Ranking(*map(np.concatenate, zip(*rankings, strict=True)))
