"""The threshold join on a cluster: route the rows, join them, and connect what the tasks found into groups.

Each term has a list of the rows with that term in their prefix (see `join.prefix_filter`). Each distinct row goes to
the tasks that own its lists. Short lists are shared out among some tasks. A long one is cut into slices, with a task
for each pair of slices. A join task returns only numbers.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textsim.cluster.union_find import NOISE, Components
from textsim.dedup.find import unite_copies
from textsim.dedup.policy import Policy
from textsim.distributed.arrow import codes_of, column, partition_of, with_columns
from textsim.distributed.repeats import Repeats
from textsim.distributed.rows import TermWeights
from textsim.distributed.tasks import addressed
from textsim.join.kernels import Edges
from textsim.join.pairs import all_edges, stream_pairs
from textsim.join.prefix_filter import list_entries
from textsim.join.rows import set_apart
from textsim.runtime.compiler import Array

_PARTITIONS_A_TASK = 6  # so many partitions' rows take about the memory that analysing one does
_SHORTEST_SLICE = 32
_MIX = np.uint64(0x9E3779B97F4A7C15)
Links = tuple[pa.Table, pa.Table]  # points, and the edges between them


class Routes(NamedTuple):
    """Which task owns each list. A short list goes to the task `term % short_tasks`. Later tasks own the long lists."""

    short_tasks: int
    is_short: Array  # by term; a list that can hold no pair is neither short nor long
    long_terms: Array
    slices: Array  # of each long list
    first_tasks: Array  # of each long list, and then the number of all tasks

    def _long_list(self, task: int) -> int:
        return int(np.searchsorted(self.first_tasks, task, "right")) - 1

    def owned(self, task: int, terms: Array) -> Array:
        """Mark the terms whose lists this task owns."""
        if task < self.short_tasks:
            flags: Array = (terms % self.short_tasks == task) & self.is_short[terms]
        else:
            flags = terms == self.long_terms[self._long_list(task)]
        return flags

    def in_later_slice(self, task: int, positions: Array) -> Array | None:
        """For a task with two slices, mark the rows of the later one. None for any other task."""
        if task < self.short_tasks:
            return None
        number = self._long_list(task)
        high, low = (each[task - self.first_tasks[number]] for each in np.tril_indices(self.slices[number]))
        return None if low == high else _slice_of(positions, self.slices[number]) == high


def list_prefixes(
    vectors: pa.Table, repeats: Repeats, term_weights: TermWeights, threshold: float
) -> tuple[pa.Table, pa.Table]:
    """List the prefix terms of the first of each set of equal rows. Also returns their share of each term's list."""
    heads = np.flatnonzero(repeats.heads == column(vectors, "position"))
    rows = term_weights.rows(vectors.take(heads))
    entries = list_entries(rows, threshold)
    terms = (entries.keys >> 32).astype(np.int32)
    listed, codes = np.unique(terms, return_inverse=True)
    sums = {"rows": None, "indexed": entries.indexed, "volume": np.diff(rows.bounds)[entries.rows]}
    lists = {name: np.bincount(codes, weights).astype(np.int64) for name, weights in sums.items()}
    return pa.table({"row": heads[entries.rows].astype(np.int32), "term": terms}), pa.table({"term": listed} | lists)


def plan_routes(lists: pa.Table, term_weights: TermWeights, sizes: tuple[int, ...], entries: int) -> Routes:
    """Assign lists to tasks. A slice has about as many rows as a partition. `entries` counts the matrix's values."""
    terms, rows, indexed, volumes = (column(lists, name) for name in ("term", "rows", "indexed", "volume"))
    slices = -(-rows // max(sum(sizes) // len(sizes), _SHORTEST_SLICE)) * ((rows > 1) & (indexed > 0))
    is_short, is_long = np.zeros(len(term_weights.idf), bool), slices > 1
    is_short[terms[slices == 1]] = True
    short_tasks = len(sizes) * max(1, round(volumes[slices == 1].sum() / (_PARTITIONS_A_TASK * max(entries, 1))))
    tasks = slices[is_long] * (slices[is_long] + 1) // 2
    return Routes(short_tasks, is_short, terms[is_long], slices[is_long], np.cumsum([short_tasks, *tasks]))


def count_tasks(routes: Routes) -> int:
    return int(routes.first_tasks[-1])


def route_rows(vectors: pa.Table, repeats: Repeats, prefixes: pa.Table, routes: Routes) -> pa.Table:
    """Address each of a partition's rows to the tasks that own its prefix terms."""
    rows, terms = column(prefixes, "row").astype(np.int64), column(prefixes, "term")
    is_short, is_long = routes.is_short[terms], np.isin(terms, routes.long_terms)
    lists = np.searchsorted(routes.long_terms, terms[is_long])
    slices = routes.slices[lists]
    long_rows, lists = np.repeat(rows[is_long], slices), np.repeat(lists, slices)
    own = _slice_of(column(vectors, "position")[long_rows], routes.slices[lists])
    other = np.arange(len(lists)) - np.repeat(np.cumsum(slices) - slices, slices)
    low, high = np.minimum(own, other), np.maximum(own, other)
    long_tasks = routes.first_tasks[lists] + high * (high + 1) // 2 + low
    pairs = np.concatenate([rows[is_short] << 32 | terms[is_short] % routes.short_tasks, long_rows << 32 | long_tasks])
    pairs.sort()
    return addressed(
        with_columns(vectors, size=repeats.sizes), *np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], 1 << 32)
    )


