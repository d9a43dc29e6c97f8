"""Rank the documents of one commit."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import accumulate, pairwise
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

from textsim.analysis.folding import folding
from textsim.arguments import check_choice, check_count
from textsim.document import Document
from textsim.engine.expanding import Prepared, Widening, prepare_query
from textsim.engine.session import Session
from textsim.engine.view import View, bit_mask
from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.search.conditions import Condition, parse_where
from textsim.search.evidence import QueryEvidence
from textsim.search.questions import pose_questions
from textsim.search.results import Hit, Hits, Rankings
from textsim.search.scoring import RANKINGS
from textsim.search.syntax import parse_query
from textsim.search.topk import rank
from textsim.store.documents import fetch_rows

MOST_CLAUSES = 64
_DECOMPOSED = re.compile("[\u1161-\u11c2]")


class Request(NamedTuple):
    k: int
    offset: int
    measure: int
    conditions: tuple[Condition, ...]


def check_request(k: Any, metric: Any, where: Any, offset: Any = 0, choices: Collection[str] = RANKINGS) -> Request:
    check_choice(metric, "metric", choices)
    return Request(check_count(k, "k"), check_count(offset, "offset"), RANKINGS[metric], parse_where(where))


Accepts = Callable[[int, Document], bool]  # the last word on a hit, given its number and its document


def search(session: Session, query: str | Sequence[str], request: Request, syntax: bool, widening: Widening) -> Hits:
    with session.reading() as current:
        if current is None:
            return Hits()
        connection, view = current
        allowed, accepts = view.allowed(connection, request.conditions), None
        typed = query = (
            folding(case_and_width=False)(query) if isinstance(query, str) and _DECOMPOSED.search(query) else query
        )
        if syntax and isinstance(query, str):
            query, clauses = parse_query(query)
            if len(clauses) > MOST_CLAUSES:
                raise InputError(f"A query can require or exclude at most {MOST_CLAUSES} words and phrases.")
            if clauses:
                from textsim.engine.clauses import narrow

                flags, accepts = narrow(connection, view, clauses)
                allowed = allowed & bit_mask(flags)
        prepared = prepare_query(connection, view, query, request.measure, widening)
        if prepared.exact is None:
            hits = _hits(connection, view, prepared.evidence, request, allowed, accepts)
        else:
            hits = _exact_first(connection, view, prepared, request, allowed, accepts)

    def suggest() -> str | None:
        with session.reading() as latest:
            return prepared.corrector.did_you_mean(*latest, str(typed)) if latest and prepared.corrector else None

    return Hits(hits, prepared.expansions, suggest)


def find_similar(connection: Connection, view: View, document: Document, request: Request) -> list[Hit]:
    evidence = prepare_query(connection, view, document.text, request.measure, Widening()).evidence
    allowed = view.allowed(connection, request.conditions)
    return _hits(connection, view, evidence, request, allowed, lambda _, other: other.id != document.id)


def _hits(
    connection: Connection,
    view: View,
    evidence: QueryEvidence,
    request: Request,
    allowed: Array,
    accepts: Accepts | None,
) -> list[Hit]:
    # Where hits may be turned down, rank ever deeper until there are enough.
    to_skip, seen = (request.offset, 0) if accepts else (0, request.offset)
    hits: list[Hit] = []
    depth = request.offset + request.k + (accepts is not None)
    while True:
        ranking = rank(evidence.lists, evidence.queries, depth, allowed)
        numbers = ranking.documents[seen:]
        documents = fetch_rows(connection, view.snapshot.rows[numbers].tolist())
        found = zip(documents, ranking.scores[seen:].tolist(), numbers.tolist(), strict=True)
        hits += [
            Hit(each, score, evidence, number) for each, score, number in found if not accepts or accepts(number, each)
        ]
        if len(hits) >= to_skip + request.k or len(ranking.documents) < depth:
            return hits[to_skip : to_skip + request.k]
        seen, depth = depth, depth * 4


def _exact_first(
    connection: Connection, view: View, prepared: Prepared, request: Request, allowed: Array, accepts: Accepts | None
) -> list[Hit]:
    """Documents with every typed word, and then the others, their scores scaled down if need be to stay in order."""
    flags, depth = np.zeros(len(view.snapshot.live), bool), request.offset + request.k
    flags[prepared.exact] = True
    hits: list[Hit] = []
    for mask in (bit_mask(flags), ~bit_mask(flags)):
        tier = _hits(
            connection,
            view,
            prepared.evidence,
            request._replace(k=depth - len(hits), offset=0),
            allowed & mask,
            accepts,
        )
        factor = 0.99 * hits[-1].score / tier[0].score if hits and tier and tier[0].score >= hits[-1].score else 1
        for hit in tier:
            hit.score *= factor
        hits += tier
    return hits[request.offset :]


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
