"""Join the routed rows, and connect what the tasks found into groups. Only numbers leave a join task."""

import numpy as np
import pyarrow as pa

from textsim.cluster.components import NOISE, Components
from textsim.cluster.join import all_edges, stream_pairs
from textsim.cluster.policy import Policy
from textsim.cluster.probing import Edges
from textsim.cluster.rows import set_apart
from textsim.distributed.repeats import Repeats
from textsim.distributed.routing import Routes
from textsim.distributed.tables import codes_of, column, partition_of
from textsim.distributed.vectors import Scales
from textsim.runtime.compiler import Array

Links = tuple[pa.Table, pa.Table]  # points, and the edges between them


def _links(positions: Array, sizes: Array, gains: Array, homes: Array, edges: Edges) -> Links:
    """A point stands for `size` equal rows, some in the partition "to", and has neighbours that weigh `gain`."""
    points = pa.table({"position": positions, "size": sizes, "gain": gains, "to": homes})
    return points, pa.table(dict(zip(Edges._fields, edges, strict=True)))


def link_copies(repeats: Repeats, partition: int) -> Links:
    copied = np.flatnonzero(repeats.sizes > 1)
    heads, firsts = np.unique(repeats.heads[copied], return_index=True)
    no_edges = Edges(heads[:0], heads[:0], np.zeros(0))
    return _links(heads, repeats.sizes[copied[firsts]], heads * 0, np.full(len(heads), partition), no_edges)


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
    """The group of each grouped point, addressed to every partition that has one of its rows."""
    points, edges = map(pa.concat_tables, zip(*found, strict=True))
    positions, firsts, codes = np.unique(column(points, "position"), return_index=True, return_inverse=True)
    sizes = column(points, "size")[firsts]
    counts = sizes + np.bincount(codes, column(points, "gain")).astype(np.int64)
    starts, ends = (np.searchsorted(positions, column(edges, name)).astype(np.int32) for name in ("firsts", "seconds"))
    labels = Components(sizes, min_samples).label(counts, Edges(starts, ends, column(edges, "scores"))).labels
    is_grouped = (labels != NOISE) & (np.bincount(labels - NOISE, sizes)[labels - NOISE] > 1)
    homes, codes = np.divmod(np.unique((column(points, "to") << 32 | codes)[is_grouped[codes]]), 1 << 32)
    return pa.table({"head": positions[codes], "group": labels[codes], "to": homes})
