"""Cut the input into partitions, and read a partition's documents.

A partition is a pandas frame (from a Dask DataFrame), a list (from a Bag) or a `FilePart`: whole lines of JSON Lines,
or row groups of Parquet. A part is copied to a small file of its own, which the ordinary readers and writers handle.
"""

import codecs
import dataclasses
import json
import logging
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

import dask
import pyarrow as pa
import xxhash
from pyarrow.parquet import ParquetFile, write_table

from textsim.distributed.arrow import TEXT
from textsim.distributed.tasks import Job, Refs
from textsim.document import Document
from textsim.engine.write.batches import as_document, rows_of
from textsim.errors import InputError
from textsim.io import ReadOptions, find_files, frame_documents, is_frame, replacing
from textsim.io.formats import format_of
from textsim.io.paths import failures_named
from textsim.io.streams import detect_encoding, open_bytes
from textsim.io.tables.columns import Layout, Notify, check_named_columns
from textsim.io.tables.documents import row_documents
from textsim.validation import PathName, check_count

if TYPE_CHECKING:
    import pandas
    from dask import bag, dataframe


CorpusLike: TypeAlias = "PathName | Sequence[PathName] | dataframe.DataFrame | bag.Bag"
Partition: TypeAlias = "FilePart | pandas.DataFrame | Sequence[object]"
Span = tuple[int, int, int]  # the start and the end, in bytes or row groups, and the lines or rows before the start

UNNAMED = "\0"  # stands for the file's name in an id made from content, until its repeats are numbered
_LOCATION = re.compile(r"\b(line|row) (\d+)")
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_SAMPLE_BYTES = 1 << 16
_SMALLEST_PARTITION, _LARGEST_PARTITION = 1 << 16, 16 << 20
_MEMORY_PER_BYTE = 100  # a thread's memory for each byte of its partition; libraries and Dask's margins take most


class FilePart(NamedTuple):
    """Some lines or row groups of a file. Locations in its documents and messages count in the whole file."""

    path: Path
    name: str
    stamp: tuple[int, int]  # the file's size and modification time
    options: ReadOptions  # with the id column and the encoding decided for the whole file
    span: Span | None  # None for all of a file that cannot be cut

    @property
    def format(self) -> str:
        return format_of(self.path, self.options.format).name

    def documents(self, notify: Notify) -> list[Document]:
        reader, options = format_of(self.path, self.options.format).load(), self.options
        prefix = f"{self.name}#" if options.prefix_ids else ""

        def notify_here(notice: str) -> None:
            notify(f"{self.name}: {self._with_file_locations(notice)}")

        with failures_named(self.name), self._as_file() as path:
            head = reader.read_tables(self.path, options)[0]  # the start of the file decides the columns
            try:
                table = head._replace(rows=reader.read_tables(path, options)[0].rows)
                unprefixed = dataclasses.replace(options, prefix_ids=False)
                documents = list(row_documents(lambda: [table], UNNAMED, None, unprefixed, notify_here))
            except InputError as error:
                raise InputError(self._with_file_locations(str(error))) from None
        for document in documents:
            document.id = document.id if document.id.startswith(UNNAMED) else prefix + document.id
            document.location = _shifted(document.location or "", self._before)
        return documents

    def copy_without(self, locations: Set[str], output: Path) -> None:
        dropped = {_shifted(location, -self._before) for location in locations}
        with replacing(output) as draft, self._as_file() as path:
            format_of(self.path, self.options.format).load().copy_rows(path, draft, dropped, {}, self.options)

    @property
    def _before(self) -> int:
        return self.span[2] if self.span else 0

    def _with_file_locations(self, message: str) -> str:
        return _LOCATION.sub(lambda match: _shifted(match[0], self._before), message)

    @contextmanager
    def _as_file(self) -> Iterator[Path]:
        if _stamp(self.path) != self.stamp:
            raise InputError(f"{self.name} has changed since the run began. Run again once nothing writes to it.")
        if self.span is None:
            yield self.path
            return
        start, end, _ = self.span
        with tempfile.TemporaryDirectory(prefix="textsim-") as folder, self.path.open("rb") as file:
            copy = Path(folder, "piece")
            if self.format == "parquet":
                rows = ParquetFile(file).read_row_groups(range(start, end), use_threads=False)
                write_table(rows, copy, compression="none", use_dictionary=False, write_statistics=False)
            else:
                file.seek(start)
                copy.write_bytes(file.read(end - start))
            yield copy


