"""Write a cleaned corpus without its dropped documents, and beside it the record of those."""

import functools
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from textsim.dedup.results import Dropped
from textsim.document import Document
from textsim.errors import InputError
from textsim.index import Index
from textsim.io.drafts import check_place, replacing_together
from textsim.io.formats import find_format
from textsim.io.options import ReadOptions
from textsim.io.paths import digest_of, given_name, source_path
from textsim.io.streams import open_text_output
from textsim.io.tables.table import Row, unique_names
from textsim.io.write import TableFile, new_table_format, write_ragged

RECORD_COLUMNS = ("id", "kept_by", "score", "kind", "source", "location", "text", "kept_text")

_RECORD_START = re.compile(
    r'\Z|\ufeff?{}[,\r\n]|\{{"id": ".*", "kept_by": ".*", "score": '.format(",".join(RECORD_COLUMNS))
)
_FETCHED_AT_ONCE = 100

OriginState = Literal["table", "changed", "gone", "documents"]


class Origin(NamedTuple):
    """Where an index's documents came from, and so what a cleaned corpus can be.

    Attributes:
        state: "table" if they are exactly the rows of one table file, which can be copied; "changed" or "gone" if
            that file is no longer as it was indexed; "documents" for anything else, such as several files, or a
            table whose documents were added to or deleted since.
        table: that file, unless the state is "documents".
    """

    state: OriginState
    table: TableFile | None = None

    @property
    def name(self) -> str | None:
        """The file's name, without its folder."""
        return given_name(self.table.path.name) if self.table else None

    @property
    def suffix(self) -> str | None:
        """The suffix that a copy has, such as ".xlsx"."""
        return self.table.suffixes[0] if self.table else None


def find_origin(index: Index) -> Origin:
    """Find out whether an index's documents are still those of one table file. This reads the whole file."""
    source = index.only_source()
    if source is None:
        return Origin("documents")
    digest, _, options = source.fingerprint.partition(" ")
    table = TableFile.at(source.path, ReadOptions.from_record(options))
    if table is None:
        return Origin("documents")
    if not (os.path.isfile(table.path) and os.access(table.path, os.R_OK)):
        return Origin("gone", table)
    if digest_of(table.path) != digest:
        return Origin("changed", table)
    # A copy of the table would bring back the documents that were deleted from the index.
    return Origin("table", table) if _document_count(table, digest) == len(index) else Origin("documents")


@functools.lru_cache(maxsize=8)
def _document_count(table: TableFile, digest: str) -> int:
    """`digest` is an argument so that a changed file is counted again."""
    return table.count_documents()


def table_to_copy(index: Index, output: Path) -> TableFile | None:
    """The index's table if `output` is named for a copy of it, or None if it is to hold the stored documents.

    Raises:
        InputError: the name asks for a copy of a table that has changed or gone.
    """
    origin = find_origin(index)
    if origin.table is None or not origin.table.can_copy_to(output):
        return None
    if origin.state != "table":
        fault = "has changed since it was indexed" if origin.state == "changed" else "is no longer where it was indexed"
        raise InputError(
            f"{origin.name} {fault}, so it cannot be copied. Index it again, or pass --stored to write the stored "
            "documents as .csv, .tsv, .jsonl or .xlsx."
        )
    return origin.table


def check_outputs(output: Path, table: TableFile | None) -> tuple[Path, Path]:
    """Return the paths of the cleaned corpus and its record, so that bad ones are refused before any long work.

    Args:
        output: where the cleaned corpus goes.
        table: the table that it is a copy of, or None for stored documents.

    Raises:
        InputError: the suffix does not suit, a file cannot be put there, or another file has the record's name.
    """
    if table and not table.can_copy_to(output):
        raise InputError(f"Cannot write {given_name(output)}: its name must end in {' or '.join(table.suffixes)}.")
    format = table.format if table else new_table_format(output)
    check_place(output)
    unpacked = output.with_suffix("") if output.suffix.lower() in (".gz", ".xz") and find_format(output) else output
    record = output.with_name(f"{unpacked.stem}.dropped.{'jsonl' if format.name in ('json', 'jsonl') else 'csv'}")
    check_place(record)
    if source_path(record) == source_path(output) or (record.exists() and not _is_record(record)):
        raise InputError(
            f"{given_name(record)} is not a record of dropped documents, and is never overwritten. "
            "Move it, or choose another name for the output."
        )
    return output, record


def _is_record(path: Path) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        return _RECORD_START.match(file.readline(1 << 16)) is not None


