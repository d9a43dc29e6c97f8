"""The Mahalanobis and haversine distances."""

import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from textsim.errors import InputError
from textsim.metrics.inputs import as_matrix
from textsim.runtime.compiler import Array
from textsim.validation import check_number

EARTH_RADIUS = 6371.0088  # the mean radius, in kilometres
_NO_VARIANCE = 1e-12  # of the largest eigenvalue


def sample_covariance(points: Array) -> Array:
    if len(points) < 2:
        raise InputError(f"mahalanobis cannot estimate a covariance from {len(points)} sample. Pass covariance=.")
    return np.atleast_2d(np.cov(points - points[0], rowvar=False))  # shifted, a constant column has exactly no variance


def whitened(x: Array, y: Array, covariance: ArrayLike | None) -> tuple[Array, Array]:
    """Transform points so that their Euclidean distances are the Mahalanobis distances of the originals.

    Directions without variance are left out.
    """
    if covariance is None:
        covariance = sample_covariance(x if y is x else np.vstack([x, y]))
    matrix, width = as_matrix(covariance, "covariance"), x.shape[1]
    if matrix.shape != (width, width):
        raise InputError(f"covariance has the shape {matrix.shape}; for these points it must be {width} x {width}.")
    # As correlations, so that a column in small units is not taken for one without variance.
    deviations = np.sqrt(np.abs(np.diag(matrix)))
    deviations[deviations == 0] = 1
    correlations = matrix / np.outer(deviations, deviations)
    variances, directions = np.linalg.eigh(correlations)
    if not np.allclose(correlations, correlations.T) or variances.min(initial=0) < -1e-6:
        raise InputError("covariance must be symmetric, with no negative eigenvalue. Use numpy.cov(X, rowvar=False).")
    kept = variances > _NO_VARIANCE * variances.max(initial=0)
    whitening = directions[:, kept] / np.sqrt(variances[kept]) / deviations[:, None]
    origin = y[0] if len(y) else 0
    # einsum sums every row in the same order, which BLAS does not, so equal points stay equal.
    return np.einsum("ij,jk->ik", x - origin, whitening), np.einsum("ij,jk->ik", y - origin, whitening)


def great_circles(x: Array, y: Array, radius: float | None) -> Callable[[int, Array], None]:
    """Prepare the haversine distances from each of x to each of y, as a `dispatch.Fill`."""
    from scipy.spatial.distance import cdist

    radius = check_number(EARTH_RADIUS if radius is None else radius, "radius", 0, sys.float_info.max)
    points, others = _on_unit_sphere(x), _on_unit_sphere(y)

    def fill(first: int, out: Array) -> None:
        # The chords to a point and to its antipode give the angle accurately, both near and far.
        rows = points[first : first + len(out)]
        np.arctan2(cdist(rows, others), cdist(-rows, others), out=out)
        out *= 2 * radius

    return fill


def _on_unit_sphere(points: Array) -> Array:
    if points.shape[1] != 2 or np.abs(points[:, 0]).max(initial=0) > 90:
        raise InputError("haversine needs two columns, in degrees: latitude, from -90 to 90, and then longitude.")
    latitudes, longitudes = np.radians(points.T)
    across = np.cos(latitudes)
    return np.column_stack([across * np.cos(longitudes), across * np.sin(longitudes), np.sin(latitudes)])
