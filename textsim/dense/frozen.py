"""What every dense model shares: rows of unit length, and the plain form in which it is stored."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.runtime.compiler import Array

FORMAT = 1


class Frozen(NamedTuple):
    settings: dict[str, Any]  # JSON values
    arrays: dict[str, Array]  # numbers only


def freeze(model: str, analyzer: Analyzer, words: Mapping[str, list[str]], arrays: dict[str, Array]) -> Frozen:
    return Frozen({"model": model, "format": FORMAT, "analyzer": analyzer.settings(), **words}, arrays)


def unit_rows(vectors: Array) -> Array:
    """As float32. A row of zeros stays one."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))[:, None]
    return np.divide(vectors, np.where(norms > 0, norms, 1), out=np.empty(vectors.shape, np.float32))
