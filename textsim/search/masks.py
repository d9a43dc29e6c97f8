"""Sets of documents as bits, which is how ranking takes them."""

import numpy as np

from textsim.runtime.bits import LANES
from textsim.runtime.compiler import Array


def bit_mask(flags: Array) -> Array:
    """A bit for each document, in words of LANES."""
    bits = np.zeros(-(-len(flags) // LANES) * LANES // 8, np.uint8)
    bits[: -(-len(flags) // 8)] = np.packbits(flags, bitorder="little")
    return bits.view("<i8")
