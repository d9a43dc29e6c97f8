"""An index's counts as a SciPy matrix."""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textsim.engine.read.reader import Reader
from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array, kernel
from textsim.vectors.counts import Postings
from textsim.vectors.vectorizer import Vectorizer
from textsim.vectors.weights import column_totals


class LabelledMatrix(NamedTuple):
    """An index's documents as a matrix, with the names of its rows and columns.

    Attributes:
        matrix: A SciPy CSR matrix of weights.
        ids: The document of each row, in the index's order.
        terms: The term of each column, sorted.
    """

    matrix: sparse.csr_matrix
    ids: list[str]
    terms: list[str]


def _live_terms(postings: Postings, vocabulary: dict[str, int]) -> tuple[list[str], Array]:
    """The terms of the live documents in sorted order, and their places in the postings."""
    used = np.flatnonzero(postings.bounds[1:] > postings.bounds[:-1])
    terms, keys = sorted(vocabulary), np.append(postings.keys[used], -1)  # the keys are in rising order
    numbers = np.fromiter(map(vocabulary.__getitem__, terms), np.int64, len(terms))
    places = np.searchsorted(keys[:-1], numbers)
    is_used = keys[places] == numbers
    if np.count_nonzero(is_used) != len(used):
        raise DamagedIndexError("a term was removed outside textsim")
    return terms if is_used.all() else list(compress(terms, is_used.tolist())), used[places[is_used]]


@kernel
def _by_document(postings: Postings, places: Array, rows: Array, bounds: Array) -> tuple[Array, Array]:
    """Transpose the postings at `places` into the data and indices of a CSR matrix, with a document in `rows[it]`.

    `bounds` comes as zeros, two more than there are rows. All but its last value become the matrix's `indptr`.
    """
    for member in postings.members:
        bounds[rows[member] + 2] += 1
    for row in range(2, len(bounds)):
        bounds[row] += bounds[row - 1]
    columns, counts = np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.int32)
    for column, place in enumerate(places):
        for entry in range(postings.bounds[place], postings.bounds[place + 1]):
            cursor = rows[postings.members[entry]] + 1
            columns[bounds[cursor]], counts[bounds[cursor]] = column, postings.counts[entry]
            bounds[cursor] += 1
    return counts, columns


def counts_in_order(
    slots: int, postings: Postings, vocabulary: dict[str, int], order: Array
) -> tuple[sparse.csr_matrix, list[str]]:
    """A row for each live document in this order, and a column for each term in sorted order."""
    terms, places = _live_terms(postings, vocabulary)
    rows, bounds = np.zeros(slots, np.int32), np.zeros(len(order) + 2, np.int64)
    rows[order] = np.arange(len(order))
    entries = _by_document(postings, places, rows, bounds)
    return sparse.csr_matrix((*entries, bounds[:-1]), (len(order), len(terms))), terms


def export_matrix(reader: Reader, with_labels: bool, options: dict[str, Any]) -> LabelledMatrix:
    """Weigh the stored counts as `Vectorizer(**options)` would. Without labels, `ids` and `terms` are empty."""
    order, connection = reader.directory.in_order(), reader.connection
    postings, vocabulary = reader.postings.morphs(connection), reader.postings.vocabulary(connection)
    counts, terms = counts_in_order(len(reader.snapshot.live), postings, vocabulary, order)
    vectorizer = Vectorizer(**options)
    kept = vectorizer.fit_totals(counts.shape[0], *column_totals(counts.data, counts.indices, counts.shape[1]))
    matrix = vectorizer.transform_counts(counts if len(kept) == len(terms) else counts[:, kept])
    if not with_labels:
        return LabelledMatrix(matrix, [], [])
    terms = terms if len(kept) == len(terms) else list(map(terms.__getitem__, kept.tolist()))
    return LabelledMatrix(matrix, reader.directory.ids_of(order), terms)
