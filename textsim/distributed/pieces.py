"""Partitions of files: whole lines of JSON Lines, and row groups of Parquet.

A piece is copied to a small file of its own, which the ordinary readers and writers then handle.
"""

import codecs
import dataclasses
import os
import re
import tempfile
from collections.abc import Iterator, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pyarrow.parquet import ParquetFile, write_table

from textsim.document import Document
from textsim.errors import InputError
from textsim.reading import ReadOptions, replacing
from textsim.reading.columns import Layout, Notify, check_named_columns
from textsim.reading.compression import open_bytes
from textsim.reading.decoding import detect_encoding
from textsim.reading.failures import failures_named
from textsim.reading.formats import format_of
from textsim.reading.rows import row_documents

UNNAMED = "\0"  # stands for the file's name in an id made from content, until its repeats are numbered
_LOCATION = re.compile(r"\b(line|row) (\d+)")
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_SAMPLE_BYTES = 1 << 16

Span = tuple[int, int, int]  # bytes or row groups from and to, and the lines or rows before them


class Piece(NamedTuple):
    path: Path
    name: str
    stamp: tuple[int, int]
    options: ReadOptions  # with the choices that depend on the whole file made
    span: Span | None  # None for all of a file that cannot be cut

    @property
    def format(self) -> str:
        return format_of(self.path, self.options.format).name

    def documents(self, notify: Notify) -> list[Document]:
        reader, options = format_of(self.path, self.options.format).load(), self.options
        prefix = f"{self.name}#" if options.prefix_ids else ""

        def notify_here(notice: str) -> None:
            notify(f"{self.name}: {self._in_file(notice)}")

        with failures_named(self.name), self._as_file() as path:
            head = reader.read_tables(self.path, options)[0]  # the start of the file decides the columns
            try:
                table = head._replace(rows=reader.read_tables(path, options)[0].rows)
                unprefixed = dataclasses.replace(options, prefix_ids=False)
                documents = list(row_documents(lambda: [table], UNNAMED, None, unprefixed, notify_here))
            except InputError as error:
                raise InputError(self._in_file(str(error))) from None
        for document in documents:
            document.id = document.id if document.id.startswith(UNNAMED) else prefix + document.id
            document.location = _moved(document.location or "", self._before)
        return documents

    def copy_without(self, locations: Set[str], output: Path) -> None:
        dropped = {_moved(location, -self._before) for location in locations}
        with replacing(output) as draft, self._as_file() as path:
            format_of(self.path, self.options.format).load().copy_rows(path, draft, dropped, self.options)

    @property
    def _before(self) -> int:
        return self.span[2] if self.span else 0

    def _in_file(self, message: str) -> str:
        return _LOCATION.sub(lambda match: _moved(match[0], self._before), message)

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


def _moved(location: str, distance: int) -> str:
    unit, _, number = location.partition(" ")
    return f"{unit} {int(number) + distance}"


def _stamp(path: Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def cut_file(path: Path, name: str, options: ReadOptions, size: int) -> tuple[list[Piece], list[str]]:
    """Pieces of about `size` bytes, and notices."""
    notices: list[str] = []
    with failures_named(name):
        format, stamp = format_of(path, options.format), _stamp(path)
        reader = format.load()
        if not stamp[0] or not (table := reader.read_tables(path, options)[0]).sample:
            return [], []

        def all_values(column: str) -> Iterator[Any]:
            return (row.get(column) for _, row in reader.read_tables(path, options)[0].rows)

        check_named_columns([table], options)
        id_column = Layout(table, options, all_values, notices.append).id_column or ""
        spans, encoding = (_row_groups(path, size), None) if format.name == "parquet" else _lines(path, options, size)
    if not spans and stamp[0] > size:
        notices.append("it is compressed or in UTF-16, so one worker reads all of it. Save it as plain UTF-8.")
    options = dataclasses.replace(options, id_column=id_column, encoding=encoding)
    pieces = [Piece(path, name, stamp, options, span) for span in spans] or [Piece(path, name, stamp, options, None)]
    return pieces, [f"{name}: {notice}" for notice in notices]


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
    """One quick pass counts the lines, so that every piece knows their numbers."""
    spans, start, before, encoding = list[Span](), 0, 0, options.encoding
    with open_bytes(path) as file:
        is_wide = b"\n".decode(encoding, "replace") != "\n" if encoding else False
        if not file.seekable() or is_wide or file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return [], encoding
        file.seek(0)
        while block := file.read(size) + file.readline():
            if not encoding and (first := _NOT_ASCII.search(block)):
                end = block.find(b"\n", first.start() + _SAMPLE_BYTES)
                encoding = detect_encoding(block[first.start() : end + 1 or None])
            spans.append((start, start + len(block), before))
            start += len(block)
            before += block.count(b"\n") + (block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0)
    return spans, encoding
