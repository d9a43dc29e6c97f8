"""Collect: from a match and its ranking, take the best hits, those first by a field, one of each group, or counts."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from textsim.choices import MATCH_MODES, MatchMode
from textsim.engine.query.match import Match
from textsim.engine.read.reader import Reader
from textsim.runtime.compiler import Array, kernel
from textsim.search.collapse import take_groups
from textsim.search.docsets import are_in, bits_of, list_documents, tally_codes
from textsim.search.results import Evidence, Hit, Rankings
from textsim.search.topk import Ranking, Scored, write_best
from textsim.validation import check_choice, check_collection, check_text
from textsim.where.facets import Counts
from textsim.where.sorting import SortField, parse_sort

_FEW_TIES = 100  # so many are scored outright, along with the documents before them

Order = Callable[[int, Array], Ranking]  # the first k in a bit mask


class Ranker(NamedTuple):
    """How one query orders documents."""

    rank: Order  # by score
    evidence: Callable[[list[int]], list[Evidence]]  # for each of some documents that it ranked
    scored: Callable[[], Array]  # the bit mask of all that it would rank


class Collecting(NamedTuple):
    """What a search is to collect, beside or in place of the best hits."""

    needs_all: bool = False
    sort: tuple[SortField, ...] = ()
    facets: tuple[str, ...] | None = None  # unless it is None, the matches are counted at once
    collapse: bool = False


def check_collecting(
    match: MatchMode | None, sort: str | Iterable[str] | None, facets: Iterable[str] | None, collapse: bool
) -> Collecting:
    if match is not None:
        check_choice(match, "match", MATCH_MODES)
    if facets is not None:
        check_collection(facets, "facets")
        facets = tuple(dict.fromkeys(check_text(field, "The name of a facet") for field in facets))
    fields = parse_sort(sort)
    return Collecting(match == "all" if match else bool(fields), fields, facets, bool(collapse))


def _ranking(documents: Array, scores: Array) -> Ranking:
    return Ranking(documents, scores, np.array([len(documents)]))


def _followed_by(first: Ranking, second: Ranking) -> Ranking:
    return _ranking(np.concatenate([first.documents, second.documents]), np.concatenate([first.scores, second.scores]))


@kernel
def _first_by_id(documents: Array, k: int, id_bytes: Array, id_bounds: Array) -> Array:
    first, count = Scored(np.empty(k), np.empty(k, np.int32), id_bytes, id_bounds), len(documents)
    write_best(documents, np.zeros(count), first, np.empty(count, np.int64), np.empty(count, np.int64))
    return first.documents


class Collector:
    """Collects from one query's matches while its reader's transaction is open.

    The hits in the bit mask `favoured` come before all others, unless they are sorted.
    """

    def __init__(self, reader: Reader, ranker: Ranker, match: Match, favoured: Array | None = None) -> None:
        self._reader, self._ranker, self._match, self._favoured = reader, ranker, match, favoured

    def hits(self, k: int, offset: int = 0, sort: tuple[SortField, ...] = (), collapse: bool = False) -> list[Hit]:
        """The k hits after the first `offset`."""
        reader, depth = self._reader, min(offset + k, len(self._reader.snapshot.live)) if k else 0
        order: Order = self._ranker.rank if self._match.unscored is None else self._by_score
        if sort:
            order = partial(self._by_ranks, order, reader.columns.sort_ranks(reader.connection, sort))
        if self._match.doubtful is not None:
            order = partial(self._confirmed, order)
        if self._favoured is not None and not sort:
            order = partial(self._favouring, order, self._favoured)
        if depth == 0:
            return []
        ranking, groups = self._collapsed(order, depth) if collapse else (order(depth, self._match.candidates), [])
        numbers, scores = ranking.documents.tolist()[offset:], ranking.scores.tolist()[offset:]
        hits = list(map(Hit, reader.entries(numbers), scores, self._ranker.evidence(numbers)))
        if any(map(len, groups[offset:])):
            self._name_collapsed(hits, groups[offset:])
        return hits

    @cached_property
    def _found(self) -> Array:
        """The candidates that would be ranked. Some may be doubtful."""
        return self._match.among(self._ranker.scored)

    @cached_property
    def matches(self) -> Array:
        """The bit mask of all the matches."""
        if self._match.doubtful is None:
            return self._found
        doubtful = list_documents(self._found & self._match.doubtful)
        return self._found & ~bits_of(doubtful[~self._match.holds(doubtful)], self._found)

    def facet(self, field: str) -> Counts:
        """How many of the matches have each value, or range, of a field."""
        codes, counter = self._reader.columns.facet_counter(self._reader.connection, field)
        return counter.counts(tally_codes(self.matches, codes, counter.size))

    def _by_score(self, k: int, allowed: Array) -> Ranking:
        """The documents that have a score, and then those that match without one."""
        ranking = self._ranker.rank(k, allowed)
        if len(ranking.documents) == k or self._match.unscored is None:
            return ranking
        rest, directory = allowed & self._match.unscored & ~bits_of(ranking.documents, allowed), self._reader.directory
        documents = list_documents(rest)
        wanted = min(k - len(ranking.documents), len(documents))
        first = _first_by_id(documents, wanted, directory.id_bytes, directory.id_bounds)
        return _followed_by(ranking, _ranking(first, np.zeros(wanted)))

    def _by_ranks(self, by_score: Order, ranks: Array, k: int, allowed: Array) -> Ranking:
        """In the order of a field. Only those that can be among the first k are scored, which settles ties."""
        allowed = allowed & self._found
        documents, tied = list_documents(allowed), None
        if len(documents) > k:
            own = ranks.take(documents)
            last = np.partition(own, k - 1)[k - 1]
            documents = documents[own <= last]
            if len(documents) > k + _FEW_TIES:
                is_tied = ranks.take(documents) == last
                documents, tied = documents[~is_tied], documents[is_tied]
            allowed = bits_of(documents, allowed)
        ranking = by_score(len(documents), allowed)
        order = ranks.take(ranking.documents).argsort(kind="stable")[:k]
        ranking = _ranking(ranking.documents[order], ranking.scores[order])
        return ranking if tied is None else _followed_by(ranking, by_score(k - len(documents), bits_of(tied, allowed)))

    def _confirmed(self, order: Order, k: int, allowed: Array) -> Ranking:
        """Look ever deeper, until k documents have stood the test."""
        stands, depth = np.zeros(0, bool), k + 1
        while True:
            ranking = order(depth, allowed)
            stands = np.concatenate([stands, self._match.holds(ranking.documents[len(stands) :])])
            if np.count_nonzero(stands) >= k or len(stands) < depth:
                return _ranking(ranking.documents[stands][:k], ranking.scores[stands][:k])
            depth *= 4

    def _favouring(self, order: Order, favoured: Array, k: int, allowed: Array) -> Ranking:
        """The favoured, and then the others, their scores scaled down if need be to stay in order."""
        first = order(k, allowed & favoured)
        if len(first.documents) == k:
            return first
        rest, candidates = order(k - len(first.documents), allowed & ~favoured), self._match.candidates
        lowest, highest = first.scores[-1:], rest.scores[:1]
        if allowed is not candidates:  # the scale must not depend on what collapsing has taken so far
            lowest = order(len(self._reader.snapshot.live), candidates & favoured).scores[-1:]
            highest = order(1, candidates & ~favoured).scores
        if len(lowest) and len(highest) and highest[0] >= lowest[0] > 0:
            rest = rest._replace(scores=rest.scores * (0.99 * lowest[0] / highest[0]))
        return _followed_by(first, rest)

    def _collapsed(self, order: Order, k: int) -> tuple[Ranking, list[Array]]:
        """The first k that are no near-duplicate of one before them, and for each the candidates that are of it."""
        sets, remaining = self._reader.term_sets.sets(self._reader.connection), self._match.candidates.copy()
        leaders, groups = _ranking(np.zeros(0, np.int32), np.zeros(0)), list[Array]()
        while True:
            depth = 2 * k - len(groups)  # ranking a few more costs less than ranking again
            ranking = order(depth, remaining)
            places, others, bounds = take_groups(sets, ranking.documents, k - len(groups), remaining)
            leaders = _followed_by(leaders, _ranking(ranking.documents[places], ranking.scores[places]))
            groups += [others[start:end] for start, end in pairwise(bounds.tolist())]
            if len(groups) == k or len(ranking.documents) < depth:
                return leaders, groups

    def _name_collapsed(self, hits: list[Hit], groups: list[Array]) -> None:
        """Give each hit the ids of those in its group that match."""
        others = np.concatenate(groups)
        is_match = are_in(self._found, others)
        is_match[is_match] = self._match.holds(others[is_match])
        ids = self._reader.directory.ids_of(others[is_match])
        bounds = np.concatenate([[0], np.cumsum(is_match)])[list(accumulate(map(len, groups), initial=0))]
        for hit, (start, end) in zip(hits, pairwise(bounds.tolist()), strict=True):
            hit.collapsed = sorted(ids[start:end])


def collect_ids(reader: Reader, ranking: Ranking) -> Rankings:
    """The ids and scores of each query. No text is fetched."""
    ids, rows = reader.directory.id_objects(ranking.documents), ranking.rows()
    return Rankings([ids[row].tolist() for row in rows], [ranking.scores[row].tolist() for row in rows])
