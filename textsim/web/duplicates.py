"""Routes for reviewing duplicates. The library decides what is dropped, and the index is never changed."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import AsyncIterator, Collection
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import Field
from typing_extensions import TypedDict

from textsim.choices import Drop, Language, Similarity
from textsim.dedup import defaults, results
from textsim.document import Document
from textsim.errors import InputError, UnknownIdError
from textsim.index import Index
from textsim.report import groups
from textsim.report.export import OriginState, find_origin, write_cleaned, write_record
from textsim.report.threshold import LOWEST_THRESHOLD, plot_svg, sample_graph, suggest_threshold
from textsim.web.executors import Outcome, SlowJobQueue
from textsim.web.schemas import Filters, Id, Piece, Reply, Strict, file_name, pieces, problems
from textsim.where.conditions import parse_filters


class Choices(Strict):
    """The options of `Index.duplicates`."""

    threshold: float = Field(defaults.THRESHOLD, ge=LOWEST_THRESHOLD, le=1)
    metric: Similarity = defaults.METRIC
    drop: Drop = defaults.DROP
    keep: str = Field(defaults.KEEP, max_length=200, pattern="^(first|last|longest|(max|min):.+)$")
    within: str | None = Field(None, max_length=200)
    where: Filters = Field(default_factory=list)
    prefer: list[Id] = Field(
        default_factory=list, max_length=5000, description="Ids to keep before others. Deleted ones are passed over."
    )
    retain: list[Id] = Field(
        default_factory=list, max_length=5000, description="Ids that are never dropped. Deleted ones are passed over."
    )


class Listing(Choices):
    offset: int = Field(0, ge=0, description="The groups to skip.")
    k: int = Field(10, ge=0, le=50, description="The groups to list.")
    only_drops: bool = Field(False, description="List only the groups in which something is dropped, or is retained.")
    pairs: int = Field(groups.MEMBERS_SHOWN, ge=1, le=200, description="The most pairs for a group.")
    pair_offset: int = Field(0, ge=0, description="The pairs to skip in each group.")
    origin: bool = Field(False, description="Also say whether the source table can be copied. This reads the file.")


class Download(Choices):
    part: Literal["kept", "dropped"] = "kept"
    format: Literal["source", "csv", "tsv", "jsonl", "xlsx"] = Field(
        "csv", description="`source` is that of the index's one table, and fails if the table cannot be copied."
    )
    revision: str | None = Field(None, max_length=64, description="Fail unless the index is still as it was reviewed.")


class Cell(TypedDict):
    name: str
    text: list[Piece]


class Side(TypedDict):
    """`fields` are the title, weighted fields or cells that differ, and for a drop some other metadata that does."""

    id: str
    file: str | None
    location: str | None
    text: list[Piece]
    fields: list[Cell]


class Pair(TypedDict):
    """`dropped_as` is identical, copy, contained or similar, or null where the other document is kept too.

    `retained` says that it is kept only because of `retain`. Such a pair keeps the place that it had as a drop.
    """

    kept: Side
    other: Side
    score: float
    dropped_as: str | None
    retained: bool


class Group(TypedDict):
    """`number` is the group's place among all groups, from 0. `keywords` say what it is about."""

    number: int
    documents: int
    dropped: int
    keywords: list[str]
    pairs: list[Pair]


class Counts(TypedDict):
    documents: int
    groups: int
    identical: int
    copies: int
    similar: int
    dropped: int
    kept: int


class Origin(TypedDict):
    """Whether the documents are the rows of one table that can be copied, or has changed or gone, or are not."""

    state: OriginState
    name: str | None


class Review(TypedDict):
    """`stale` says that a commit came during the work. The texts are then the newer, and a group may be missing.

    `corpus` differs between servers of different data. `ladder` has what each step of `drop` would drop, `conflicts`
    how many dropped documents differ from their keepers in each field, and `matching` how many groups can be listed.
    """

    revision: str | None
    stale: bool
    corpus: str
    origin: Origin | None
    counts: Counts
    ladder: dict[str, int]
    conflicts: dict[str, int]
    matching: int
    groups: list[Group]


