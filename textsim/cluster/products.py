"""The join's kernel for low thresholds, where little can be pruned: half a sparse product, a row at a time."""

from typing import NamedTuple

import numpy as np

from textsim.cluster.prefixes import SLACK
from textsim.cluster.probing import Edges
from textsim.cluster.rows import Rows, is_weighted, lowest_passing, score_by_mass, share, weight_at
from textsim.metrics.sparse import COSINE, shared_needed
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, kernel


class Columns(NamedTuple):
    bounds: Array
    rows: Array
    weights: Array
    sizes: Array  # of the rows, as `similarity` takes them


def columns_of(rows: Rows) -> Columns:
    from scipy import sparse

    weights = rows.weights if is_weighted(rows.measure) else np.ones(len(rows.terms))
    shape = len(rows.masses), rows.terms.max(initial=0) + 1
    by_term = sparse.csr_matrix((weights, rows.terms, rows.bounds), shape).tocsc()
    return Columns(
        by_term.indptr.astype(np.int64),
        by_term.indices.astype(np.uint32),
        by_term.data,
        np.sqrt(rows.masses) if rows.measure == COSINE else rows.masses,
    )


@kernel
def multiply(rows: Rows, columns: Columns, threshold: float, split: int, first: int, last: int, room: int) -> Edges:
    """The pairs of the rows `first:last` with the later rows, from `split` on."""
    firsts, seconds, scores = np.empty(room + 1, np.int32), np.empty(room + 1, np.int32), np.empty(room + 1)
    sums, starts, count = np.zeros(len(rows.masses)), np.empty(rows.bounds[last] - rows.bounds[first], np.int64), 0
    touched, measure = np.empty(len(sums) + 1, np.uint32), rows.measure
    sizes, loosened = columns.sizes, threshold * SLACK
    for row in range(first, last):
        lowest, work = max(row + 1, split), 0
        for offset, term in enumerate(rows.terms[rows.bounds[row] : rows.bounds[row + 1]]):
            starts[offset] = first_not_below(columns.rows, columns.bounds[term], columns.bounds[term + 1], lowest)
            work += columns.bounds[term + 1] - starts[offset]
        # With few products, note the rows that they reach; with many, it is quicker to look at every row.
        few, reached = work * 4 < len(sums) - lowest, 0
        for offset, term in enumerate(rows.terms[rows.bounds[row] : rows.bounds[row + 1]]):
            weight = weight_at(rows, rows.bounds[row] + offset)
            for place in range(starts[offset], columns.bounds[term + 1]):
                other = columns.rows[np.uint64(place)]
                if few:
                    touched[np.uint64(reached)] = other
                    reached += sums[other] == 0
                sums[other] += share(measure, weight, columns.weights[np.uint64(place)])
        for place in range(reached if few else len(sums) - lowest):
            other = touched[place] if few else np.uint32(lowest + place)
            shared, sums[other] = sums[other], 0.0
            if shared > shared_needed(measure, loosened, sizes[row], sizes[other]):  # spares a division
                score = score_by_mass(measure, shared, rows.masses[row], rows.masses[other])
                firsts[count], seconds[count], scores[count] = row, other, score
                count += score >= lowest_passing(threshold)
    return Edges(firsts[:count], seconds[:count], scores[:count])
