"""The route that compares two texts."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field
from typing_extensions import TypedDict

from textsim.index import Index
from textsim.metrics import comparison
from textsim.web.schemas import Reply, Strict

Text = Annotated[str, Field(max_length=20_000)]


class Texts(Strict):
    first: Text
    second: Text


class Morph(TypedDict):
    """`shared` says whether the other text has the term too."""

    term: str
    tag: str | None
    shared: bool


class Comparison(TypedDict):
    similarities: dict[str, float]
    distances: dict[str, float]
    first: list[Morph]
    second: list[Morph]


def compare_routes(index: Index) -> APIRouter:
    router = APIRouter(tags=["Compare"])

    @router.post("/compare", response_model=Comparison)
    def compare(texts: Texts) -> Reply:
        """The scores of two texts, and their morphs under the index's analyzer."""
        analyzer = index.analyzer
        result = comparison.compare(texts.first, texts.second, analyzer=analyzer)
        first, second = (
            [Morph(term=each.term, tag=each.tag, shared=each.term in result.shared) for each in analyzer.tokens(text)]
            for text in (texts.first, texts.second)
        )
        return Reply(
            Comparison(similarities=result.similarities, distances=result.distances, first=first, second=second)
        )

    return router
