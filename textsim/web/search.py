"""Routes that rank documents and complete queries."""

import functools
import re
from collections.abc import Callable, Coroutine, Sequence
from typing import Annotated, Any, NotRequired, get_origin, get_type_hints
from urllib.parse import parse_qsl

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from typing_extensions import TypedDict

from textsim.choices import Metric
from textsim.index import Index
from textsim.report.snippets import snippet_stretches
from textsim.search.results import Hit
from textsim.web.executors import SearchThread
from textsim.web.schemas import (
    DEEPEST_OFFSET,
    LONGEST_QUERY,
    MOST_HITS,
    Filters,
    Id,
    Piece,
    Reply,
    Responses,
    file_name,
    pieces,
    problems,
)
from textsim.where.conditions import parse_filters

_SNIPPET_CHARACTERS = 200
_MOST_HIGHLIGHTS = 1000
_LAST_WORD = re.compile(r"(?<!\w)\w+\Z")
_MUCH_MORE_FREQUENT = 10


class Ranking(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not pass for none

    k: int = Field(10, ge=1, le=MOST_HITS)
    offset: int = Field(0, ge=0, le=DEEPEST_OFFSET)
    where: Filters = Field(default_factory=list)
    highlight: bool = Field(False, description="Find the matches, and move each snippet to them.")
    explain: bool = Field(False, description="Give each term's share of the score.")


class Search(Ranking):
    q: str = Field(max_length=LONGEST_QUERY)
    metric: Metric = "bm25"
    syntax: bool = Field(
        False, description='Read +word and a AND b as required, -word as excluded and "some words" as a phrase.'
    )
    suggest: bool = Field(False, description="Work out `did_you_mean`.")
    typing: bool = Field(False, description="The last word may be unfinished, even in the middle of a syllable.")


class Similar(Ranking):
    id: Id
    metric: Metric = "cosine"


class Completing(BaseModel):
    q: str = Field(max_length=LONGEST_QUERY)
    k: int = Field(6, ge=1, le=MOST_HITS)


class Share(TypedDict):
    term: str
    score: float
    kind: str
    field: str


class Found(TypedDict):
    """`highlights` are slices of the document's whole text, and `title_highlights` of its title, in code points.

    `file` is a name without its folder.
    """

    id: str
    score: float
    title: str | None
    snippet: list[Piece]
    metadata: dict[str, Any]
    file: str | None
    location: str | None
    highlights: NotRequired[list[tuple[int, int]]]
    title_highlights: NotRequired[list[tuple[int, int]]]
    explanation: NotRequired[list[Share]]


class Page(TypedDict):
    hits: list[Found]
    has_more: bool


class Results(Page):
    """`searched` is the query, with its last word completed if `typing` called for that."""

    searched: str
    corrections: dict[str, str]
    did_you_mean: str | None


class Completions(TypedDict):
    queries: list[str]


class QueryRoute(APIRoute):
    """A route whose one argument, `asked`, is a model of the query string.

    FastAPI describes it as usual, but pydantic alone reads the request: FastAPI's general way of filling arguments
    takes longer than a search does.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[object, object, Response]]:
        model: type[BaseModel] = get_type_hints(self.endpoint)["asked"]
        lists = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}

        async def handle(request: Request) -> Response:
            pairs = parse_qsl(request.scope["query_string"].decode("latin-1"), keep_blank_values=True)
            values: dict[str, object] = dict(pairs)
            for name in lists & values.keys():
                values[name] = [value for key, value in pairs if key == name]
            try:
                asked = model.model_validate(values)
            except ValidationError as error:
                faults = [each | {"loc": ("query", *each["loc"])} for each in error.errors()]
                raise RequestValidationError(faults) from None
            reply: Response = await self.endpoint(asked)
            return reply

        return handle


def add_search_routes(app: FastAPI, index: Index, responses: Responses) -> None:
    """Every keystroke calls these, so they go on the application itself: an included router takes longer to match."""
    worker = SearchThread()

    async def search(asked: Annotated[Search, Query()]) -> Reply:
        """The best documents for a query."""
        return await worker.run(lambda: Reply(_search(index, asked)))

    async def similar(asked: Annotated[Similar, Query()]) -> Reply:
        """The documents most like a stored one."""
        return await worker.run(lambda: Reply(_similar(index, asked)))

    async def complete(asked: Annotated[Completing, Query()]) -> Reply:
        """The query with its last word completed in several ways, the most frequent first."""
        return await worker.run(lambda: Reply(_complete(index, asked.q, asked.k)))

    add = functools.partial(app.router.add_api_route, tags=["Search"], route_class_override=QueryRoute)
    add("/api/search", search, response_model=Results, responses=responses)
    add("/api/similar", similar, response_model=Page, responses=responses | problems(404))
    add("/api/complete", complete, response_model=Completions, responses=responses)


def _search(index: Index, asked: Search) -> Results:
    query, where = _with_last_word_completed(index, asked.q) if asked.typing else asked.q, parse_filters(asked.where)
    hits = index.search(query, asked.k + 1, asked.metric, where, offset=asked.offset, syntax=asked.syntax)
    suggestion = hits.did_you_mean if asked.suggest else None
    return Results(**_page(hits, asked), searched=query, corrections=hits.corrections, did_you_mean=suggestion)


def _similar(index: Index, asked: Similar) -> Page:
    hits = index.similar(asked.id, asked.k + 1, asked.metric, parse_filters(asked.where), offset=asked.offset)
    return _page(hits, asked)


def _complete(index: Index, query: str, k: int) -> Completions:
    word = _LAST_WORD.search(query)
    return {"queries": [query[: word.start()] + match.term for match in index.complete(word[0], k)] if word else []}


def _with_last_word_completed(index: Index, query: str) -> str:
    """Complete a half-typed last word, such as 고굼 to 고구마, if the completion is far more frequent than it."""
    word = _LAST_WORD.search(query)
    if not word or word[0].isdecimal():
        return query
    best = index.complete(word[0], 1)
    if not best:
        return query
    own = [each.frequency for each in index.suggest(word[0], 1, 0) if each.term.casefold() == word[0].casefold()]
    return query[: word.start()] + best[0].term if best[0].frequency >= _MUCH_MORE_FREQUENT * sum(own) else query


def _page(hits: Sequence[Hit], asked: Ranking) -> Page:
    """`hits` has one more than was asked for, if there is one."""
    has_more = len(hits) > asked.k and asked.offset + asked.k <= DEEPEST_OFFSET
    return {"hits": [_found(hit, asked) for hit in hits[: asked.k]], "has_more": has_more}


def _snippet(text: str, highlights: list[tuple[int, int]]) -> list[Piece]:
    if not highlights and 0 < len(text) <= _SNIPPET_CHARACTERS:
        return [{"text": text, "marked": False}]
    return pieces(snippet_stretches(text, highlights, _SNIPPET_CHARACTERS))


def _found(hit: Hit, asked: Ranking) -> Found:
    highlights = hit.highlights[:_MOST_HIGHLIGHTS] if asked.highlight else []
    found: Found = {
        "id": hit.id,
        "score": hit.score,
        "title": hit.title,
        "snippet": _snippet(hit.text, highlights),
        "metadata": hit.metadata,
        "file": file_name(hit.source),
        "location": hit.location,
    }
    if asked.highlight:
        found["highlights"] = highlights
        found["title_highlights"] = hit.title_highlights[:_MOST_HIGHLIGHTS]
    if asked.explain:
        found["explanation"] = [
            Share(term=term, score=score, kind=kind, field=field) for term, score, kind, field in hit.explain()
        ]
    return found
