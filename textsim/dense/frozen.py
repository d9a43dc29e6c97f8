"""What every dense model shares: how it encodes texts, and the plain form in which it is stored."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.errors import InputError
from textsim.runtime.compiler import Array

FORMAT = 1


class Frozen(NamedTuple):
    settings: dict[str, Any]  # JSON values
    arrays: dict[str, Array]  # numbers only


def freeze(model: str, analyzer: Analyzer, words: Mapping[str, list[str]], arrays: dict[str, Array]) -> Frozen:
    return Frozen({"model": model, "format": FORMAT, "analyzer": analyzer.settings(), **words}, arrays)


def stored_analyzer(settings: Mapping[str, Any], given: Analyzer | None) -> Analyzer:
    stored = settings["analyzer"]
    if given is None and not isinstance(stored["tokenizer"], str):
        raise InputError(f"The model was fitted with the function {stored['tokenizer']['function']}. Pass analyzer=.")
    if given is not None and given.settings() != stored:
        raise InputError("The model was fitted with other analyzer settings. Pass the same analyzer, or refit it.")
    return given or Analyzer(**stored)


def unit_rows(vectors: Array) -> Array:
    """As float32. A row of zeros stays one."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))[:, None]
    return np.divide(vectors, np.where(norms > 0, norms, 1), out=np.empty(vectors.shape, np.float32))
