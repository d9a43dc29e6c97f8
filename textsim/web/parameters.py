"""Limits and kinds of argument that several routes share."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

LONGEST_QUERY = 1000
MOST_HITS = 100
DEEPEST_OFFSET = 10_000

Similarity = Literal["cosine", "jaccard", "dice", "weighted_jaccard", "overlap"]
ByVectors = Literal["dense", "hybrid"]
Metric = Literal["bm25", Similarity, ByVectors]

Id = Annotated[str, Field(max_length=4096)]
Filters = Annotated[
    list[Annotated[str, Field(max_length=LONGEST_QUERY, pattern=r"[^\s][\s\S]*[=<>]")]],
    Field(max_length=32, description="Conditions on metadata, such as `label=경제` or `rating>=8`. All must hold."),
]


class Strict(BaseModel):
    """A body in which a misspelt name or a wrong type is an error."""

    model_config = ConfigDict(extra="forbid", strict=True)


def metrics_on_offer(has_vectors: bool) -> list[str]:
    return [name for name in get_args(Metric) if has_vectors or name not in get_args(ByVectors)]
