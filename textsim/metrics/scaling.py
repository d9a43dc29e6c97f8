"""Put columns on one scale, so that none rules a distance by its units alone."""

from typing import Any

import numpy as np
from scipy import sparse

from textsim.errors import InputError
from textsim.metrics.inputs import as_matrix
from textsim.runtime.compiler import Array


def standardize(X: Any, like: Any = None) -> Array:
    """(x - mean) / deviation for each column, dividing by n for the deviation. A constant column becomes 0.

    like: take the means and deviations from these rows, such as the training data.
    """
    points, model = _checked(X, like)
    shifted = model - model[0]  # a constant column then has exactly no deviation
    return _divided(points - model[0] - shifted.mean(axis=0), shifted.std(axis=0))


def min_max_scale(X: Any, like: Any = None) -> Array:
    """Map each column to [0, 1]. A constant column becomes 0.

    like: take the minima and maxima from these rows. X may then reach beyond [0, 1].
    """
    points, model = _checked(X, like)
    return _divided(points - model.min(axis=0), np.ptp(model, axis=0))


def _checked(X: Any, like: Any) -> tuple[Array, Array]:
    if sparse.issparse(X) or sparse.issparse(like):
        raise InputError("Shifting a sparse matrix would make it dense. Pass X.toarray(), or use Vectorizer's norm.")
    points = as_matrix(X, "X")
    model = points if like is None else as_matrix(like, "like")
    if len(model) == 0 or model.shape[1] != points.shape[1]:
        raise InputError(f"Scaling needs one row or more of {points.shape[1]} columns, and got {model.shape}.")
    return points, model


def _divided(points: Array, spreads: Array) -> Array:
    points /= np.where(spreads > 0, spreads, 1)
    return points
