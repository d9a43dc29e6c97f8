"""A query, weighed against one commit, with whatever is searched for beside it."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

from textsim.engine.query.spellcheck import Corrector
from textsim.engine.read.reader import View
from textsim.metrics.formulas import COSINE
from textsim.runtime.compiler import Array
from textsim.search.docsets import documents_with_all
from textsim.search.explain import QueryEvidence
from textsim.search.results import Expansion
from textsim.search.synonyms import Synonyms, find_synonyms
from textsim.search.weights import WeightedQueries, analyze_queries
from textsim.vectors.counts import CHANNEL_SHIFT, MORPHS

_WEIGHTS = {"spelling": 1.0, "synonym": 0.5, "fuzzy": 0.15}


class ExpansionOptions(NamedTuple):
    fuzzy: bool | None = False
    synonyms: Synonyms = ()


class Prepared(NamedTuple):
    evidence: QueryEvidence  # holds the lists and the weighed query too
    expansions: list[Expansion]
    corrector: Corrector | None
    exact: Array | None  # the documents that rank before all others, if some do


def prepare_query(
    connection: Connection, view: View, query: str | Sequence[str], measure: int, widening: ExpansionOptions
) -> Prepared:
    analysis = view.analyzer.analyze([query])
    questions = analyze_queries(analysis, view.uses_bigrams(measure))
    lists, queries = view.weigh(connection, questions, measure)
    evidence = QueryEvidence(view.analyzer, view.fields, lists, questions, queries, 0)
    expansions = find_synonyms(view.analyzer, widening.synonyms, analysis.terms.lists()[0]) if widening.synonyms else []
    corrector = exact = None
    if isinstance(query, str) and (widening.fuzzy or (widening.fuzzy is None and view.analyzer.tokenizer == "okt")):
        corrector = Corrector(query, analysis, evidence)
        near = corrector.expansions(connection, view, always=bool(widening.fuzzy))
        expansions += [each for each in near if not any(each.typed.startswith(known.typed) for known in expansions)]
        if widening.fuzzy and not any(each.reason == "spelling" for each in near):
            keys = lists.postings.keys[queries.terms]
            exact = documents_with_all(lists.postings, keys[keys >> CHANNEL_SHIFT == MORPHS], view.snapshot.live_count)
    if expansions:
        evidence = _widened(connection, view, query, measure, expansions)
    return Prepared(evidence, expansions, corrector, exact)


def _widened(
    connection: Connection, view: View, query: Any, measure: int, expansions: list[Expansion]
) -> QueryEvidence:
    """Weigh the query and each addition by itself, and then join them. A term keeps the weight that it first had."""
    expansions = sorted(expansions, key=lambda each: -_WEIGHTS[each.reason])
    texts = [each.searched if isinstance(query, str) else view.analyzer(each.searched) for each in expansions]
    questions = analyze_queries(view.analyzer.analyze([query, *texts]), view.uses_bigrams(measure))
    lists, parts = view.weigh(connection, questions, measure)
    factors = np.array([1.0, *(_WEIGHTS[each.reason] for each in expansions)])
    weights = parts.weights * np.repeat(factors, np.diff(parts.bounds))
    first = np.unique(parts.terms, return_index=True)[1]
    # An addition stands in for a typed word, which the size of a set has counted already.
    size = np.sqrt(((parts.sizes * factors) ** 2).sum()) if measure == COSINE else parts.sizes[0] or parts.sizes.max()
    queries = WeightedQueries(
        measure,
        np.array([0, len(first)]),
        np.array([size]),
        parts.terms[first],
        weights[first],
        parts.caps[first],
        parts.members[first],
    )
    whole = questions._replace(terms=questions.terms._replace(bounds=questions.terms.bounds[[0, -1]]))
    return QueryEvidence(view.analyzer, view.fields, lists, whole, queries, 0)
