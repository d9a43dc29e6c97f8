"""Routes for reviewing duplicates. The library decides what is dropped, and the index is never changed."""

import contextlib
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import Field
from typing_extensions import TypedDict

from textsim import Index
from textsim.dedup import results
from textsim.errors import UnknownIdError
from textsim.report.differences import marked_sides
from textsim.report.export import write_cleaned
from textsim.report.groups import MEMBERS_SHOWN, group_pairs
from textsim.search.filters import parse_filters
from textsim.web.lane import Lane, Outcome
from textsim.web.parameters import Filters, Id, Similarity, Strict
from textsim.web.replies import Piece, Reply, pieces, problems

# Below this nearly every pair qualifies, and one request could hold the lane for hours.
LOWEST_THRESHOLD = 0.3


class Choices(Strict):
    """The options of `Index.duplicates`."""

    threshold: float = Field(0.8, ge=LOWEST_THRESHOLD, le=1)
    metric: Similarity = "cosine"
    drop: Literal["copies", "similar", "identical"] = "copies"
    keep: str = Field("first", max_length=200, pattern="^(first|last|longest|(max|min):.+)$")
    within: str | None = Field(None, max_length=200)
    where: Filters = Field(default_factory=list)
    prefer: list[Id] = Field(
        default_factory=list, max_length=5000, description="Ids to keep before others. Deleted ones are passed over."
    )


class Listing(Choices):
    offset: int = Field(0, ge=0, description="The groups to skip.")
    k: int = Field(10, ge=0, le=50, description="The groups to list.")
    pairs: int = Field(MEMBERS_SHOWN, ge=1, le=200, description="The most pairs for a group.")


class Download(Choices):
    part: Literal["kept", "dropped"] = "kept"
    format: Literal["csv", "tsv", "jsonl", "xlsx"] = "csv"
    revision: str | None = Field(None, max_length=64, description="Fail unless the index is still as it was reviewed.")


class Side(TypedDict):
    id: str
    text: list[Piece]


class Pair(TypedDict):
    """`dropped_as` is identical, copy or similar, or null where the other document is kept too."""

    kept: Side
    other: Side
    score: float
    dropped_as: str | None


class Group(TypedDict):
    number: int
    documents: int
    dropped: int
    pairs: list[Pair]


class Counts(TypedDict):
    documents: int
    groups: int
    identical: int
    copies: int
    similar: int
    dropped: int
    kept: int


class Review(TypedDict):
    """`stale` says that a commit came during the work. The texts are then the newer, and a group may be missing."""

    revision: str | None
    stale: bool
    counts: Counts
    groups: list[Group]


class Plot(TypedDict):
    """`elbow` is a distance, which is 1 − score. The SVG holds no stored text."""

    svg: str
    elbow: float
    points: int


class _Findings(NamedTuple):
    """`Duplicates` without its list of everything kept, which is as long as the index."""

    groups: list[results.Group]
    dropped: dict[str, results.Dropped]
    counts: Counts


def duplicate_routes(index: Index) -> APIRouter:
    router, lane = APIRouter(prefix="/duplicates", tags=["Duplicates"]), Lane(index)

    async def findings(request: Request, choices: Choices) -> Outcome[_Findings]:
        key = choices.model_dump_json(include=set(Choices.model_fields))
        return await lane.run(request, lambda: _find(index, choices), key, _documents_listed)

    @router.post("", response_model=Review)
    async def review(request: Request, asked: Listing) -> Reply:
        """The counts, and some groups with their differences marked. On a large index this takes seconds."""
        return await run_in_threadpool(_review, index, await findings(request, asked), asked)

    @router.get("/plot", response_model=Plot)
    async def plot(
        request: Request,
        metric: Similarity = "cosine",
        threshold: Annotated[float, Query(ge=LOWEST_THRESHOLD, le=1)] = 0.8,
    ) -> Reply:
        """The distance from each document of a sample to its nearest other one, with the threshold marked."""
        graph, _ = await lane.run(request, lambda: index.k_distances(1, metric), ("plot", metric))
        return Reply(Plot(svg=graph.svg(1 - threshold), elbow=graph.elbow, points=len(graph.distances)))

    @router.post(
        "/download",
        response_class=FileResponse,
        responses={200: {"content": {"application/octet-stream": {}}}} | problems(409),
    )
    async def download(request: Request, asked: Download, folder: Annotated[Path, Depends(_scratch)]) -> FileResponse:
        """The cleaned corpus, or the record of what is dropped from it."""
        found, revision = await findings(request, asked)

        def require_unchanged() -> None:
            # A later commit may have deleted the very document that another is dropped for.
            if index.revision() != revision or asked.revision not in (None, revision):
                raise HTTPException(409, "The index has changed. Review the duplicates again, and then download.")

        def write() -> Path:
            require_unchanged()
            try:
                output, dropped = folder / f"clean.{asked.format}", list(found.dropped.values())
                return write_cleaned(index, dropped, output, stored=True, hide_paths=True)[asked.part == "dropped"]
            finally:
                require_unchanged()

        path, _ = await lane.run(request, write)
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)

    return router


async def _scratch() -> AsyncIterator[Path]:
    with tempfile.TemporaryDirectory(prefix="textsim-") as folder:
        yield Path(folder)


def _find(index: Index, choices: Choices) -> _Findings:
    found = index.duplicates(
        choices.threshold,
        choices.metric,
        choices.drop,
        choices.within,
        keep=choices.keep,
        where=parse_filters(choices.where),
        prefer=[id for id in choices.prefer if id in index],
    )
    counts = Counts(
        documents=len(found.keep) + len(found.dropped),
        groups=len(found.groups),
        identical=found.tally.identical,
        copies=found.tally.copies,
        similar=found.tally.similar,
        dropped=len(found.dropped),
        kept=len(found.keep),
    )
    return _Findings(found.groups, {each.id: each for each in found.dropped}, counts)


def _documents_listed(found: _Findings) -> int:
    return sum(len(group.ids) for group in found.groups)


def _review(index: Index, outcome: Outcome[_Findings], asked: Listing) -> Reply:
    (groups, dropped, counts), revision = outcome
    listed = []
    for number, group in enumerate(groups[asked.offset : asked.offset + asked.k], asked.offset):
        with contextlib.suppress(UnknownIdError):  # deleted since, which `stale` reports
            pairs = [_pair(index, *each) for each in group_pairs(group, dropped, asked.pairs)]
            lost = sum(id in dropped for id in group.ids)
            listed.append(Group(number=number, documents=len(group.ids), dropped=lost, pairs=pairs))
    return Reply(Review(revision=revision, stale=index.revision() != revision, counts=counts, groups=listed))


def _pair(index: Index, kept: str, other: str, score: float, kind: str | None) -> Pair:
    left, right = map(pieces, marked_sides(index[kept].text, index[other].text))
    return Pair(kept=Side(id=kept, text=left), other=Side(id=other, text=right), score=score, dropped_as=kind)
