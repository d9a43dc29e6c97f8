"""What every dense model shares: sums of vectors, rows of unit length, and the plain form in which it is stored."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.runtime.compiler import Array, kernel

FORMAT = 1


class Frozen(NamedTuple):
    """A model in a form that is stored without pickle.

    Attributes:
        settings: JSON values.
        arrays: Arrays of numbers, by name.
    """

    settings: dict[str, Any]
    arrays: dict[str, Array]


def freeze(model: str, analyzer: Analyzer, words: Mapping[str, list[str]], arrays: dict[str, Array]) -> Frozen:
    """The stored form of a model that `registry.MODELS` knows by the name `model`."""
    return Frozen({"model": model, "format": FORMAT, "analyzer": analyzer.settings(), **words}, arrays)


@kernel
def weighted_sums(weights: Array, columns: Array, bounds: Array, vectors: Array) -> Array:
    """A sparse matrix times `vectors`, in float32."""
    sums = np.zeros((len(bounds) - 1, vectors.shape[1]), np.float32)
    for row in range(len(sums)):
        total = sums[row]
        for place in range(bounds[row], bounds[row + 1]):
            weight, vector = np.float32(weights[place]), vectors[columns[place]]
            for dimension in range(len(total)):
                total[dimension] += weight * vector[dimension]
    return sums


@kernel
def unit_rows(vectors: Array) -> Array:
    """Scale each row to unit length, as float32. A row of zeros is left as it is."""
    units = np.empty(vectors.shape, np.float32)
    for row in range(len(units)):
        vector, unit, total = vectors[row], units[row], 0.0
        for value in vector:
            total += np.float64(value) * np.float64(value)
        norm = np.sqrt(total) if total > 0 else 1.0
        for dimension in range(len(unit)):
            unit[dimension] = vector[dimension] / norm
    return units
