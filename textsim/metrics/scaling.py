"""Put columns on one scale, so that none dominates a distance because of its units."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from textsim.errors import InputError
from textsim.metrics.inputs import as_matrix
from textsim.runtime.compiler import Array


def standardize(X: ArrayLike, like: ArrayLike | None = None) -> Array:
    """Subtract each column's mean, and divide by its standard deviation (that of a population: over n, not n - 1).

    Args:
        X: A dense matrix with a row for each point.
        like: Take the means and deviations from these rows, such as the training data. By default, from X.

    Returns:
        A new array of X's shape. A constant column is only shifted, so that its value becomes 0.

    Raises:
        InputError: If the input is sparse or not finite, or the rows that set the scale are none or of another width.

    Example:
        >>> standardize([[1], [3]]).tolist()
        [[-1.0], [1.0]]
    """
    points, reference = _checked(X, like)
    shifted = reference - reference[0]  # a constant column then has exactly no deviation
    return _divided(points - reference[0] - shifted.mean(axis=0), shifted.std(axis=0))


def min_max_scale(X: ArrayLike, like: ArrayLike | None = None) -> Array:
    """Map each column's minimum to 0 and its maximum to 1.

    Args:
        X: A dense matrix with a row for each point.
        like: Take the minima and maxima from these rows. The result may then lie outside [0, 1]. By default, from X.

    Returns:
        A new array of X's shape. A constant column is only shifted, so that its value becomes 0.

    Raises:
        InputError: If the input is sparse or not finite, or the rows that set the scale are none or of another width.

    Example:
        >>> min_max_scale([[2]], like=[[1], [3]]).tolist()
        [[0.5]]
    """
    points, reference = _checked(X, like)
    return _divided(points - reference.min(axis=0), np.ptp(reference, axis=0))


def _checked(X: ArrayLike, like: ArrayLike | None) -> tuple[Array, Array]:
    if sparse.issparse(X) or sparse.issparse(like):
        raise InputError("Shifting a sparse matrix would make it dense. Pass X.toarray(), or use Vectorizer's norm.")
    points = as_matrix(X, "X")
    reference = points if like is None else as_matrix(like, "like")
    if len(reference) == 0 or reference.shape[1] != points.shape[1]:
        raise InputError(f"Scaling needs one row or more of {points.shape[1]} columns, and got {reference.shape}.")
    return points, reference


def _divided(points: Array, spreads: Array) -> Array:
    points /= np.where(spreads > 0, spreads, 1)
    return points
