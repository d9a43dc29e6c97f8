"""The routes that compare two texts, and new documents with the stored ones."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field
from typing_extensions import TypedDict

from textsim.choices import Similarity
from textsim.dedup import defaults
from textsim.document import Document
from textsim.index import Index
from textsim.metrics import comparison
from textsim.report.snippets import marked_stretches
from textsim.reuse.find import scan
from textsim.web.schemas import Filters, Piece, Reply, Strict, pieces
from textsim.where.conditions import parse_filters

Text = Annotated[str, Field(max_length=20_000)]


class Texts(Strict):
    first: Text
    second: Text
    min_length: int = Field(20, ge=5, le=20_000, description="The fewest letters of a shared passage.")


class Morph(TypedDict):
    """`shared` says whether the other text has the term too."""

    term: str
    tag: str | None
    shared: bool


class Passages(TypedDict):
    """A whole text, with the passages marked that the other has too. `share` is their part of its letters."""

    text: list[Piece]
    share: float


class Comparison(TypedDict):
    similarities: dict[str, float]
    distances: dict[str, float]
    first: list[Morph]
    second: list[Morph]
    passages: list[Passages]  # of the first text and of the second


class Candidate(Strict):
    text: Text
    metadata: dict[str, Any] = Field(default_factory=dict, description="A title counts, as it does for copies.")


class Candidates(Strict):
    documents: list[Candidate] = Field(max_length=20)
    threshold: float = Field(defaults.THRESHOLD, ge=0.5, le=1)
    metric: Similarity = defaults.METRIC
    where: Filters = Field(default_factory=list)


class Matched(TypedDict):
    """`kind` is what the new document is to this stored one: identical, copy, contained or similar."""

    id: str
    score: float
    kind: str


def _shared_passages(text: str, other: str, min_length: int) -> Passages:
    found = scan([text], [other], min_length)
    stretches = marked_stretches(text, [(each.start, each.end) for each in found.reuse(max_gap=0)])
    letters = len(found.letters.codes) - found.corpus.split
    return Passages(text=pieces(stretches), share=int(found.spans.new_letters().sum()) / max(letters, 1))


def compare_routes(index: Index) -> APIRouter:
    router = APIRouter(tags=["Compare"])

    @router.post("/compare", response_model=Comparison)
    def compare(texts: Texts) -> Reply:
        """The scores of two texts, their morphs under the index's analyzer, and the passages that they share."""
        analyzer = index.analyzer
        result = comparison.compare(texts.first, texts.second, analyzer=analyzer)
        first, second = (
            [Morph(term=each.term, tag=each.tag, shared=each.term in result.shared) for each in analyzer.tokens(text)]
            for text in (texts.first, texts.second)
        )
        sides = (texts.first, texts.second), (texts.second, texts.first)
        passages = [_shared_passages(text, other, texts.min_length) for text, other in sides]
        return Reply(
            Comparison(
                similarities=result.similarities,
                distances=result.distances,
                first=first,
                second=second,
                passages=passages,
            )
        )

    @router.post("/matches", response_model=list[list[Matched]])
    def matches(asked: Candidates) -> Reply:
        """For each new document, every stored one within the threshold, the best first. Nothing is added."""
        documents = [Document("", each.text, each.metadata) for each in asked.documents]
        found = index.matches(documents, asked.threshold, asked.metric, parse_filters(asked.where))
        return Reply([[Matched(id=hit.id, score=hit.score, kind=hit.kind) for hit in hits] for hits in found])

    return router
