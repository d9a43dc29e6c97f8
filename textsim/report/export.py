"""Write a corpus without its dropped documents or its reused sentences, and beside it the record of those."""

import functools
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from textsim.dedup.results import Dropped
from textsim.document import Document
from textsim.errors import InputError
from textsim.index import Index
from textsim.io.drafts import check_not_input, check_place, replacing_together
from textsim.io.formats import find_format
from textsim.io.options import ReadOptions
from textsim.io.paths import digest_of, given_name, source_path
from textsim.io.streams import open_text_output
from textsim.io.tables.table import Row, cell_text, unique_names
from textsim.io.write import TableFile, new_table_format, write_ragged
from textsim.reuse.cuts import Cut, without

RECORD_COLUMNS = ("id", "kept_by", "score", "kind", "source", "location", "text", "kept_text")
_FETCHED_AT_ONCE = 100

OriginState = Literal["table", "changed", "gone", "documents"]


class Record(NamedTuple):
    """A kind of record. That of NAME.csv is the file NAME.`name`.csv."""

    name: str
    holds: str
    columns: tuple[str, ...]

    def is_at(self, path: Path) -> bool:
        """Whether a file begins as such a record does, or is empty."""
        as_json = r'\{{"{}": ".*", "{}": ".*", "{}": '.format(*self.columns)
        with path.open(encoding="utf-8", errors="replace") as file:
            start = file.readline(1 << 16)
        return re.match(rf"\Z|\ufeff?{','.join(self.columns)}[,\r\n]|{as_json}", start) is not None


DROPPED = Record("dropped", "dropped documents", RECORD_COLUMNS)
CUT = Record("cut", "cut passages", ("id", "source_id", "file", "location", "column", "start", "end", "text"))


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


def check_outputs(output: Path, table: TableFile | None, kind: Record = DROPPED) -> tuple[Path, Path]:
    """Return the paths of the cleaned corpus and its record, so that bad ones are refused before any long work.

    Args:
        output: where the cleaned corpus goes.
        table: the table that it is a copy of, or None for stored documents.
        kind: what the record holds.

    Raises:
        InputError: the suffix does not suit, a file cannot be put there, or another file has the record's name.
    """
    if table and not table.can_copy_to(output):
        raise InputError(f"Cannot write {given_name(output)}: its name must end in {' or '.join(table.suffixes)}.")
    format = table.format if table else new_table_format(output)
    check_place(output)
    unpacked = output.with_suffix("") if output.suffix.lower() in (".gz", ".xz") and find_format(output) else output
    record = output.with_name(f"{unpacked.stem}.{kind.name}.{'jsonl' if format.name in ('json', 'jsonl') else 'csv'}")
    check_place(record)
    if source_path(record) == source_path(output) or (record.exists() and not kind.is_at(record)):
        raise InputError(
            f"{given_name(record)} is not a record of {kind.holds}, and is never overwritten. "
            "Move it, or choose another name for the output."
        )
    return output, record


@contextmanager
def _drafts(
    index: Index, against: Index | None, paths: Sequence[Path], table: TableFile | None
) -> Iterator[list[Path]]:
    """Drafts that replace the outputs together, unless one is an input or the table that is copied has changed."""
    inputs = [*index.files(), *(() if against is None else against.files())]
    for path in paths:
        check_not_input(path, inputs)
    with replacing_together(paths) as drafts:
        try:
            yield drafts
        finally:  # a change is also the likeliest cause of a failure
            source = index.only_source()
            if table and len(index) and not (source and source.fingerprint.startswith(digest_of(table.path))):
                name = given_name(table.path.name)
                raise InputError(f"{name} has changed since it was read. Run again once nothing writes to it.")


