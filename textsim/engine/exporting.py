"""An index's counts as a SciPy matrix."""

from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textsim.engine.view import View
from textsim.errors import DamagedIndexError
from textsim.vectors.vectorizer import Vectorizer


class LabelledMatrix(NamedTuple):
    matrix: sparse.csr_matrix
    ids: list[str]
    terms: list[str]


def _live_terms(connection: Connection, view: View) -> dict[str, int]:
    """The terms of the live documents in sorted order, each with its place in the postings."""
    postings = view.morphs(connection)
    spelling = {number: term for term, number in view.vocabulary(connection).items()}
    used = np.flatnonzero(np.diff(postings.bounds))
    try:
        places = dict(zip(map(spelling.__getitem__, postings.keys[used].tolist()), used.tolist(), strict=True))
    except KeyError:
        raise DamagedIndexError("a term was removed outside textsim") from None
    return {term: places[term] for term in sorted(places)}


def count_matrix(connection: Connection, view: View) -> tuple[sparse.csr_matrix, list[str]]:
    """A row for each document in the order of insertion, and a column for each term in sorted order."""
    postings, terms, order = view.morphs(connection), _live_terms(connection, view), view.snapshot.in_order()
    places = np.zeros(len(view.snapshot.live), np.int32)
    places[order] = np.arange(len(order))
    by_term = sparse.csr_matrix(
        (postings.counts, places[postings.members], postings.bounds), (len(postings.keys), len(order))
    )
    return by_term[list(terms.values())].T.tocsr(), list(terms)


def export_matrix(current: tuple[Connection, View] | None, **options: Any) -> LabelledMatrix:
    counts, terms = count_matrix(*current) if current else (sparse.csr_matrix((0, 0), dtype=np.int32), [])
    ids = current[1].snapshot.ids_of(current[1].snapshot.in_order()) if current else []
    vectorizer = Vectorizer(**options)
    return LabelledMatrix(vectorizer.fit_transform_counts(counts, terms), ids, list(vectorizer.vocabulary_))
