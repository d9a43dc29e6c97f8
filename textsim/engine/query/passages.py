"""Rank passages across an index. Filters and clauses choose the documents, as they do in a search."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from textsim.engine.query.match import Match
from textsim.engine.query.meaning import hybrid_rankers
from textsim.engine.query.parse import ExpansionOptions
from textsim.engine.query.search import Query, Request, composed, match_query
from textsim.engine.read.passages import PassageSet
from textsim.engine.read.reader import Reader
from textsim.engine.read.vectors import vector_state
from textsim.runtime.compiler import Array
from textsim.search.docsets import flags_of
from textsim.search.hybrid import HybridRanker
from textsim.search.passages import score_bounds
from textsim.search.ranker import LexicalRanker
from textsim.search.results import Passage, Passages
from textsim.search.topk import Ranking
from textsim.search.weights import WeightedQueries
from textsim.vectors.counts import MORPHS

_FIRST_TERMS = 50_000  # of the documents that are cut first. Each later round takes four times as many


class _Found(NamedTuple):
    """A ranked passage. These sort as results do."""

    negative_score: float
    order: tuple[str, int]
    number: int  # in `passages`
    passages: PassageSet


def find_passages(reader: Reader, query: Query, request: Request, syntax: bool, options: ExpansionOptions) -> Passages:
    if not reader.is_written:
        return Passages()
    query, (words, expansions, *_), match = match_query(reader, composed(query), request, syntax, options)
    weighed, count = reader.passages.statistics(reader.connection).weigh(words), request.offset + request.k
    explanation = reader.explanation(words._replace(parts=[weighed]))
    if request.vectors:
        vector_state(reader.state)  # an index without vectors is refused before all its passages are cut
        found, hybrid = _best_by_meaning(reader, query, request.vectors, words, weighed, match, count)
    else:
        found, hybrid = _best_by_words(reader, words, weighed, match, count), None
    found = found[request.offset :]
    evidence = hybrid.evidence(explanation, [each.number for each in found]) if hybrid else [explanation] * len(found)
    passages = [
        Passage(*each.passages.locate(each.number), -each.negative_score, why)
        for each, why in zip(found, evidence, strict=True)
    ]
    explanation.expect(passages)
    return Passages(passages, expansions)


def _best_by_words(
    reader: Reader, words: LexicalRanker, weighed: WeightedQueries, match: Match, count: int
) -> list[_Found]:
    """Unless all passages are kept, cut documents in order of their bounds, until no other can reach the results."""

    def best_in(passages: PassageSet) -> list[_Found]:
        return _confirmed(passages, passages.ranker(words, weighed).rank, match, count)

    cache, connection = reader.passages, reader.connection
    if count == 0:
        return []
    if cache.prefers_all():
        return best_in(cache.cut_all(connection))
    slots = len(reader.snapshot.live)
    bounds = score_bounds(words, weighed.weights, slots) * flags_of(match.candidates, slots)
    waiting, terms = np.flatnonzero(bounds), reader.snapshot.lengths(connection)[MORPHS]
    waiting, budget, found = waiting[np.argsort(-bounds[waiting])], _FIRST_TERMS, list[_Found]()
    while len(waiting):
        sizes = np.cumsum(terms[waiting] + 1)
        taken = min(int(sizes.searchsorted(budget)) + 1, len(waiting))
        if cache.prefers_all(sizes.item(taken - 1)):
            return best_in(cache.cut_all(connection))
        found = sorted([*found, *best_in(cache.cut_some(connection, waiting[:taken], sizes.item(taken - 1)))])[:count]
        waiting, budget = waiting[taken:], 4 * budget
        if len(found) == count:
            waiting = waiting[bounds[waiting] >= -found[-1].negative_score]
    return found


def _best_by_meaning(
    reader: Reader, query: Query, metric: str, words: LexicalRanker, weighed: WeightedQueries, match: Match, count: int
) -> tuple[list[_Found], HybridRanker | None]:
    passages = reader.passages.cut_all(reader.connection)
    if not passages.tables:
        return [], None
    allowed = passages.allowed(match.candidates)
    [hybrid] = hybrid_rankers(reader, passages.ranker(words, weighed), [query], metric, allowed, passages=passages)
    return _confirmed(passages, hybrid.rank, match, count), hybrid


def _confirmed(passages: PassageSet, rank: Callable[[int, Array], Ranking], match: Match, count: int) -> list[_Found]:
    """The best passages. Where the match turns some of their documents down, the others are ranked again."""
    if not len(passages.documents):
        return []
    allowed, depth, verdicts = passages.allowed(match.candidates), count, dict[int, bool]()
    while True:
        ranking = rank(depth, allowed)
        numbers = ranking.documents.tolist()
        keys = zip((-ranking.scores).tolist(), passages.order_of(numbers), numbers, strict=True)
        found = [_Found(*each, passages) for each in keys]
        if match.doubtful is None:
            return found
        documents = passages.documents[numbers].tolist()
        new = list(set(documents) - verdicts.keys())
        verdicts.update(zip(new, match.holds(np.array(new, np.int32)).tolist(), strict=True))
        found = [each for each, document in zip(found, documents, strict=True) if verdicts[document]]
        if len(found) >= count or len(numbers) < depth:
            return found[:count]
        depth *= 4
