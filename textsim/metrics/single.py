"""The distance of one plain pair, for which setting up matrices would take far longer than measuring."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import repeat
from typing import Any

import numpy as np

from textsim.metrics.catalog import CATALOG, SETS
from textsim.metrics.edits import SCORERS, composed
from textsim.metrics.inputs import as_analyzer
from textsim.metrics.products import measure_pair
from textsim.metrics.vectors import FORMULAS, GAP_RULES, shared_rule

_BAGS = (str, set, frozenset)
_KERNEL_ARGUMENTS = {
    name: (GAP_RULES.get(name, shared_rule(name)), FORMULAS.get(name, -1), measure.is_binary, measure.range[1])
    for name, measure in CATALOG.items()
    if SETS in measure.inputs and not measure.parameters
}


def plain_distance(a: Any, b: Any, name: str, analyzer: Any) -> float:
    """NaN for whatever needs `pairwise_distances`: other inputs and measures, extreme values, and all mistakes."""
    if name in SCORERS and (type(a) is str or type(b) is str):
        return float(SCORERS[name](composed(a), composed(b))) if type(a) is type(b) else math.nan
    if name not in _KERNEL_ARGUMENTS:
        return math.nan
    if type(a) in _BAGS and type(b) in _BAGS:
        one, other = (Counter(as_analyzer(analyzer)(point) if type(point) is str else point) for point in (a, b))
        return bag_distance(one, other, name)
    if type(a) is type(b) is np.ndarray and a.ndim == 1 and a.shape == b.shape and a.dtype.kind == b.dtype.kind == "f":
        return _vector_distance(a.astype(float), b.astype(float), name)  # copies, of the one type that is compiled
    return math.nan


def bag_distance(one: Mapping[Any, int], other: Mapping[Any, int], name: str) -> float:
    terms = {**one, **other}
    a, b = (np.fromiter(map(bag.get, terms, repeat(0)), float, len(terms)) for bag in (one, other))
    return _vector_distance(a, b, name)


def _vector_distance(a: Any, b: Any, name: str) -> float:
    distance = measure_pair(a, b, *_KERNEL_ARGUMENTS[name])
    return math.sqrt(distance) if name == "euclidean" else distance