def _slice_of(positions: Array, slices: Array) -> Array:
    numbers: Array = (positions.view(np.uint64) * _MIX >> np.uint64(33)).astype(np.int64) % slices
    return numbers


def _links(
    positions: Array, sizes: Array, gains: Array, homes: Array, edges: Edges, forms: Array | None = None
) -> Links:
    """Make the tables of points and edges that `connect` takes.

    A point stands for `size` equal rows, some of them in the partition `to`, and its neighbours weigh `gain`. `form` is
    the first document with the canonical form of one of those rows, or -1.
    """
    columns = {"position": positions, "size": sizes, "gain": gains, "to": homes}
    points = pa.table(columns | {"form": np.full(len(positions), -1) if forms is None else forms})
    return points, pa.table(dict(zip(Edges._fields, edges, strict=True)))


def shared_forms(forms: Repeats) -> Array:
    """For each row, the first document with its form, or -1 if no other has it."""
    return np.where(forms.sizes > 1, forms.heads, -1)


def link_copies(repeats: Repeats, forms: Repeats, partition: int) -> Links:
    """The points of a partition's rows that are repeated, in their terms or their form."""
    copied = np.flatnonzero((repeats.sizes > 1) | (forms.sizes > 1))
    points = np.column_stack([repeats.heads, repeats.sizes, shared_forms(forms)])[copied]
    heads, sizes, shared = np.unique(points, axis=0).T.copy()
    no_edges = Edges(heads[:0], heads[:0], np.zeros(0))
    return _links(heads, sizes, heads * 0, np.full(len(heads), partition), no_edges, shared)


def join_rows(vectors: pa.Table, task: int, routes: Routes, term_weights: TermWeights, policy: Policy) -> Links:
    """Join one task's rows. Edges between points that are known here to be core are reduced to a spanning forest."""
    split, has_pairs = 0, len(vectors) > 1
    is_later = routes.in_later_slice(task, column(vectors, "position"))
    if is_later is not None:
        vectors, split = vectors.take(np.argsort(is_later, kind="stable")), int((~is_later).sum())
        has_pairs = 0 < split < len(vectors)
    positions, sizes = column(vectors, "position"), column(vectors, "size")
    components, rows, parts = (
        Components(sizes, policy.min_samples),
        term_weights.rows(vectors),
        codes_of(vectors, "part"),
    )
    owned, rows = routes.owned(task, rows.terms), set_apart(rows, parts) if parts.any() else rows
    stream = stream_pairs(rows, policy.threshold, split, components.forest, owned) if has_pairs else ()
    counts, waiting = components.gather(stream)
    children = np.flatnonzero(components.parents != np.arange(len(sizes)))
    firsts, seconds, scores = all_edges([waiting, (components.parents[children], children, np.ones(len(children)))])
    linked = np.flatnonzero(counts > sizes)
    edges = Edges(positions[firsts], positions[seconds], scores)
    return _links(positions[linked], sizes[linked], (counts - sizes)[linked], partition_of(positions[linked]), edges)


def connect(min_samples: int, *found: Links) -> pa.Table:
    """The group of each clustered point and of each shared form, addressed to every partition that has one of its rows.

    A row has either a point's `head`, or a `form`; the other is -1.
    """
    points, edges = map(pa.concat_tables, zip(*found, strict=True))
    positions, firsts, codes = np.unique(column(points, "position"), return_index=True, return_inverse=True)
    sizes, forms = column(points, "size")[firsts], column(points, "form")
    counts = sizes + np.bincount(codes, column(points, "gain")).astype(np.int64)
    starts, ends = (np.searchsorted(positions, column(edges, name)).astype(np.int32) for name in ("firsts", "seconds"))
    labels = Components(sizes, min_samples).label(counts, Edges(starts, ends, column(edges, "scores"))).labels
    is_clustered = ((labels != NOISE) & (np.bincount(labels - NOISE, sizes)[labels - NOISE] > 1))[codes]
    groups = unite_copies(labels[codes], np.where(forms < 0, -1 - np.arange(len(forms)), forms))
    homes, nothing = column(points, "to"), np.full(len(forms), -1)
    by_head = np.column_stack([positions[codes], nothing, groups, homes])[is_clustered]
    by_form = np.column_stack([nothing, forms, groups, homes])[forms >= 0]
    rows = np.unique(np.concatenate([by_head, by_form]), axis=0)
    return pa.table(dict(zip(("head", "form", "group", "to"), rows.T.copy(), strict=True)))


def groups_of_rows(groups: pa.Table, repeats: Repeats, forms: Repeats) -> Array:
    """From what `connect` sent to a partition, the group of each of its rows, or NOISE."""
    labels = np.full(len(repeats.heads), NOISE)
    for name, keys in (("head", repeats.heads), ("form", forms.heads)):
        known = groups.sort_by(name)
        found = np.flatnonzero(np.isin(keys, column(known, name)))
        labels[found] = column(known, "group")[np.searchsorted(column(known, name), keys[found])]
    return labels
