"""Join the routed rows, and connect what the tasks found into groups. Only numbers leave a join task."""

import numpy as np
import pyarrow as pa

from textsim.cluster.components import NOISE, Components
from textsim.cluster.join import all_edges, stream_pairs
from textsim.cluster.probing import Edges
from textsim.cluster.rows import set_apart
from textsim.dedup.find import unite_copies
from textsim.dedup.policy import Policy
from textsim.distributed.repeats import Repeats
from textsim.distributed.routing import Routes
from textsim.distributed.tables import codes_of, column, partition_of
from textsim.distributed.vectors import Scales
from textsim.runtime.compiler import Array

Links = tuple[pa.Table, pa.Table]  # points, and the edges between them


def _links(
    positions: Array, sizes: Array, gains: Array, homes: Array, edges: Edges, forms: Array | None = None
) -> Links:
    """A point stands for `size` equal rows, some in the partition "to", and has neighbours that weigh `gain`.

    `form` is the first document with the canonical form of one of those, or -1.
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


def join_rows(vectors: pa.Table, task: int, routes: Routes, scales: Scales, policy: Policy) -> Links:
    """Edges between points that are core by this task's evidence alone shrink to a spanning forest."""
    split, has_pairs = 0, len(vectors) > 1
    if (is_later := routes.in_later_slice(task, column(vectors, "position"))) is not None:
        vectors, split = vectors.take(np.argsort(is_later, kind="stable")), int((~is_later).sum())
        has_pairs = 0 < split < len(vectors)
    positions, sizes = column(vectors, "position"), column(vectors, "size")
    components, rows, parts = Components(sizes, policy.min_samples), scales.rows(vectors), codes_of(vectors, "part")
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
