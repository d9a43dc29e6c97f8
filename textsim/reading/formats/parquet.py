"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator, Set
from pathlib import Path

import pyarrow
from pyarrow.parquet import ParquetFile, ParquetWriter

from textsim.reading.cells import plain
from textsim.reading.options import ReadOptions
from textsim.reading.tables import Row, Table, table_of

_BATCH_ROWS = 8192


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    return [table_of((f"row {number}", row) for number, row in enumerate(_read_rows(path), 1))]


def copy_rows(path: Path, output: Path, dropped: Set[str], options: ReadOptions) -> None:
    with path.open("rb") as file, output.open("wb") as output_file:
        source = ParquetFile(file)
        with ParquetWriter(output_file, source.schema_arrow) as writer:
            start = 1
            for batch in source.iter_batches(_BATCH_ROWS):
                kept = [f"row {number}" not in dropped for number in range(start, start + batch.num_rows)]
                writer.write_batch(batch.filter(pyarrow.array(kept, pyarrow.bool_())))
                start += batch.num_rows


def _read_rows(path: Path) -> Iterator[Row]:
    with path.open("rb") as file:
        source = ParquetFile(file)
        to_convert = [field.name for field in source.schema_arrow if not _is_plain(field.type)]
        for batch in source.iter_batches(_BATCH_ROWS):
            for row in batch.to_pylist():
                for name in to_convert:
                    row[name] = plain(row[name])
                yield row


def _is_plain(kind: pyarrow.DataType) -> bool:
    return bool(pyarrow.types.is_integer(kind) or kind in (pyarrow.string(), pyarrow.large_string()))
