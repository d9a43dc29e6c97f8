"""The measures and their properties. Callers choose their algorithm by these, and the tests check them."""

import math
from dataclasses import dataclass, replace
from typing import Final, Literal

from textsim.choices import MeasureName
from textsim.errors import InputError
from textsim.validation import check_choice, check_number

InputKind = Literal["dense", "sparse", "sets", "strings"]
DENSE: Final = "dense"
SPARSE: Final = "sparse"
SETS: Final = "sets"
STRINGS: Final = "strings"


@dataclass(frozen=True)
class Measure:
    """The properties of a measure. Its distance is always symmetric.

    Attributes:
        name: Its name, such as "cosine".
        range: The lowest and the highest distance.
        is_similarity: Whether the distance is 1 - similarity. If so, an empty vector has similarity 0 with everything.
        is_metric: Whether the distance keeps the triangle inequality.
        inputs: The kinds of input that it takes. Lists of tokens count as strings.
        p: Its order if it is a Minkowski metric, to which a KD-tree applies. Otherwise None.
        parameters: The names of its own parameters.
        is_binary: Whether it sees only which values are not zero.
        is_edit: Whether it reads a string as characters, and not as terms.
        needs_non_negative: Whether it refuses negative values.
    """

    name: MeasureName
    range: tuple[float, float] = (0.0, math.inf)
    is_similarity: bool = False
    is_metric: bool = False
    inputs: tuple[InputKind, ...] = (DENSE, SPARSE, SETS, STRINGS)
    p: float | None = None
    parameters: tuple[str, ...] = ()
    is_binary: bool = False
    is_edit: bool = False
    needs_non_negative: bool = False


CATALOG: dict[str, Measure] = {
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


def find_measure(name: str, **params: object) -> Measure:
    """Look up the properties of a measure.

    Args:
        name: The measure, such as "cosine".
        **params: Its parameters, as for `pairwise_distances`. Minkowski's properties depend on `p`.

    Returns:
        Its properties.

    Raises:
        InputError: If the name is unknown, the measure has no such parameter, or `p` is not a number from 0.01 up.

    Example:
        >>> find_measure("jaccard").is_metric, find_measure("minkowski", p=0.5).is_metric
        (True, False)
    """
    check_choice(name, "metric", CATALOG)
    measure = CATALOG[name]
    unknown = params.keys() - {*measure.parameters, "analyzer"}
    if unknown:
        takes = f"It takes {', '.join(measure.parameters)}" if measure.parameters else "Leave it out"
        raise InputError(f"{name} has no parameter {min(unknown)!r}. {takes}.")
    if "p" not in params:
        return measure
    p = check_number(params["p"], "p", 0.01, math.inf)
    return replace(measure, p=p if p >= 1 else None, is_metric=p >= 1)