def partitions_of(
    job: Job, source: CorpusLike, options: ReadOptions, exclude: str | Sequence[str], size: int | None
) -> Refs:
    """Check the input, and cut it into partitions. `size` is for files, in bytes."""
    if not dask.is_dask_collection(source):
        return _file_parts(job, source, options, exclude, size)
    kind = type(source).__name__
    if kind not in ("DataFrame", "Bag"):
        raise InputError(f"The input is a Dask {kind}. Pass a DataFrame, as from series.to_frame('text'), or a Bag.")
    if size or exclude or options.encoding or options.format or options.prefix_ids:
        raise InputError(f"A {kind} takes no options for files. To change its partitions, call its `repartition`.")
    if kind == "Bag" and options != ReadOptions():
        raise InputError("A Bag has no columns. Give it strings, Documents, or mappings with 'text' and 'id'.")
    return job.compute(cast("dataframe.DataFrame", source).to_delayed())


def _file_parts(
    job: Job, paths: CorpusLike, options: ReadOptions, exclude: str | Sequence[str], size: int | None
) -> Refs:
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not isinstance(paths, list | tuple) or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(f"The input is a {type(paths).__name__}. Pass paths, a Dask DataFrame or a Dask Bag.")
    listing = find_files(paths, exclude, options.format)
    if listing.errors:
        raise InputError(listing.errors[0])
    for file in listing.files:
        if file.source_path is None or format_of(file.path, options.format).name not in ("jsonl", "parquet"):
            raise InputError(
                f"{file.name}: a cluster reads only JSON Lines and Parquet files. "
                "Convert it, or leave it out with --exclude."
            )
    skipped = listing.unsupported
    if skipped:
        report([f"{len(skipped)} file(s) of unsupported type skipped (first: {skipped[0]})."])
    if size is None:
        share = sum(os.path.getsize(file.path) for file in listing.files) // (2 * job.threads) + 1
        size = int(max(min(share, _LARGEST_PARTITION, job.memory_a_thread / _MEMORY_PER_BYTE), _SMALLEST_PARTITION))
    size = check_count(size, "partition_bytes", 1)
    cuts = [job.add(cut_file, Path(file.path).absolute(), file.name, options, size) for file in listing.files]
    files = job.fetch(job.start(cuts)[0]) if cuts else []
    report(notice for _, notices in files for notice in notices)
    return [part for parts, _ in files for part in parts] or [()]


def cut_file(path: Path, name: str, options: ReadOptions, size: int) -> tuple[list[FilePart], list[str]]:
    """Cut a file into parts of about `size` bytes. Also returns notices for the user."""
    notices: list[str] = []
    with failures_named(name):
        format, stamp = format_of(path, options.format), _stamp(path)
        reader = format.load()
        table = reader.read_tables(path, options)[0] if stamp[0] else None
        if table is None or not table.sample:
            return [], []

        def all_values(column: str) -> Iterator[object]:
            return (row.get(column) for _, row in reader.read_tables(path, options)[0].rows)

        check_named_columns([table], options)
        id_column = Layout(table, options, all_values, notices.append).id_column or ""
        spans, encoding = (_row_groups(path, size), None) if format.name == "parquet" else _lines(path, options, size)
    if not spans and stamp[0] > size:
        notices.append("it is compressed or in UTF-16, so one worker reads all of it. Save it as plain UTF-8.")
    options = dataclasses.replace(options, id_column=id_column, encoding=encoding)
    parts = [FilePart(path, name, stamp, options, span) for span in spans] or [
        FilePart(path, name, stamp, options, None)
    ]
    return parts, [f"{name}: {notice}" for notice in notices]


