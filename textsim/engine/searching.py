"""Rank the documents of one commit."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import accumulate, pairwise
from sqlite3 import Connection
from typing import Any, NamedTuple

from textsim.arguments import check_choice, check_count
from textsim.document import Document
from textsim.engine.view import View, bit_mask
from textsim.errors import InputError
from textsim.search.conditions import Condition, parse_where
from textsim.search.evidence import QueryEvidence
from textsim.search.questions import pose_questions
from textsim.search.results import Hit, Rankings
from textsim.search.scoring import RANKINGS
from textsim.search.syntax import parse_query
from textsim.search.topk import rank
from textsim.store.documents import fetch_rows

MOST_CLAUSES = 64


class Request(NamedTuple):
    k: int
    offset: int
    measure: int
    conditions: tuple[Condition, ...]


def check_request(k: Any, metric: Any, where: Any, offset: Any = 0, choices: Collection[str] = RANKINGS) -> Request:
    check_choice(metric, "metric", choices)
    return Request(check_count(k, "k"), check_count(offset, "offset"), RANKINGS[metric], parse_where(where))


def find_hits(
    connection: Connection,
    view: View,
    query: str | Sequence[str],
    request: Request,
    syntax: bool = False,
    accepts: Callable[[int, Document], bool] | None = None,
) -> list[Hit]:
    """`accepts` has the last word on each hit, given its number and its document."""
    allowed = view.allowed(connection, request.conditions)
    if syntax and isinstance(query, str):
        query, clauses = parse_query(query)
        if len(clauses) > MOST_CLAUSES:
            raise InputError(f"A query can require or exclude at most {MOST_CLAUSES} words and phrases.")
        if clauses:
            from textsim.engine.clauses import narrow

            flags, accepts = narrow(connection, view, clauses)
            allowed = allowed & bit_mask(flags)
    questions = pose_questions(view.analyzer.analyze([query]), view.uses_bigrams(request.measure))
    lists, queries = view.weigh(connection, questions, request.measure)
    evidence = QueryEvidence(view.analyzer, view.fields, lists, questions, queries, 0)
    # Where hits may be turned down, rank ever deeper until there are enough.
    to_skip, seen = (request.offset, 0) if accepts else (0, request.offset)
    hits: list[Hit] = []
    depth = request.offset + request.k + (accepts is not None)
    while True:
        ranking = rank(lists, queries, depth, allowed)
        numbers = ranking.documents[seen:]
        documents = fetch_rows(connection, view.snapshot.rows[numbers].tolist())
        found = zip(documents, ranking.scores[seen:].tolist(), numbers.tolist(), strict=True)
        hits += [
            Hit(each, score, evidence, number) for each, score, number in found if not accepts or accepts(number, each)
        ]
        if len(hits) >= to_skip + request.k or len(ranking.documents) < depth:
            return hits[to_skip : to_skip + request.k]
        seen, depth = depth, depth * 4


def find_ids(connection: Connection, view: View, texts: Iterable[Any], request: Request) -> Rankings:
    rankings, allowed = Rankings([], []), view.allowed(connection, request.conditions)
    with_bigrams = view.uses_bigrams(request.measure)
    for questions in view.analyzer.map(lambda analysis: pose_questions(analysis, with_bigrams), texts):
        ranking = rank(*view.weigh(connection, questions, request.measure), request.k, allowed)
        ids, scores = view.snapshot.ids_of(ranking.documents), ranking.scores.tolist()
        for start, end in pairwise(accumulate(ranking.sizes.tolist(), initial=0)):
            rankings.ids.append(ids[start:end])
            rankings.scores.append(scores[start:end])
    return rankings
