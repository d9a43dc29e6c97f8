"""Rank by terms, over an index whose postings may lie in two runs: a large old one, and what has come since."""

from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from textsim.metrics.formulas import COSINE
from textsim.runtime.compiler import Array
from textsim.search.docsets import copy_bits, documents_with_all, no_bits
from textsim.search.impacts import ImpactIndex
from textsim.search.rescore import exact_scores
from textsim.search.topk import Ranking, rank, rank_range
from textsim.search.weights import NOWHERE_ELSE, UNKNOWN, AnalyzedQueries, WeightedQueries, keys_of, weigh_queries
from textsim.vectors.counts import CHANNEL_SHIFT, NUMBER_MASK

IdsOf = Callable[[list[int]], Sequence[str | tuple[str, int]]]  # a passage has a place beside its id
_NOTHING = Ranking(np.zeros(0, np.int32), np.zeros(0), np.zeros(1, np.int64))


class Run(NamedTuple):
    """The postings of some segments, which number their documents by themselves."""

    impacts: ImpactIndex
    vocabulary: Mapping[str, int]  # the numbers of at least the terms that were asked for
    spans: Array | None = None  # by segment: its start here, its start in the commit, and its size. None if all agree

    def term_ids(self, terms: Sequence[str]) -> Array:
        return np.fromiter(map(self.vocabulary.get, terms, repeat(UNKNOWN)), np.int64, len(terms))

    def own_bits(self, bits: Array) -> Array:
        """A set of the commit's documents as a set of this run's."""
        if self.spans is None:
            return bits
        own = no_bits(self.impacts.slots)
        copy_bits(bits, self.spans, own)
        return own

    def commit_numbers(self, documents: Array) -> Array:
        """For live documents of this run."""
        if self.spans is None:
            return documents
        shifts = (self.spans[:, 1] - self.spans[:, 0]).astype(np.int32)
        numbers: Array = documents + shifts[self.spans[:, 0].searchsorted(documents, "right") - 1]
        return numbers

    def own_numbers(self, documents: Array) -> Array:
        """For documents of the commit; -1 for those of the other run."""
        if self.spans is None:
            return documents
        own = np.full(len(documents), -1, np.int32)
        for start, commit_start, size in self.spans.tolist():
            inside = (commit_start <= documents) & (documents < commit_start + size)
            own[inside] = documents[inside] - commit_start + start
        return own


def find_with_all(runs: Sequence[Run], terms: Sequence[str], pairs: Sequence[int], field: int, most: int) -> Array:
    """The first `most` live documents that have all of some morphs and bigrams in one field."""
    found = [np.zeros(0, np.int32)]
    for run in runs:
        term_ids = run.term_ids(terms).tolist()
        if UNKNOWN not in term_ids:
            found.append(run.commit_numbers(documents_with_all(run.impacts, keys_of(term_ids, pairs, [field]), most)))
    return found[-1] if len(found) <= 2 else np.concatenate(found)[:most]


def best_of(rankings: Sequence[Ranking], k: int, ids_of: IdsOf) -> Ranking:
    """For each query, the best k in several rankings of other documents. Equal scores go in order of id."""
    documents, scores, sizes = map(np.concatenate, zip(*rankings, strict=True))
    count = len(rankings[0].sizes)
    queries = np.repeat(np.arange(len(sizes)) % max(count, 1), sizes)
    order = np.lexsort((-scores, queries))
    documents, scores, queries = documents[order], scores[order], queries[order]
    is_tied = (scores[1:] == scores[:-1]) & (queries[1:] == queries[:-1])
    is_best = np.arange(len(queries)) - queries.searchsorted(queries) < k
    if is_tied.any():
        ties = np.cumsum(np.concatenate([[True], ~is_tied]))
        tied = np.flatnonzero((np.bincount(ties)[ties] > 1) & is_best[ties.searchsorted(ties)])
        numbers = documents[tied].tolist()
        documents[tied] = [each[2] for each in sorted(zip(ties[tied].tolist(), ids_of(numbers), numbers, strict=True))]
    return Ranking(documents[is_best], scores[is_best], np.bincount(queries[is_best], minlength=count))