def write_cleaned(
    index: Index,
    dropped: Sequence[Dropped],
    output: Path,
    *,
    stored: bool = False,
    hide_paths: bool = False,
    names_only: bool = False,
    table: TableFile | None = None,
) -> tuple[Path, Path]:
    """Write the cleaned corpus and the record of what is dropped from it. Both files appear, or neither.

    The corpus is a copy of the index's table if `find_origin` finds one and `output` has its suffix.
    Otherwise it is the id, text and metadata of each kept document, as CSV, TSV, JSON Lines or xlsx.

    Args:
        index: the documents.
        dropped: those to leave out, as `Index.duplicates` gives them.
        output: where the corpus goes. The record is `NAME.dropped.csv` beside it, or `.jsonl` beside JSON.
        stored: write the stored documents even if the table could be copied.
        hide_paths: give only a file's name where an id or a source has its absolute path.
        names_only: of stored documents, write the id, source and location alone.
        table: the table that the index was just read from. It is copied even if it gave no document.

    Returns:
        The paths of the corpus and of the record.

    Raises:
        InputError: the table has changed or gone, an output is one of the index's files, or it cannot be written.
    """
    table = None if stored else table or table_to_copy(index, output)
    paths = check_outputs(output, table)
    for path in filter(os.path.exists, paths):
        if any(os.path.exists(file) and path.samefile(file) for file in index.files()):
            raise InputError(f"{given_name(path)} is one of the inputs, and is never overwritten. Choose another name.")
    names = FileNames(index.files() if hide_paths else [])
    with replacing_together(paths) as (corpus, record):
        if table:
            _copy_table(index, dropped, table, corpus, record, names)
        else:
            _write_kept(index, {each.id for each in dropped}, corpus, names, names_only)
            _write_record(index, ((each, None) for each in dropped), record, names, "metadata")
    return paths


def write_record(index: Index, dropped: Sequence[Dropped], output: Path, *, hide_paths: bool = False) -> Path:
    """Write only the record, with the stored metadata, as CSV, TSV, JSON Lines or xlsx. Returns `output`."""
    names = FileNames(index.files() if hide_paths else [])
    with replacing_together([output]) as (draft,):
        _write_record(index, ((each, None) for each in dropped), draft, names, "metadata")
    return output


class FileNames:
    """Gives ids and sources for output, with the absolute path of each of `files` replaced by the file's name."""

    def __init__(self, files: Sequence[str]) -> None:
        self._names = dict(zip(files, unique_names(map(os.path.basename, files)), strict=True))
        self._resolve = functools.lru_cache(maxsize=64)(source_path)

    def source(self, document: Document) -> str | None:
        """The document's file, by name if it is one of `files`."""
        return self._names.get(document.source.path, document.source.path) if document.source else None

    def id(self, document: Document) -> str:
        """The document's id. If textsim made it from an absolute path, as in PATH#3, the path becomes the name."""
        id, source = document.id, document.source
        if self._names and source and os.path.isabs(id):
            for end in re.finditer(r"#|\Z", id):
                path = id[: end.start()]
                if os.path.basename(path) == given_name(Path(source.path).name) or self._resolve(path) == source.path:
                    return f"{self.source(document)}{id[end.start() :]}"
        return id


def _copy_table(
    index: Index, dropped: Sequence[Dropped], table: TableFile, corpus: Path, record: Path, names: FileNames
) -> None:
    by_location: dict[str, Dropped] = {}
    for start in range(0, len(dropped), _FETCHED_AT_ONCE):
        batch = dropped[start : start + _FETCHED_AT_ONCE]
        for each, document in zip(batch, index.fetch(each.id for each in batch), strict=True):
            by_location[document.location or ""] = each
    try:
        table.copy_without(by_location.keys(), corpus)
        rows = ((by_location[location], row) for location, row in table.whole_rows(by_location.keys()))
        _write_record(index, rows, record, names, "row")
    finally:  # a change is also the likeliest cause of a failure
        source = index.only_source()
        if len(index) and not (source and source.fingerprint.startswith(digest_of(table.path))):
            name = given_name(table.path.name)
            raise InputError(f"{name} has changed since it was read. Run again once nothing writes to it.")


def _write_kept(index: Index, dropped: set[str], corpus: Path, names: FileNames, names_only: bool) -> None:
    kept = (each for each in index if each.id not in dropped)
    if names_only:
        places = (([names.id(each), names.source(each), each.location], Row()) for each in kept)
        write_ragged(corpus, ["id", "source", "location"], places, "metadata")
    else:
        write_ragged(
            corpus, ["id", "text"], (([names.id(each), each.text], each.metadata) for each in kept), "metadata"
        )


def _write_record(
    index: Index, rows: Iterable[tuple[Dropped, Row | str | None]], record: Path, names: FileNames, group: str
) -> None:
    """`rows` pairs each dropped document with its cells, its JSON text, or None to take its stored metadata."""
    entries = _record_entries(index, iter(rows), names)
    if record.suffix != ".jsonl":
        grid = ((own, json.loads(row) if isinstance(row, str) else row) for own, row in entries)
        write_ragged(record, RECORD_COLUMNS, grid, group)
        return
    with open_text_output(record) as file:
        for own, row in entries:
            start = json.dumps(dict(zip(RECORD_COLUMNS, own, strict=True)), ensure_ascii=False).removesuffix("}")
            file.write(
                f'{start}, "{group}": {row if isinstance(row, str) else json.dumps(row, ensure_ascii=False)}}}\n'
            )


def _record_entries(
    index: Index, rows: Iterator[tuple[Dropped, Row | str | None]], names: FileNames
) -> Iterator[tuple[list[object], Row | str]]:
    for batch in iter(lambda: list(islice(rows, _FETCHED_AT_ONCE)), []):
        documents = index.fetch(each.id for each, _ in batch)
        keepers = index.fetch(each.kept_by for each, _ in batch)
        for (each, row), document, kept in zip(batch, documents, keepers, strict=True):
            verdict = [names.id(document), names.id(kept), each.score, each.kind]
            own: list[object] = [*verdict, names.source(document), document.location, document.text, kept.text]
            yield own, document.metadata if row is None else row