class Plot(TypedDict):
    """`elbow` is a distance, which is 1 − score. `suggested` is a threshold in a gap between the scores, if one shows.

    The SVG holds no stored text.
    """

    svg: str
    elbow: float
    suggested: float | None
    points: int


class _Findings(NamedTuple):
    """`Duplicates` without its list of all ids, which is as long as the index."""

    groups: list[results.Group]
    dropped: dict[str, results.Dropped]
    losing: list[int]  # the places of the groups with drops
    counts: Counts
    ladder: dict[str, int]
    conflicts: dict[str, int]
    fields: Collection[str]  # the weighted ones


def duplicate_routes(index: Index) -> APIRouter:
    router = APIRouter(prefix="/duplicates", tags=["Duplicates"])
    slow_jobs, corpus = SlowJobQueue(index), _corpus_key(index)

    async def findings(request: Request, choices: Choices) -> Outcome[_Findings]:
        key = choices.model_dump_json(include=set(Choices.model_fields))
        return await slow_jobs.run(request, lambda: _find(index, choices), key, _documents_listed)

    @router.post("", response_model=Review)
    async def review(request: Request, asked: Listing) -> Reply:
        """The counts, and some groups with their differences marked. On a large index this takes seconds."""
        proposed, first_revision = await findings(request, asked.model_copy(update={"retain": []}))
        found, revision = await findings(request, asked) if asked.retain else (proposed, first_revision)
        numbers = proposed.losing if asked.only_drops else range(len(proposed.groups))

        def describe() -> Review:
            listed = []
            for number in numbers[asked.offset : asked.offset + asked.k]:
                with contextlib.suppress(UnknownIdError):  # deleted since, which `stale` reports
                    listed.append(_group(index, number, proposed, found, asked))
            origin = find_origin(index) if asked.origin else None
            return Review(
                revision=revision,
                stale=not index.revision() == revision == first_revision,
                corpus=corpus,
                origin=Origin(state=origin.state, name=origin.name) if origin else None,
                counts=found.counts,
                ladder=found.ladder,
                conflicts=found.conflicts,
                matching=len(numbers),
                groups=listed,
            )

        return Reply(await run_in_threadpool(describe))

    @router.get("/plot", response_model=Plot)
    async def plot(
        request: Request,
        metric: Similarity = defaults.METRIC,
        threshold: Annotated[float, Query(ge=LOWEST_THRESHOLD, le=1)] = defaults.THRESHOLD,
        within: Annotated[str | None, Query(max_length=200)] = None,
        language: Language = "en",
    ) -> Reply:
        """The distance from each document of a sample to its nearest other one, with the threshold marked."""
        graph, _ = await slow_jobs.run(request, lambda: sample_graph(index, metric, within), ("plot", metric, within))
        svg, suggested = plot_svg(graph, threshold, language), suggest_threshold(graph)
        return Reply(Plot(svg=svg, elbow=graph.elbow, suggested=suggested, points=len(graph.distances)))

    @router.post(
        "/download",
        response_class=FileResponse,
        responses={200: {"content": {"application/octet-stream": {}}}} | problems(409, 410),
    )
    async def download(
        request: Request, asked: Download, folder: Annotated[Path, Depends(_temporary_folder)]
    ) -> FileResponse:
        """The cleaned corpus, or the record of what is dropped from it, as `textsim duplicates --output` writes it."""
        found, revision = await findings(request, asked)

        def require_unchanged() -> None:
            # A later commit may have deleted the very document that another is dropped for.
            if index.revision() != revision or asked.revision not in (None, revision):
                raise HTTPException(409, "The index has changed. Review the duplicates again, and then download.")

        def write() -> Path:
            require_unchanged()
            try:
                return _write(index, list(found.dropped.values()), asked, folder)
            except InputError as error:
                raise InputError(_without_folders(str(error), [folder / "clean", *index.files()])) from error
            finally:
                require_unchanged()

        path, _ = await slow_jobs.run(request, write)
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)

    return router


async def _temporary_folder() -> AsyncIterator[Path]:
    with tempfile.TemporaryDirectory(prefix="textsim-") as folder:
        yield Path(folder)


