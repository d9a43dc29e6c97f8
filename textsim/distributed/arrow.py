"""Helpers for the Arrow tables that tasks pass to each other."""

import numpy as np
import pyarrow as pa

from textsim.runtime.compiler import Array

TEXT = pa.large_string()
_ROW_BITS = 32


def positions_in(partition: int, rows: Array) -> Array:
    """The positions of a partition's rows. A position identifies a document, and sorts in the corpus's order."""
    return rows.astype(np.int64) | partition << _ROW_BITS


def partition_of(positions: Array) -> Array:
    return positions >> _ROW_BITS


def row_of(positions: Array) -> Array:
    return positions & (1 << _ROW_BITS) - 1


def column(table: pa.Table, name: str) -> Array:
    """A column as a new array. For a read-only view, numba would compile every kernel again."""
    return np.array(table[name].to_numpy())


def codes_of(table: pa.Table, name: str) -> Array:
    """Number a column's distinct values in the order of their first rows."""
    return np.array(table[name].combine_chunks().dictionary_encode().indices.to_numpy(), np.int64)


def with_columns(table: pa.Table, **columns: Array | pa.Array) -> pa.Table:
    """The table with these columns added or replaced."""
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def pack_lists(bounds: Array, values: Array) -> pa.Array:
    """Pack a list of numbers for each row as bytes, which Arrow moves several times faster than its own lists."""
    buffers = [None, pa.py_buffer(bounds.astype(np.int64) * values.itemsize), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers)


def unpack_lists(table: pa.Table, name: str, dtype: np.dtype[np.generic]) -> tuple[Array, Array]:
    """The inverse of `pack_lists`: the bounds, and the values."""
    lists = table[name].combine_chunks()
    if len(lists) == 0:
        return np.zeros(1, np.int64), np.zeros(0, dtype)
    _, offsets, data = lists.buffers()
    ends = np.frombuffer(offsets, np.int64, len(lists) + 1, 8 * lists.offset)
    return (ends - ends[0]) // dtype.itemsize, np.frombuffer(data[ends[0] : ends[-1]], dtype).copy()


def sum_by_term(*tables: pa.Table) -> pa.Table:
    """Add up the other columns for each term. Arrow sorts UTF-8 bytes, which is Python's order of strings."""
    table = pa.concat_tables(tables)
    terms = table["term"].combine_chunks().dictionary_encode()
    codes, names = terms.indices.to_numpy(), table.drop_columns("term").column_names
    sums = {name: np.bincount(codes, column(table, name)).astype(np.int64) for name in names}
    return pa.table({"term": terms.dictionary} | sums).sort_by("term")
