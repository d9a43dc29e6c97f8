"""Rank the documents of one commit."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from sqlite3 import Connection
from typing import Any

from textsim.engine.view import View
from textsim.runtime.compiler import Array
from textsim.search.evidence import QueryEvidence
from textsim.search.questions import pose_questions
from textsim.search.results import Hit, Rankings
from textsim.search.topk import rank
from textsim.store.documents import fetch_rows


def find_hits(
    connection: Connection, view: View, query: str | Sequence[str], k: int, measure: int, allowed: Array
) -> list[Hit]:
    questions = pose_questions(view.analyzer.analyze([query]), view.uses_bigrams(measure))
    lists, queries = view.weigh(connection, questions, measure)
    ranking = rank(lists, queries, k, allowed)
    evidence = QueryEvidence(view.analyzer, view.fields, lists, questions, queries, 0)
    documents = fetch_rows(connection, view.snapshot.rows[ranking.documents].tolist())
    found = zip(documents, ranking.scores.tolist(), ranking.documents.tolist(), strict=True)
    return [Hit(document, score, evidence, number) for document, score, number in found]


def find_ids(
    connection: Connection, view: View, texts: Iterable[Any], k: int, measure: int, allowed: Array
) -> Rankings:
    rankings = Rankings([], [])
    for questions in view.analyzer.map(lambda analysis: pose_questions(analysis, view.uses_bigrams(measure)), texts):
        ranking = rank(*view.weigh(connection, questions, measure), k, allowed)
        ids, scores = view.snapshot.ids_of(ranking.documents), ranking.scores.tolist()
        for start, end in pairwise(accumulate(ranking.sizes.tolist(), initial=0)):
            rankings.ids.append(ids[start:end])
            rankings.scores.append(scores[start:end])
    return rankings