def _corpus_key(index: Index) -> str:
    """A name for the served data, under which the page remembers choices. It survives a restart on unchanged data."""
    digest = hashlib.sha256()
    for file in index.files():
        digest.update(os.fsencode(file))
        with contextlib.suppress(OSError):
            digest.update(f"{os.path.getsize(file)} {os.path.getmtime(file)}".encode())
    return digest.hexdigest()[:32] if index.files() else index.revision() or os.urandom(16).hex()


def _find(index: Index, choices: Choices) -> _Findings:
    found = index.duplicates(
        choices.threshold,
        choices.metric,
        choices.drop,
        choices.within,
        keep=choices.keep,
        where=parse_filters(choices.where),
        prefer=[id for id in choices.prefer if id in index],
        retain=[id for id in choices.retain if id in index],
        ladder=True,
    )
    dropped = {each.id: each for each in found.dropped}
    losing = [place for place, group in enumerate(found.groups) if not dropped.keys().isdisjoint(group.ids)]
    counts = Counts(**groups.count_findings(found))  # type: ignore[typeddict-item]
    return _Findings(found.groups, dropped, losing, counts, found.ladder, found.conflicts, index.info()["fields"])


def _documents_listed(found: _Findings) -> int:
    return sum(len(group.ids) for group in found.groups)


def _group(index: Index, number: int, proposed: _Findings, found: _Findings, asked: Listing) -> Group:
    """One group as the API gives it.

    Its pairs come from `proposed`, the findings without `retain`, so that retaining a document moves no pair.
    """
    group, pairs = proposed.groups[number], []
    for kept, other, score, kind in groups.group_pairs(group, proposed.dropped, asked.pairs, asked.pair_offset):
        documents = index[kept], index[other]
        sides = groups.compare_documents(*documents, found.fields, is_drop=kind is not None)
        retained = kind is not None and other not in found.dropped
        left, right = map(_side, sides, documents)
        pairs.append(
            Pair(kept=left, other=right, score=score, dropped_as=None if retained else kind, retained=retained)
        )
    lost = sum(id in found.dropped for id in group.ids)
    keywords = groups.group_keywords(index, group)
    return Group(number=number, documents=len(group.ids), dropped=lost, keywords=keywords, pairs=pairs)


def _side(side: groups.Side, document: Document) -> Side:
    cells = [Cell(name=name, text=pieces(text)) for name, text in side.fields.items()]
    file = file_name(document.source.path if document.source else None)
    return Side(id=side.id, file=file, location=document.location, text=pieces(side.text), fields=cells)


def _write(index: Index, dropped: list[results.Dropped], asked: Download, folder: Path) -> Path:
    """Write the download into `folder`. If the source table cannot be copied, the stored documents are written."""
    if asked.part == "dropped" and asked.format in ("tsv", "xlsx"):  # `--output` has no record in these formats
        return write_record(index, dropped, folder / f"clean.dropped.{asked.format}", hide_paths=True)
    origin, suffix = find_origin(index), f".{asked.format}"
    if asked.format == "source":
        if origin.state != "table" or origin.suffix is None:
            fault = {
                "changed": f"{origin.name} has changed since it was indexed, and cannot be copied. Index it again, or",
                "gone": f"{origin.name} is gone from where it was indexed, and cannot be copied. Put it back, or",
            }.get(origin.state, "The documents are not the rows of one table, so there is none to copy. Instead,")
            raise HTTPException(410, f"{fault} download the stored documents with the format csv, tsv, jsonl or xlsx.")
        suffix = origin.suffix
    paths = write_cleaned(index, dropped, folder / f"clean{suffix}", stored=origin.state != "table", hide_paths=True)
    return paths[asked.part == "dropped"]


def _without_folders(message: str, files: list[str | Path]) -> str:
    """Remove the folders of `files` from a message, since clients must not learn them."""
    folders = {os.path.dirname(name) for file in files for name in (os.fspath(file), os.path.realpath(file))}
    for folder in sorted(folders, key=len, reverse=True):
        message = message.replace(f"{folder}{os.sep}", "")
    return message
