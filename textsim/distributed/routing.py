"""Send each distinct row to the tasks that own the lists of its prefix terms.

Short lists are dealt out among some tasks. A long one is cut into slices, with a task for each pair of slices.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textsim.cluster.prefixes import list_entries
from textsim.distributed.repeats import Repeats
from textsim.distributed.shuffling import addressed
from textsim.distributed.tables import column, with_columns
from textsim.distributed.vectors import Scales
from textsim.runtime.compiler import Array

_PARTITIONS_A_TASK = 6  # so many partitions' rows take about the memory that analysing one does
_SHORTEST_SLICE = 32
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Routes(NamedTuple):
    """Task i below `dealt` owns the short lists of the terms that leave i when divided by it."""

    dealt: int
    is_short: Array  # by term; a list that can hold no pair is neither short nor long
    long_terms: Array
    slices: Array  # of each long list
    first_tasks: Array  # of each long list, and then the number of all tasks

    def _long_list(self, task: int) -> int:
        return int(np.searchsorted(self.first_tasks, task, "right")) - 1

    def owned(self, task: int, terms: Array) -> Array:
        if task < self.dealt:
            flags: Array = (terms % self.dealt == task) & self.is_short[terms]
        else:
            flags = terms == self.long_terms[self._long_list(task)]
        return flags

    def in_later_slice(self, task: int, positions: Array) -> Array | None:
        """Tells the rows of a task for two slices apart. None where every row meets every other."""
        if task < self.dealt:
            return None
        number = self._long_list(task)
        high, low = (each[task - self.first_tasks[number]] for each in np.tril_indices(self.slices[number]))
        return None if low == high else _slice_of(positions, self.slices[number]) == high


def list_prefixes(vectors: pa.Table, repeats: Repeats, scales: Scales, threshold: float) -> tuple[pa.Table, pa.Table]:
    """The prefix terms of the rows that stand for their copies, and what those add to each term's list."""
    heads = np.flatnonzero(repeats.heads == column(vectors, "position"))
    rows = scales.rows(vectors.take(heads))
    entries = list_entries(rows, threshold)
    terms = (entries.keys >> 32).astype(np.int32)
    listed, codes = np.unique(terms, return_inverse=True)
    sums = {"rows": None, "indexed": entries.indexed, "volume": np.diff(rows.bounds)[entries.rows]}
    lists = {name: np.bincount(codes, weights).astype(np.int64) for name, weights in sums.items()}
    return pa.table({"row": heads[entries.rows].astype(np.int32), "term": terms}), pa.table({"term": listed} | lists)


def plan_routes(lists: pa.Table, scales: Scales, sizes: tuple[int, ...], entries: int) -> Routes:
    """A slice has as many rows as a partition has on average. `entries` counts those of the whole matrix."""
    terms, rows, indexed, volumes = (column(lists, name) for name in ("term", "rows", "indexed", "volume"))
    slices = -(-rows // max(sum(sizes) // len(sizes), _SHORTEST_SLICE)) * ((rows > 1) & (indexed > 0))
    is_short, is_long = np.zeros(len(scales.idf), bool), slices > 1
    is_short[terms[slices == 1]] = True
    dealt = len(sizes) * max(1, round(volumes[slices == 1].sum() / (_PARTITIONS_A_TASK * max(entries, 1))))
    tasks = slices[is_long] * (slices[is_long] + 1) // 2
    return Routes(dealt, is_short, terms[is_long], slices[is_long], np.cumsum([dealt, *tasks]))


def count_tasks(routes: Routes) -> int:
    return int(routes.first_tasks[-1])


def route_rows(vectors: pa.Table, repeats: Repeats, prefixes: pa.Table, routes: Routes) -> pa.Table:
    rows, terms = column(prefixes, "row").astype(np.int64), column(prefixes, "term")
    is_short, is_long = routes.is_short[terms], np.isin(terms, routes.long_terms)
    lists = np.searchsorted(routes.long_terms, terms[is_long])
    slices = routes.slices[lists]
    long_rows, lists = np.repeat(rows[is_long], slices), np.repeat(lists, slices)
    own = _slice_of(column(vectors, "position")[long_rows], routes.slices[lists])
    other = np.arange(len(lists)) - np.repeat(np.cumsum(slices) - slices, slices)
    low, high = np.minimum(own, other), np.maximum(own, other)
    long_tasks = routes.first_tasks[lists] + high * (high + 1) // 2 + low
    pairs = np.concatenate([rows[is_short] << 32 | terms[is_short] % routes.dealt, long_rows << 32 | long_tasks])
    pairs.sort()
    return addressed(
        with_columns(vectors, size=repeats.sizes), *np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], 1 << 32)
    )


def _slice_of(positions: Array, slices: Array) -> Array:
    numbers: Array = (positions.view(np.uint64) * _MIX >> np.uint64(33)).astype(np.int64) % slices
    return numbers
