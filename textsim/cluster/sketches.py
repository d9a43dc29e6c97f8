"""A few bytes for each row, whose dot product bounds what two rows share.

Terms are hashed into buckets, and a byte holds the square root of its bucket's share of the row's mass, rounded up.
By Cauchy-Schwarz, shared <= dot x sqrt(mass x other mass), for products of weights and for their minima alike.
"""

from typing import NamedTuple

import numpy as np

from textsim.cluster.rows import Rows, mass_at
from textsim.metrics.sparse import shared_needed
from textsim.runtime.bits import LANES
from textsim.runtime.buffers import aligned_zeros
from textsim.runtime.compiler import Array, kernel
from textsim.runtime.threads import map_threads, share_out

TOP_BYTE = 254.0
_BUCKETS_PER_TERM = 2, 8  # at least and at most
_MOST_BUCKETS = 2048


class Sketches(NamedTuple):
    width: int
    values: Array  # row after row


@kernel
def _fill(rows: Rows, sketches: Sketches, first: int, last: int) -> None:
    sums = np.zeros(sketches.width)
    for row in range(first, last):
        scale = TOP_BYTE * TOP_BYTE * 1.0001 / rows.masses[row]
        # Neighbouring terms are about equally frequent, so the frequent ones get a bucket each.
        for place in range(rows.bounds[row], rows.bounds[row + 1]):
            sums[np.uint64(rows.terms[np.uint64(place)] & sketches.width - 1)] += mass_at(rows, place) * scale + 1e-6
        values = sketches.values[row * sketches.width :]
        for bucket in range(sketches.width):
            values[bucket] = np.int32(np.ceil(np.sqrt(np.float32(sums[bucket]))))
            sums[bucket] = 0


def sketch_rows(rows: Rows, threshold: float) -> Sketches:
    """Terms that meet in a bucket by chance add to every bound, so a lower threshold needs more buckets."""
    count, (fewest, most) = len(rows.masses), _BUCKETS_PER_TERM
    needed = max(shared_needed(rows.measure, threshold, 1.0, 1.0), 0.1)
    wanted = int(min(max(1.25 / needed**2, fewest), most) * len(rows.terms) / max(count, 1))
    width = min(max(1 << wanted.bit_length(), LANES), _MOST_BUCKETS)
    sketches = Sketches(width, aligned_zeros(count * width, np.uint8))
    map_threads(lambda block: _fill(rows, sketches, *block), share_out(rows.bounds, 200_000))
    return sketches
