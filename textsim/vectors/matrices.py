"""Count matrices from batches of terms."""

from collections.abc import Mapping, Sequence
from itertools import repeat

import numpy as np
from scipy import sparse

from textsim.analysis.terms import Terms
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads
from textsim.vectors.counting import Counts, count_tokens


def columns_of(terms: Terms, vocabulary: Mapping[str, int]) -> Array:
    """Each token's column, or -1 for a term outside the vocabulary."""
    places = np.fromiter(map(vocabulary.get, terms.vocabulary, repeat(-1)), np.int32, len(terms.vocabulary))
    return places.take(terms.numbers)


def count_matrix(batches: Sequence[Terms], vocabulary: Mapping[str, int]) -> sparse.csr_matrix:
    def count(terms: Terms) -> sparse.csr_matrix:
        columns, bounds = columns_of(terms, vocabulary), terms.bounds
        if columns.min(initial=0) < 0:
            known = np.flatnonzero(columns >= 0)
            columns, bounds = columns[known], np.searchsorted(known, bounds)
        rows = np.arange(len(bounds) - 1, dtype=np.int32)
        return to_csr(count_tokens(columns, bounds, rows, by_text=True), (len(rows), len(vocabulary)))

    parts = map_threads(count, batches) or [sparse.csr_matrix((0, len(vocabulary)), dtype=np.int32)]
    return parts[0] if len(parts) == 1 else sparse.vstack(parts, format="csr")


def to_csr(counts: Counts, shape: tuple[int, int]) -> sparse.csr_matrix:
    sizes = np.zeros(shape[0] + 1, np.int64)
    sizes[counts.keys + 1] = np.diff(counts.bounds)
    return sparse.csr_matrix((counts.counts, counts.members.view(np.int32), np.cumsum(sizes)), shape=shape)