class LexicalRanker(NamedTuple):
    """Some queries, weighed against one commit. It ranks only while that commit's transaction is open."""

    runs: Sequence[Run]
    parts: Sequence[WeightedQueries]  # for each run. They differ only in `terms`
    analyzed: AnalyzedQueries
    ids_of: IdsOf

    @classmethod
    def weigh(
        cls, runs: Sequence[Run], analyzed: AnalyzedQueries, measure: int, ids_of: IdsOf, strict: bool = False
    ) -> "LexicalRanker":
        """If `strict`, terms that the index lacks count against a cosine."""
        parts, frequencies = [], NOWHERE_ELSE
        for run in runs:  # only the last knows the frequencies in all
            term_ids = run.term_ids(analyzed.terms.vocabulary)
            parts.append(weigh_queries(run.impacts, measure, analyzed, term_ids, strict, frequencies))
            frequencies = parts[-1].frequencies
        parts[:-1] = [parts[-1]._replace(terms=each.terms) for each in parts[:-1]]
        return cls(runs, parts, analyzed, ids_of)

    @property
    def queries(self) -> WeightedQueries:
        return self.parts[0]

    def joined(self, factors: Array) -> "LexicalRanker":
        """All the queries as one, each scaled by its factor. A term keeps the first weight above 0 that it had."""
        queries, terms = self.queries, self.analyzed.terms
        weights = queries.weights * np.repeat(factors, np.diff(queries.bounds))
        order = np.argsort(weights == 0, kind="stable")
        first = order[
            np.unique((queries.channels << CHANNEL_SHIFT | queries.members & NUMBER_MASK)[order], return_index=True)[1]
        ]
        # The later queries stand in for words of the first, which the size of a set has counted already.
        size = queries.sizes[0] or queries.sizes.max()
        size = np.sqrt(((queries.sizes * factors) ** 2).sum()) if queries.measure == COSINE else size
        by_entry = {name: getattr(queries, name)[first] for name in ("caps", "members", "channels", "frequencies")}
        if len(queries.bonuses):  # only the first query makes a phrase
            by_entry |= {
                "in_phrase": queries.in_phrase[first] & (first < queries.bounds[1]),
                "bonuses": queries.bonuses[:1],
            }
        whole = queries._replace(
            bounds=np.array([0, len(first)]), sizes=np.array([size]), weights=weights[first], **by_entry
        )
        parts = [whole._replace(terms=each.terms[first]) for each in self.parts]
        analyzed = self.analyzed._replace(terms=terms._replace(bounds=terms.bounds[[0, -1]]))
        return self._replace(parts=parts, analyzed=analyzed)

    def rank(self, k: int, allowed: Array, first: int = 0, last: int = 1) -> Ranking:
        """For each query in a range, the best k of the allowed documents, on this thread."""
        rankings, floor = [], 0.0
        for run, queries in zip(self.runs, self.parts, strict=True):
            # No term adds more than its weight.
            if floor and queries.weights.dot(queries.terms != UNKNOWN) + queries.bonuses.sum() < floor:
                rankings.append(_NOTHING)
                continue
            ranking = rank_range(run.impacts, queries, first, last, k, run.own_bits(allowed), floor)
            if last == first + 1 and 0 < k <= len(ranking.scores):  # the next run matters only from this score up
                floor = ranking.scores.item(k - 1)
            rankings.append(ranking)
        return self._merged(rankings, k)

    def rank_all(self, k: int, allowed: Array, floor: float = 0.0) -> Ranking:
        """For every query, the best k of the allowed documents that score `floor` or more, on all cores."""
        both = zip(self.runs, self.parts, strict=True)
        return self._merged([rank(run.impacts, queries, k, run.own_bits(allowed), floor) for run, queries in both], k)

    def _merged(self, rankings: list[Ranking], k: int) -> Ranking:
        found = [
            ranking if run.spans is None else Ranking(run.commit_numbers(ranking.documents), *ranking[1:])
            for run, ranking in zip(self.runs, rankings, strict=False)
            if len(ranking.documents)
        ]
        if len(found) > 1 or (found and len(self.runs[0].impacts.id_bounds) == 0):
            return best_of(found, k, self.ids_of)
        return found[0] if found else rankings[0]

    def scores(self, query: int, documents: Array) -> Array:
        """The exact scores of some rising documents."""
        scores = np.zeros(len(documents))
        for run, queries in zip(self.runs, self.parts, strict=True):
            own = run.own_numbers(documents)
            scores[own >= 0] = exact_scores(run.impacts, queries, query, own[own >= 0])
        return scores
