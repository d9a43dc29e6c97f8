"""Routes that rank documents and complete queries."""

import functools
import re
from bisect import bisect_left
from collections.abc import Callable, Coroutine, Sequence
from typing import Annotated, Any, NotRequired, get_origin, get_type_hints
from urllib.parse import parse_qsl

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from typing_extensions import TypedDict

from textsim.choices import MatchMode, Metric, PassageMetric
from textsim.document import first_title
from textsim.index import Index
from textsim.report.snippets import snippet_stretches
from textsim.search.results import Hit, Passage, highlights_between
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
from textsim.where.facets import Counts, Range

_SNIPPET_CHARACTERS = 200
_MOST_HIGHLIGHTS, _MOST_COLLAPSED, _MOST_VALUES = 1000, 100, 50
_HIGHLIGHT_REACH = 100_000  # characters on each side of a passage
_DEFAULT_METRIC = "By default hybrid if the index is semantic, and otherwise"
_WORD = re.compile(r"\S")
_LAST_WORD = re.compile(r"(?<!\w)\w+\Z")
_MUCH_MORE_FREQUENT = 10

_FieldName = Annotated[str, Field(max_length=LONGEST_QUERY)]


class Ranking(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not pass for none

    k: int = Field(10, ge=1, le=MOST_HITS)
    offset: int = Field(0, ge=0, le=DEEPEST_OFFSET)
    where: Filters = Field(default_factory=list)
    highlight: bool = Field(False, description="Find the matches, and make each snippet the best passage.")
    explain: bool = Field(False, description="Give each term's share of the score.")


class Asking(Ranking):
    q: str = Field(max_length=LONGEST_QUERY)
    syntax: bool = Field(
        False, description='Read +word, -word, "a phrase", AND, OR, NOT, brackets, field:word and prefix* as clauses.'
    )


class Search(Asking):
    metric: Metric | None = Field(None, description=f"{_DEFAULT_METRIC} bm25.")
    suggest: bool = Field(False, description="Work out `did_you_mean`.")
    typing: bool = Field(False, description="The last word may be unfinished, even in the middle of a syllable.")
    match: MatchMode | None = Field(None, description="The words that a hit needs. By default any, or all with `sort`.")
    sort: list[_FieldName] = Field(
        default_factory=list, max_length=8, description="Fields to order by, with - before one for the greatest first."
    )
    collapse: bool = Field(False, description="Give one hit for near-duplicates.")
    total: bool = Field(False, description="Count all the matches.")
    facet: list[_FieldName] = Field(
        default_factory=list, max_length=32, description="Fields whose values are counted over all the matches."
    )
    multiselect: bool = Field(False, description="Count each facet without the filters on its own field.")


class PassageSearch(Asking):
    k: int = Field(5, ge=1, le=MOST_HITS)
    metric: PassageMetric | None = Field(None, description=f"{_DEFAULT_METRIC} bm25.")


class Similar(Ranking):
    id: Id
    metric: Metric | None = Field(None, description=f"{_DEFAULT_METRIC} cosine.")


class Completing(BaseModel):
    q: str = Field(max_length=LONGEST_QUERY)
    k: int = Field(6, ge=1, le=MOST_HITS)


class Share(TypedDict):
    term: str
    score: float
    kind: str
    field: str


class Excerpt(TypedDict):
    """`text` is the slice of the document from `start` to `end`, in code points, and `section` the heading above it."""

    start: int
    end: int
    text: str
    section: str | None


class Named(TypedDict):
    """`file` is a name without its folder."""

    id: str
    title: str | None
    file: str | None
    location: str | None


class Found(Named):
    """`highlights` are slices of the document's whole text, and `title_highlights` of its title, in code points.

    `collapsed` has the first ids of the `collapsed_count` near-duplicates that the hit stands for.
    """

    score: float
    snippet: list[Piece]
    metadata: dict[str, Any]
    passage: NotRequired[Excerpt]
    highlights: NotRequired[list[tuple[int, int]]]
    title_highlights: NotRequired[list[tuple[int, int]]]
    explanation: NotRequired[list[Share]]
    collapsed: NotRequired[list[str]]
    collapsed_count: NotRequired[int]


class Page(TypedDict):
    """`metric` is the one that ranked the hits."""

    hits: list[Found]
    has_more: bool
    metric: Metric


class Count(TypedDict):
    """A value of a field, or a range of dates or numbers with the filters that keep just its documents."""

    value: str | bool | int | float
    documents: int
    where: NotRequired[list[str]]


class PassageResults(Page):
    corrections: dict[str, str]


class Results(PassageResults):
    """`searched` is the query, with its last word completed if `typing` called for that."""

    searched: str
    did_you_mean: str | None
    total: NotRequired[int]
    facets: NotRequired[dict[str, list[Count]]]


class SimilarResults(Page):
    like: Named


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

    async def passages(asked: Annotated[PassageSearch, Query()]) -> Reply:
        """The passages that best answer a query. A document may give several."""
        return await worker.run(lambda: Reply(_passages(index, asked)))

    async def similar(asked: Annotated[Similar, Query()]) -> Reply:
        """The documents most like a stored one."""
        return await worker.run(lambda: Reply(_similar(index, asked)))

    async def complete(asked: Annotated[Completing, Query()]) -> Reply:
        """The query with its last word completed in several ways, the most frequent first."""
        return await worker.run(lambda: Reply(_complete(index, asked.q, asked.k)))

    add = functools.partial(app.router.add_api_route, tags=["Search"], route_class_override=QueryRoute)
    add("/api/search", search, response_model=Results, responses=responses)
    add("/api/passages", passages, response_model=PassageResults, responses=responses)
    add("/api/similar", similar, response_model=SimilarResults, responses=responses | problems(404))
    add("/api/complete", complete, response_model=Completions, responses=responses)


def _search(index: Index, asked: Search) -> Results:
    is_unfinished = asked.typing and not (asked.syntax and asked.q.endswith((" AND", " OR", " NOT")))
    query = _with_last_word_completed(index, asked.q) if is_unfinished else asked.q
    metric, where = asked.metric or index.default_metric(), parse_filters(asked.where) or {}
    match = asked.match or ("all" if asked.sort else "any")
    search = functools.partial(index.search, query, metric=metric, syntax=asked.syntax, match=match)
    filtered = [field for field in dict.fromkeys(asked.facet) if asked.multiselect and field in where]
    counted = [field for field in asked.facet if field not in filtered] if asked.total or asked.facet else None
    hits = search(
        asked.k + 1, where=where, offset=asked.offset, sort=asked.sort, facets=counted, collapse=asked.collapse
    )
    page, suggestion = _page(hits, asked, metric), hits.did_you_mean if asked.suggest else None
    results = Results(
        hits=page["hits"],
        has_more=page["has_more"],
        metric=metric,
        searched=query,
        corrections=hits.corrections,
        did_you_mean=suggestion,
    )
    if counted is not None:
        facets = dict(hits.facets)
        for field in filtered:
            facets |= search(0, where={name: where[name] for name in where if name != field}, facets=[field]).facets
        results["total"] = hits.total
        results["facets"] = {field: _counts(field, facets[field]) for field in asked.facet}
    return results


def _counts(field: str, facet: Counts) -> list[Count]:
    """The most frequent values, or every range."""
    counts = []
    for value, documents in facet.items():
        if isinstance(value, Range):
            filters = [f"{field}{relation}{bound}" for relation, bound in value.where.items()]
            counts.append(Count(value=str(value), documents=documents, where=filters))
        elif len(counts) < _MOST_VALUES:
            counts.append(Count(value=value, documents=documents))
        else:
            break
    return counts


def _passages(index: Index, asked: PassageSearch) -> PassageResults:
    metric, where = asked.metric or index.default_metric(), parse_filters(asked.where)
    found = index.passages(asked.q, asked.k + 1, metric, where, offset=asked.offset, syntax=asked.syntax)
    return PassageResults(**_page(found, asked, metric), corrections=found.corrections)


def _similar(index: Index, asked: Similar) -> SimilarResults:
    metric = asked.metric or ("hybrid" if index.default_metric() == "hybrid" else "cosine")
    hits = index.similar(asked.id, asked.k + 1, metric, parse_filters(asked.where), offset=asked.offset)
    document = index[asked.id]
    file = file_name(document.source.path if document.source else None)
    like = Named(id=asked.id, title=first_title(document.metadata), file=file, location=document.location)
    return SimilarResults(**_page(hits, asked, metric), like=like)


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


def _page(hits: Sequence[Hit], asked: Ranking, metric: Metric) -> Page:
    """`hits` has one more than was asked for, if there is one."""
    has_more = len(hits) > asked.k and asked.offset + asked.k <= DEEPEST_OFFSET
    return {"hits": [_found(hit, asked) for hit in hits[: asked.k]], "has_more": has_more, "metric": metric}


def _opening(text: str) -> list[Piece]:
    if 0 < len(text) <= _SNIPPET_CHARACTERS:
        return [{"text": text, "marked": False}]
    return pieces(snippet_stretches(text, [], _SNIPPET_CHARACTERS))


def _marked_passage(hit: Hit, passage: Passage) -> list[Piece]:
    """With … on each side where the document goes on."""
    marked = pieces(snippet_stretches(passage.text, passage.highlights, len(passage.text)))
    if passage is hit:
        return marked
    ellipsis = [Piece(text="…", marked=False)]
    has_before, has_after = _WORD.search(hit.text, 0, passage.start), _WORD.search(hit.text, passage.end)
    return ellipsis * bool(has_before) + marked + ellipsis * bool(has_after)


def _highlights_around(hit: Hit, passage: Passage) -> list[tuple[int, int]]:
    """Of very many, those nearest to the passage."""
    if passage is hit:
        return [(start + passage.start, end + passage.start) for start, end in hit.highlights]
    if len(hit.text) <= _HIGHLIGHT_REACH:
        highlights = hit.highlights  # found for all the hits in one pass
    else:
        highlights = highlights_between(hit, max(passage.start - _HIGHLIGHT_REACH, 0), passage.end + _HIGHLIGHT_REACH)
    first = bisect_left(highlights, (passage.start, 0)) - _MOST_HIGHLIGHTS // 2
    first = max(min(first, len(highlights) - _MOST_HIGHLIGHTS), 0)
    return highlights[first : first + _MOST_HIGHLIGHTS]


def _found(hit: Hit, asked: Ranking) -> Found:
    passage = hit.passage if asked.highlight or isinstance(hit, Passage) else None
    found: Found = {
        "id": hit.id,
        "score": hit.score,
        "title": hit.title,
        "snippet": _marked_passage(hit, passage) if passage and asked.highlight else _opening(hit.text),
        "metadata": hit.metadata,
        "file": file_name(hit.source),
        "location": hit.location,
    }
    if passage:
        found["passage"] = Excerpt(start=passage.start, end=passage.end, text=passage.text, section=passage.section)
    if passage and asked.highlight:
        found["highlights"] = _highlights_around(hit, passage)
        found["title_highlights"] = hit.title_highlights[:_MOST_HIGHLIGHTS]
    if asked.explain:
        found["explanation"] = [
            Share(term=term, score=score, kind=kind, field=field) for term, score, kind, field in hit.explain()
        ]
    if hit.collapsed:
        found["collapsed"], found["collapsed_count"] = hit.collapsed[:_MOST_COLLAPSED], len(hit.collapsed)
    return found
