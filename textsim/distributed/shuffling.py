"""Move the rows of tables between partitions."""

import math
from itertools import pairwise

import numpy as np
import pyarrow as pa

from textsim.distributed.jobs import Job, Refs, bunches
from textsim.distributed.tables import column, pack_lists, unpack_lists, with_columns
from textsim.runtime.compiler import Array

_FAN_OUT = 8


def shuffle(job: Job, tables: Refs, count: int, first: int = 0) -> Refs:
    """`count` tables, each with the rows whose column "to" names it, in their original order.

    Rows move in several hops where a task for every source and destination would be too many.
    """
    if count == 1:
        return [job.add(_receive, *tables)]
    if min(len(tables), count) <= _FAN_OUT:
        return [job.add(_receive, *job.map(_share, tables, to, to + 1)) for to in range(first, first + count)]
    received = []
    for start, end in pairwise([*range(first, first + count, math.ceil(count / _FAN_OUT)), first + count]):
        shares = bunches(job.map(_share, tables, start, end), _FAN_OUT)
        received += shuffle(job, [job.add(_receive, *bunch) for bunch in shares], end - start, start)
    return received


def addressed(table: pa.Table, rows: Array, destinations: Array) -> pa.Table:
    """Address each of the rows, which are in order, to a destination. A row is copied only where its ways part."""
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    lists = pack_lists(np.append(starts, len(rows)), destinations.astype(np.int32))
    return with_columns(table.take(rows[starts]), to=lists)


def _share(table: pa.Table, start: int, end: int) -> pa.Table:
    if pa.types.is_integer(table["to"].type):
        to = column(table, "to")
        return table.filter((to >= start) & (to < end))
    bounds, to = unpack_lists(table, "to", np.dtype(np.int32))
    wanted = np.flatnonzero((to >= start) & (to < end))
    return addressed(table, np.searchsorted(bounds, wanted, "right") - 1, to[wanted])


def _receive(*tables: pa.Table) -> pa.Table:
    return pa.concat_tables(tables).combine_chunks()
