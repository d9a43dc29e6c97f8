"""What each measure promises. Callers choose their algorithm by these declarations, and the tests hold them true."""

import math
from dataclasses import dataclass, replace
from typing import Any

from textsim.errors import InputError
from textsim.validation import check_choice, check_number

DENSE, SPARSE, SETS, STRINGS = "dense", "sparse", "sets", "strings"


@dataclass(frozen=True)
class Measure:
    """`range` and `is_metric` describe the distance, which is always symmetric.

    is_similarity: the distance is 1 - similarity. An empty vector is then similar to nothing, another one included.
    is_metric: the triangle inequality holds.
    inputs: the kinds of input that it suits. Lists of tokens count as strings.
    p: it is the Minkowski distance of this order, so a KD-tree applies.
    is_binary: it sees only which values are not zero.
    is_edit: it reads a string as characters, and not as terms.
    """

    name: str
    range: tuple[float, float] = (0.0, math.inf)
    is_similarity: bool = False
    is_metric: bool = False
    inputs: tuple[str, ...] = (DENSE, SPARSE, SETS, STRINGS)
    p: float | None = None
    parameters: tuple[str, ...] = ()
    is_binary: bool = False
    is_edit: bool = False
    needs_non_negative: bool = False


CATALOG = {
    measure.name: measure
    for measure in (
        Measure("euclidean", is_metric=True, p=2.0),
        Measure("sqeuclidean"),
        Measure("manhattan", is_metric=True, p=1.0),
        Measure("chebyshev", is_metric=True, p=math.inf),
        Measure("minkowski", is_metric=True, p=2.0, parameters=("p",)),
        Measure("canberra", is_metric=True),
        Measure("mahalanobis", is_metric=True, inputs=(DENSE,), parameters=("covariance",)),
        Measure("cosine", (0.0, 2.0), is_similarity=True),
        # A mean over terms would depend on the vocabulary, and so on the other texts.
        Measure("pearson", (0.0, 2.0), is_similarity=True, inputs=(DENSE, SPARSE)),
        Measure("haversine", is_metric=True, inputs=(DENSE,), parameters=("radius",)),
        Measure("jaccard", (0.0, 1.0), is_similarity=True, is_metric=True, is_binary=True),
        Measure("dice", (0.0, 1.0), is_similarity=True, is_binary=True),
        Measure("overlap", (0.0, 1.0), is_similarity=True, is_binary=True),
        Measure("weighted_jaccard", (0.0, 1.0), is_similarity=True, is_metric=True, needs_non_negative=True),
        Measure("tanimoto", (0.0, 4 / 3), is_similarity=True),
        Measure("hamming", is_metric=True, is_edit=True),
        Measure("levenshtein", is_metric=True, inputs=(DENSE, STRINGS), is_edit=True),
    )
}


def find_measure(name: str, **params: Any) -> Measure:
    """The declaration of a measure with these parameters, which it must know. Minkowski's depends on its `p`."""
    check_choice(name, "metric", CATALOG)
    measure = CATALOG[name]
    if unknown := params.keys() - {*measure.parameters, "analyzer"}:
        takes = f"It takes {', '.join(measure.parameters)}" if measure.parameters else "Leave it out"
        raise InputError(f"{name} has no parameter {min(unknown)!r}. {takes}.")
    if "p" not in params:
        return measure
    p = check_number(params["p"], "p", 0.01, math.inf)
    return replace(measure, p=p if p >= 1 else None, is_metric=p >= 1)