def write_cleaned(
    index: Index,
    dropped: Sequence[Dropped],
    output: Path,
    *,
    stored: bool = False,
    hide_paths: bool = False,
    names_only: bool = False,
    table: TableFile | None = None,
    against: Index | None = None,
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
        against: the index that holds the kept documents, if that is another.

    Returns:
        The paths of the corpus and of the record.

    Raises:
        InputError: the table has changed or gone, an output is one of the index's files, or it cannot be written.
    """
    table = None if stored else table or table_to_copy(index, output)
    paths = check_outputs(output, table)
    names, keepers = FileNames(index.files() if hide_paths else []), index if against is None else against
    with _drafts(index, against, paths, table) as (corpus, record):
        if table:
            by_location = _by_location(index, dropped)
            table.copy_without(by_location.keys(), corpus)
            rows = ((by_location[location], row) for location, row in table.whole_rows(by_location.keys()))
            _write_record(index, keepers, rows, record, names, "row")
        else:
            gone = {each.id for each in dropped}
            _write_documents((each for each in index if each.id not in gone), corpus, names, names_only)
            _write_record(index, keepers, ((each, None) for each in dropped), record, names, "metadata")
    return paths


def write_cut(
    index: Index, cuts: Mapping[str, Sequence[Cut]], output: Path, table: TableFile | None, against: Index | None
) -> tuple[Path, Path]:
    """Write the corpus without some parts of its texts, and the record that restores them. Both appear, or neither.

    Args:
        index: the documents. Every one is written, even if nothing is left of its text.
        cuts: the parts to leave out, by id.
        output: where the corpus goes. The record is `NAME.cut.csv` beside it, or `.jsonl` beside JSON.
        table: the table to copy, or None for the id, text and metadata of each document.
        against: the index that holds the sources, if that is another.

    Returns:
        The paths of the corpus and of the record.

    Raises:
        InputError: as for `write_cleaned`, or a text to cut is not in a cell of its own.
    """
    paths, edits = check_outputs(output, table, CUT), dict[str, dict[str, str]]()

    def record_rows() -> Iterator[tuple[list[object], Row]]:
        for document, cells in _text_cells(index, cuts, table):
            file, location = document.source and document.source.path, document.location
            for column, own in _cuts_by_cell(document, cells, cuts[document.id]).items():
                if table:
                    edits.setdefault(location or "", {})[column] = without(cells[column], own)
                for start, end, source_id in own:
                    yield [document.id, source_id, file, location, column, start, end, cells[column][start:end]], {}

    with _drafts(index, against, paths, table) as (corpus, record):
        write_ragged(record, CUT.columns, record_rows(), "row")
        if table:
            table.copy_without(set(), corpus, edits)
        else:
            left = (replace(each, text=without(each.text, cuts.get(each.id, ()))) for each in index)
            _write_documents(left, corpus, FileNames([]), names_only=False)
    return paths


def _text_cells(index: Index, ids: Iterable[str], table: TableFile | None) -> Iterator[tuple[Document, Row]]:
    """Some documents, each with the cells that its text is made of."""
    if table is None:
        return ((each, {"text": each.text}) for each in stream_documents(index, ids))
    by_location = {each.location or "": each for each in stream_documents(index, ids)}
    return ((by_location[location], cells) for location, cells in table.text_cells(by_location.keys()))


def _cuts_by_cell(document: Document, cells: Row, cuts: Sequence[Cut]) -> dict[str, list[Cut]]:
    """A text is its cells, each on a line of its own. The offsets of the result count within a cell."""
    place = document.location or repr(document.id)
    if document.whole_row:
        raise InputError(f"{place} has no text column to cut from. Name one with --text-column.")
    by_cell, offset = dict[str, list[Cut]](), 0
    for column, value in cells.items():
        size = len(cell_text(value))
        clipped = (Cut(max(start - offset, 0), min(end - offset, size), source) for start, end, source in cuts)
        own = [each for each in clipped if each.start < each.end]
        if own and not isinstance(value, str):
            raise InputError(f"{column} in {place} is not one string, so nothing can be cut from it. Pass --stored.")
        if own:
            by_cell[column] = own
        offset += size + (size > 0)
    return by_cell


def stream_documents(index: Index, ids: Iterable[str]) -> Iterator[Document]:
    """Fetch documents a few at a time."""
    waiting = iter(ids)
    while batch := list(islice(waiting, _FETCHED_AT_ONCE)):
        yield from index.fetch(batch)


def write_record(index: Index, dropped: Sequence[Dropped], output: Path, *, hide_paths: bool = False) -> Path:
    """Write only the record, with the stored metadata, as CSV, TSV, JSON Lines or xlsx. Returns `output`."""
    names = FileNames(index.files() if hide_paths else [])
    with replacing_together([output]) as (draft,):
        _write_record(index, index, ((each, None) for each in dropped), draft, names, "metadata")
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


def _by_location(index: Index, dropped: Sequence[Dropped]) -> dict[str, Dropped]:
    documents = stream_documents(index, [each.id for each in dropped])
    return {document.location or "": each for each, document in zip(dropped, documents, strict=True)}


def _write_documents(kept: Iterable[Document], corpus: Path, names: FileNames, names_only: bool) -> None:
    if names_only:
        places = (([names.id(each), names.source(each), each.location], Row()) for each in kept)
        write_ragged(corpus, ["id", "source", "location"], places, "metadata")
    else:
        write_ragged(
            corpus, ["id", "text"], (([names.id(each), each.text], each.metadata) for each in kept), "metadata"
        )


def _write_record(
    index: Index,
    keepers: Index,
    rows: Iterable[tuple[Dropped, Row | str | None]],
    record: Path,
    names: FileNames,
    group: str,
) -> None:
    """`rows` pairs each dropped document with its cells, its JSON text, or None to take its stored metadata."""
    entries = _record_entries(index, keepers, iter(rows), names)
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
    index: Index, keepers: Index, rows: Iterator[tuple[Dropped, Row | str | None]], names: FileNames
) -> Iterator[tuple[list[object], Row | str]]:
    for batch in iter(lambda: list(islice(rows, _FETCHED_AT_ONCE)), []):
        documents = index.fetch(each.id for each, _ in batch)
        kept_for = keepers.fetch(each.kept_by for each, _ in batch)
        for (each, row), document, kept in zip(batch, documents, kept_for, strict=True):
            verdict = [names.id(document), names.id(kept), each.score, each.kind]
            own: list[object] = [*verdict, names.source(document), document.location, document.text, kept.text]
            yield own, document.metadata if row is None else row
