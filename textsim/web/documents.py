"""Routes that describe the index, and read and write its documents and synonyms."""

import re
from itertools import islice
from typing import Annotated, Any, NotRequired

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from pydantic import Field
from typing_extensions import TypedDict

from textsim.document import Document, first_title
from textsim.engine.read.sources import FOLDER, TYPE
from textsim.errors import InputError
from textsim.index import Index
from textsim.web.executors import SlowJobQueue
from textsim.web.schemas import Filters, Id, Reply, Strict, file_name, metrics_on_offer, problems
from textsim.where.conditions import parse_filters

_VALUES_LISTED = 50
_PAGE_ID = re.compile(r"(.*#(?:page|slide)=)([0-9]{1,9})", re.DOTALL)
_PAGES_LOOKED_AT = 50  # a page without text is no document


class Info(TypedDict):
    """`revision` changes with every commit."""

    documents: int
    revision: str | None
    metrics: list[str]
    writable: bool


class Value(TypedDict):
    value: str | bool | int | float
    documents: int


class Facet(TypedDict):
    """`kind` is number, date or text. `values` are the most frequent of the `distinct` ones."""

    name: str
    kind: str
    distinct: int
    values: list[Value]


class Keyword(TypedDict):
    term: str
    score: float


class Keywords(TypedDict):
    """`value` is that of the field `by`, or null without it."""

    value: str | bool | int | float | None
    keywords: list[Keyword]


class Stored(TypedDict):
    """For a page or a slide, `previous` and `next` are the ids of its neighbours in the file."""

    id: str
    title: str | None
    text: str
    metadata: dict[str, Any]
    file: str | None
    location: str | None
    previous: NotRequired[str]
    next: NotRequired[str]


class NewDocument(Strict):
    id: Id = Field("", description="Replaces a document with this id. By default, the next number.")
    text: str
    metadata: dict[str, Any] = Field(default_factory=dict)


class Addition(Strict):
    documents: list[NewDocument] = Field(max_length=10_000)


class Changed(TypedDict):
    ids: list[str]


class StoredSynonyms(Strict):
    synonyms: list[list[str]] | dict[str, list[str]] = Field(
        description="Groups of words or phrases that stand for each other, or a mapping from one to those that it adds."
    )


def document_routes(index: Index, writable: bool) -> APIRouter:
    router, slow_jobs = APIRouter(tags=["Documents"]), SlowJobQueue(index)

    async def require_writable() -> None:
        if not writable:
            raise HTTPException(403, "This server is read-only. Start it with --writable.")

    @router.get("/info", response_model=Info)
    def info() -> Reply:
        """The size of the index, and what this server offers."""
        known = index.info()
        metrics = metrics_on_offer(known.get("vectors") is not None)
        return Reply(Info(documents=known["documents"], revision=index.revision(), metrics=metrics, writable=writable))

    @router.get("/fields", response_model=list[Facet])
    async def fields(request: Request, sources: bool = False) -> Reply:
        """The fields of the metadata or, with `sources`, the folders and types of files, with their frequent values."""
        names = (FOLDER, TYPE) if sources else None
        facets, _ = await slow_jobs.run(request, lambda: index.facets(_VALUES_LISTED, fields=names), ("facets", names))
        return Reply(
            [
                Facet(name=name, kind=kind, distinct=distinct, values=[Value(value=v, documents=n) for v, n in values])
                for name, (kind, distinct, values) in facets.items()
            ]
        )

    @router.get("/keywords", response_model=list[Keywords], responses=problems(404))
    async def keywords(
        request: Request,
        id: Annotated[list[Id], Query(default_factory=list, max_length=1000)],
        where: Annotated[Filters, Query(default_factory=list)],
        by: Annotated[str | None, Query(max_length=200)] = None,
        k: Annotated[int, Query(ge=1, le=100)] = 10,
    ) -> Reply:
        """The nouns that set the documents with an `id`, or that pass `where`, apart from the rest.

        With `by`, there is a list for each of that field's 50 most frequent values.
        """
        if by and id:
            raise InputError("Give either by or id, not both.")

        def find() -> list[Keywords]:
            chosen = parse_filters(where)
            lists = index.keywords_by(by, k, where=chosen) if by else {"": index.keywords(id or None, k, where=chosen)}
            return [
                Keywords(value=value if by else None, keywords=[Keyword(term=t, score=s) for t, s in found])
                for value, found in islice(lists.items(), _VALUES_LISTED)
            ]

        return Reply((await slow_jobs.run(request, find, ("keywords", tuple(id), tuple(where), by, k))).result)

    @router.get("/documents", response_model=Stored, responses=problems(404))
    def document(id: Annotated[Id, Query()]) -> Reply:
        """One document, with its whole text."""
        found = index[id]
        file = file_name(found.source.path if found.source else None)
        title, metadata = first_title(found.metadata), found.metadata
        stored = Stored(id=id, title=title, text=found.text, metadata=metadata, file=file, location=found.location)
        if previous := _neighbour(index, id, -1):
            stored["previous"] = previous
        if following := _neighbour(index, id, 1):
            stored["next"] = following
        return Reply(stored)

    @router.post("/documents", response_model=Changed, dependencies=[Depends(require_writable)])
    def add(body: Addition) -> Reply:
        """Add or replace documents: all of them, or on an error none."""
        return Reply(Changed(ids=index.add([Document(each.id, each.text, each.metadata) for each in body.documents])))

    @router.delete(
        "/documents", response_model=Changed, dependencies=[Depends(require_writable)], responses=problems(404)
    )
    def delete(id: Annotated[list[Id], Query(min_length=1, max_length=1000)]) -> Reply:
        """Delete documents. If any id is unknown, none is deleted."""
        index.delete(id)
        return Reply(Changed(ids=list(dict.fromkeys(id))))

    @router.get("/synonyms", response_model=StoredSynonyms)
    def synonyms() -> Reply:
        """The synonyms that apply to every search."""
        return Reply({"synonyms": index.synonyms()})

    @router.put("/synonyms", response_model=StoredSynonyms, dependencies=[Depends(require_writable)])
    def set_synonyms(body: StoredSynonyms) -> Reply:
        """Replace the stored synonyms. An empty list removes them."""
        index.set_synonyms(body.synonyms)
        return synonyms()

    return router


def _neighbour(index: Index, id: str, step: int) -> str | None:
    """The nearest stored page of the same file, in one direction."""
    page = _PAGE_ID.fullmatch(id)
    if not page:
        return None
    ids = (f"{page[1]}{int(page[2]) + step * distance}" for distance in range(1, _PAGES_LOOKED_AT + 1))
    return next((each for each in ids if each in index), None)