def _row_groups(path: Path, size: int) -> list[Span]:
    with path.open("rb") as file:
        metadata = ParquetFile(file).metadata
    spans, start, before, rows, held = [], 0, 0, 0, 0
    for number in range(metadata.num_row_groups):
        rows += metadata.row_group(number).num_rows
        held += metadata.row_group(number).total_byte_size
        if held >= size or number + 1 == metadata.num_row_groups:
            spans.append((start, number + 1, before))
            start, before, held = number + 1, rows, 0
    return spans


def _lines(path: Path, options: ReadOptions, size: int) -> tuple[list[Span], str | None]:
    """Cut JSON Lines at line ends, counting the lines on the way. Also returns the encoding. No spans if it cannot."""
    spans, start, before, encoding = list[Span](), 0, 0, options.encoding
    with open_bytes(path) as file:
        is_wide = b"\n".decode(encoding, "replace") != "\n" if encoding else False
        if not file.seekable() or is_wide or file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return [], encoding
        file.seek(0)
        while block := file.read(size) + file.readline():
            first = None if encoding else _NOT_ASCII.search(block)
            if first:
                end = block.find(b"\n", first.start() + _SAMPLE_BYTES)
                encoding = detect_encoding(block[first.start() : end + 1 or None])
            spans.append((start, start + len(block), before))
            start += len(block)
            before += block.count(b"\n") + (block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0)
    return spans, encoding


def read_partition(
    partition: Partition, options: ReadOptions, notify: Notify
) -> tuple[pa.Table, tuple[str, ...] | None]:
    """Read a partition's documents as an index would store them. For a frame, also name its metadata columns."""
    if isinstance(partition, FilePart):
        items = partition.documents(notify)
    else:
        given = frame_documents(partition, options) if is_frame(partition) else partition
        items = [as_document(item, row) for row, item in enumerate(given)]
    rows = rows_of(items)
    texts = {"id": rows.ids, "text": rows.texts, "metadata": rows.metadata, "location": rows.locations}
    try:
        columns = {name: pa.array(values, TEXT) for name, values in texts.items()}
    except UnicodeEncodeError as error:
        raise InputError(f"The text {error.object[:40]!a} holds half an emoji, a lone surrogate. Remove it.") from None
    table = pa.table(columns | {"whole_row": pa.array([item.whole_row for item in items], pa.bool_())})
    return table, tuple(items[0].metadata) if items and is_frame(partition) else None


def as_documents(table: pa.Table) -> list[Document]:
    """Convert a table from `read_partition` to Documents."""
    columns = (table[name].to_pylist() for name in ("id", "text", "metadata", "location", "whole_row"))
    return [
        Document(id, text, json.loads(metadata or "{}"), None, location, whole_row)
        for id, text, metadata, location, whole_row in zip(*columns, strict=True)
    ]


def digest_of(documents: pa.Table) -> int:
    digest = xxhash.xxh3_128()
    for name in ("id", "text", "metadata"):
        digest.update("\0".join(documents[name].fill_null("").to_pylist()).encode())
    return digest.intdigest()


def check_unchanged(digest: int, first_digest: int) -> None:
    """Raise InputError if a partition differs from when it was first read, since rows are known by their places.

    Dask computes a lost partition again, and after one of its own shuffles the order may differ.
    """
    if digest != first_digest:
        raise InputError(
            "A partition was computed again, and its rows or their order changed. "
            "Sort each partition by a unique column, or save the input to files and pass those."
        )


def _shifted(location: str, distance: int) -> str:
    unit, _, number = location.partition(" ")
    return f"{unit} {int(number) + distance}"


def _stamp(path: Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def report(notices: Iterable[str]) -> None:
    """Log each distinct notice once."""
    for notice in dict.fromkeys(notices):
        logging.getLogger("textsim").warning("%s", notice)
