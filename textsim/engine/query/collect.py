"""Collect: turn the ranking of a match into hits, or into ids and scores."""

from collections.abc import Callable
from itertools import compress
from typing import NamedTuple

from textsim.engine.query.match import Match
from textsim.engine.read.reader import Reader
from textsim.runtime.compiler import Array
from textsim.search.results import Evidence, Hit, Rankings
from textsim.search.topk import Ranking


class Ranker(NamedTuple):
    """How one query orders documents."""

    rank: Callable[[int, Array], Ranking]  # the best k in a bit mask
    evidence: Callable[[list[int]], list[Evidence]]  # for each of some documents that it ranked


def collect_best(reader: Reader, ranker: Ranker, match: Match, k: int, offset: int = 0) -> list[Hit]:
    """The best k hits after the first `offset`. Where the match may turn hits down, it ranks ever deeper for more."""
    to_skip, seen = (offset, 0) if match.confirm else (0, offset)
    hits: list[Hit] = []
    depth = offset + k + (match.confirm is not None)
    while True:
        ranking = ranker.rank(depth, match.candidates)
        numbers, scores = ranking.documents.tolist()[seen:], ranking.scores.tolist()[seen:]
        found = list(map(Hit, reader.entries(numbers), scores, ranker.evidence(numbers)))
        hits += compress(found, map(match.confirm, numbers, found)) if match.confirm else found
        if len(hits) >= to_skip + k or len(ranking.documents) < depth:
            return hits[to_skip : to_skip + k]
        seen, depth = depth, depth * 4


def collect_favouring(reader: Reader, ranker: Ranker, match: Match, favoured: Array, k: int, offset: int) -> list[Hit]:
    """The hits in a bit mask, and then the others, their scores scaled down if need be to stay in order."""
    hits: list[Hit] = []
    for mask in (favoured, ~favoured):
        tier = collect_best(reader, ranker, match._replace(candidates=match.candidates & mask), offset + k - len(hits))
        factor = 0.99 * hits[-1].score / tier[0].score if hits and tier and tier[0].score >= hits[-1].score else 1
        for hit in tier:
            hit.score *= factor
        hits += tier
    return hits[offset:]


def collect_ids(reader: Reader, ranking: Ranking) -> Rankings:
    """The ids and scores of each query. No text is fetched."""
    ids, rows = reader.directory.id_objects(ranking.documents), ranking.rows()
    return Rankings([ids[row].tolist() for row in rows], [ranking.scores[row].tolist() for row in rows])
