"""Parquet, a batch of rows at a time."""

import math
from collections.abc import Iterator, Mapping, Set
from decimal import Decimal
from pathlib import Path

import pyarrow
from pyarrow.parquet import ParquetFile, ParquetWriter

from textsim.io.options import ReadOptions
from textsim.io.tables.table import Edits, Row, Table, plain, table_of, unique_names

_BATCH_ROWS = 8192


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    return [table_of((f"row {number}", row) for number, row in enumerate(_read_rows(path), 1))]


def copy_rows(path: Path, output: Path, dropped: Set[str], edits: Edits, options: ReadOptions) -> None:
    with path.open("rb") as file, output.open("wb") as output_file:
        source = ParquetFile(file)
        with ParquetWriter(output_file, source.schema_arrow) as writer:
            start = 1
            for batch in source.iter_batches(_BATCH_ROWS):
                locations = [f"row {number}" for number in range(start, start + batch.num_rows)]
                kept = pyarrow.array([location not in dropped for location in locations], pyarrow.bool_())
                own = {offset: edits[location] for offset, location in enumerate(locations) if location in edits}
                writer.write_batch(_edited(batch, own).filter(kept))
                start += batch.num_rows


def _edited(batch: pyarrow.RecordBatch, edits: Mapping[int, Mapping[str, str]]) -> pyarrow.RecordBatch:
    places = {name: place for place, name in enumerate(batch.schema.names)}
    for name in {name for cells in edits.values() for name in cells}:
        field, old = batch.schema.field(places[name]), batch.column(places[name]).to_pylist()
        new = [edits.get(offset, {}).get(name, value) for offset, value in enumerate(old)]
        batch = batch.set_column(places[name], field, pyarrow.array(new, field.type))
    return batch


def whole_rows(path: Path, wanted: Set[str], options: ReadOptions) -> Iterator[tuple[str, Row]]:
    with path.open("rb") as file:
        start = 1
        for batch in ParquetFile(file).iter_batches(_BATCH_ROWS):
            offsets = [offset for offset in range(batch.num_rows) if f"row {start + offset}" in wanted]
            columns = [column.to_pylist() for column in batch.take(pyarrow.array(offsets, pyarrow.int64())).columns]
            names = unique_names(batch.schema.names)
            for offset, *cells in zip(offsets, *columns, strict=True):
                yield f"row {start + offset}", dict(zip(names, map(_exact, cells), strict=True))
            start += batch.num_rows


def _exact(value: object) -> object:
    """Turn decimals, NaN and infinity into text, since `plain` would round them or make them None."""
    if isinstance(value, Decimal) or (isinstance(value, float) and not math.isfinite(value)):
        return format(value, "f")
    if isinstance(value, dict):
        return {key: _exact(item) for key, item in value.items()}
    return list(map(_exact, value)) if isinstance(value, list | tuple) else value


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
