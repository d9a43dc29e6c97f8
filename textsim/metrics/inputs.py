"""Check what callers hand in, and turn it into matrices of floats or into sequences."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from textsim.analysis.default import AnalyzerLike, as_analyzer
from textsim.errors import InputError
from textsim.metrics.catalog import CATALOG, DENSE, SETS, SPARSE, STRINGS, InputKind, Measure
from textsim.runtime.compiler import Array

MatrixLike: TypeAlias = ArrayLike | sparse.spmatrix | sparse.sparray
# A vector, a text, a list of tokens, a set, or a mapping from terms to weights.
PointLike: TypeAlias = MatrixLike | str | Sequence[str] | Set[Hashable] | Mapping[Any, float]
PointsLike: TypeAlias = MatrixLike | Iterable[PointLike]
Matrix: TypeAlias = Array | sparse.csr_matrix  # as `as_matrix` returns it


class MeasureParams(TypedDict, total=False):
    """The parameters that measures take. `pairwise_distances` describes them."""

    p: float
    covariance: ArrayLike | None
    radius: float | None
    analyzer: AnalyzerLike


_LARGEST = 1e100  # sums of squares stay finite
_KINDS: dict[InputKind, str] = {DENSE: "dense arrays", SPARSE: "sparse matrices", SETS: "sets", STRINGS: "strings"}


def as_rows(values: PointsLike, name: str) -> tuple[InputKind, Any]:
    """Tell what kind of points these are. Returns the kind, and the points as an array, a sparse matrix or a list."""
    if sparse.issparse(values):
        return SPARSE, values
    if hasattr(values, "__array__"):
        values = np.asarray(values)
        if values.dtype.kind not in "OUT":
            return DENSE, values
        values = values.tolist()
    if isinstance(values, str | bytes | Set | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{name} is one {type(values).__name__}, where a list of points belongs. Put it in brackets.")
    rows = [row.tolist() if isinstance(row, np.ndarray) else row for row in values]
    kinds = set(map(_kind_of_point, rows)) - {None}
    if len(kinds) > 1 and DENSE in kinds:
        place = next(place for place, row in enumerate(rows) if _kind_of_point(row) == DENSE)
        raise InputError(f"Row {place} of {name} is {rows[place]!r:.40}, among texts or sets. Remove it or convert it.")
    return SETS if SETS in kinds else DENSE if DENSE in kinds else STRINGS, rows


def _kind_of_point(point: object) -> InputKind | None:
    if isinstance(point, Set | Mapping):
        return SETS
    if isinstance(point, list | tuple):
        return None if not point else STRINGS if isinstance(point[0], str) else DENSE
    return STRINGS if isinstance(point, str) else DENSE


def as_matrix(values: Any, name: str) -> Any:
    """Check that values are a matrix of finite numbers, and convert them to float64.

    Dense input gives a contiguous array. Sparse input gives a CSR matrix with sorted columns and no stored zeros.
    """
    if not sparse.issparse(values):
        try:
            values = np.asarray(values)
            values = values if values.dtype.kind == "c" else np.asarray(values, np.float64, order="C")
        except ValueError as error:
            raise InputError(f"{name} must hold numbers, in rows of one length ({error}).") from error
    if values.dtype.kind == "c":
        raise InputError(f"Complex data not supported: {name} must hold real numbers.")
    if values.ndim != 2:
        raise InputError(f"{name} has the shape {values.shape}. Reshape your data to a row for each point.")
    if sparse.issparse(values):
        values = sparse.csr_matrix(values, dtype=np.float64)
        if not values.has_canonical_format or not values.data.all():
            values = values.copy()
            values.sum_duplicates()
            values.eliminate_zeros()
    stored = stored_values(values)
    if not -_LARGEST <= stored.min(initial=0) <= stored.max(initial=0) <= _LARGEST:
        raise InputError(f"{name} holds NaN, infinity or a value beyond {_LARGEST:g}. Remove or replace those values.")
    return values


def stored_values(matrix: Matrix) -> Array:
    """All values of a dense matrix, or the stored ones of a sparse matrix."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def check_suits(measure: Measure, kind: InputKind) -> None:
    """Raise InputError unless the measure takes this kind of input."""
    if kind not in measure.inputs:
        others = ", ".join(name for name, other in CATALOG.items() if kind in other.inputs)
        suited = " and ".join(map(_KINDS.__getitem__, measure.inputs))
        raise InputError(f"{measure.name} is for {suited}, not {_KINDS[kind]}. Convert them, or use one of: {others}.")


def check_weights(measure: Measure, matrix: Matrix) -> None:
    """Raise InputError if the matrix has negative values that the measure cannot take."""
    if measure.needs_non_negative and stored_values(matrix).min(initial=0) < 0:
        raise InputError(
            f"Negative values in data: {measure.name} needs weights of 0 or more. Use tanimoto, or idf='smooth'."
        )


def term_matrix(
    points: Sequence[str | Iterable[Hashable] | Mapping[Hashable, float]],
    analyzer: AnalyzerLike,
    columns: dict[Hashable, int],
) -> sparse.csr_matrix:
    """A row for each point: the term counts of a text or a token list, ones for a set, or a mapping's weights.

    Terms that `columns` lacks are added to it.
    """
    texts = [point for point in points if isinstance(point, str)]
    analysed = iter(as_analyzer(analyzer).many(texts) if texts else ())
    try:
        bags = [
            point if isinstance(point, Mapping) else Counter(next(analysed) if isinstance(point, str) else point)
            for point in points
        ]
    except TypeError as error:
        raise InputError(f"A list of tokens must hold only strings ({error}).") from error
    # Sorted, because the order of a set, and with it the rounding of sums, differs from process to process.
    for term in sorted(set(chain.from_iterable(bags)).difference(columns), key=repr):
        columns[term] = len(columns)
    weights = as_matrix([[weight for bag in bags for weight in bag.values()]], "A mapping")[0]
    parts = weights, [columns[term] for bag in bags for term in bag], np.cumsum([0, *map(len, bags)])
    return sparse.csr_matrix(parts, shape=(len(bags), len(columns)))
