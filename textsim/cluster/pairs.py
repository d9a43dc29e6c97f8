"""`similar_pairs`: every pair of rows at or above a threshold."""

from typing import Any

import numpy as np
from scipy import sparse

from textsim.arguments import check_choice, check_number
from textsim.cluster.join import all_edges, stream_pairs
from textsim.cluster.rows import prepare_rows
from textsim.errors import InputError
from textsim.metrics.catalog import DENSE, SPARSE, find_measure
from textsim.metrics.inputs import as_matrix, as_rows, check_weights, term_matrix
from textsim.metrics.sparse import MEASURES


def sparse_rows(inputs: dict[str, Any], metric: str, analyzer: Any = None) -> tuple[sparse.csr_matrix, list[int]]:
    """Matrices, or lists of sets or texts, as one checked sparse matrix, with the number of rows from each."""
    kinds, parts = zip(*(as_rows(values, name) for name, values in inputs.items()), strict=True)
    if {DENSE, SPARSE}.isdisjoint(kinds):
        matrix = as_matrix(term_matrix([point for part in parts for point in part], analyzer, {}), "X")
        heights = list(map(len, parts))
    else:
        matrices = [sparse.csr_matrix(as_matrix(part, name)) for part, name in zip(parts, inputs, strict=True)]
        if len({each.shape[1] for each in matrices}) > 1:
            widths = " and ".join(f"{each.shape[1]:,}" for each in matrices)
            raise InputError(f"X and Y have {widths} columns. Transform both with one fitted Vectorizer.")
        matrix = matrices[0] if len(matrices) == 1 else sparse.vstack(matrices, format="csr")
        heights = [each.shape[0] for each in matrices]
    check_weights(find_measure(metric), matrix)
    return matrix, heights


def similar_pairs(X: Any, Y: Any = None, *, threshold: float = 0.8, metric: str = "cosine") -> sparse.csr_matrix:
    """The score of every pair of rows with a positive score of `threshold` or more, exactly and with no cap.

    Within X, the result is the upper triangle. With Y, it has a row for each of X and a column for each of Y.
    metric: cosine, jaccard, dice, weighted_jaccard or overlap.
    """
    check_choice(metric, "metric", MEASURES)
    threshold = check_number(threshold, "threshold", 0, 1)
    if isinstance(Y, int | float):
        raise InputError(f"The second argument is another matrix. Write threshold={Y}.")
    matrix, heights = sparse_rows({"X": X} if Y is None else {"X": X, "Y": Y}, metric)
    if 0 in heights:
        return sparse.csr_matrix((heights[0], heights[-1]))
    split = 0 if Y is None else heights[0]
    rows = prepare_rows(matrix, MEASURES[metric], np.arange(sum(heights)))
    firsts, seconds, scores = all_edges(stream_pairs(rows, threshold, split))
    return sparse.csr_matrix((scores, (firsts, seconds - split)), (heights[0], heights[-1]))
