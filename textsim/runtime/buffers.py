"""Output arrays whose final size a kernel cannot know."""

import numpy as np

from textsim.runtime.compiler import Array, kernel


@kernel
def doubled(values: Array) -> Array:
    larger = np.empty(2 * len(values) + 1, values.dtype)
    for place in range(len(values)):  # a slice assignment would take seconds to compile
        larger[place] = values[place]
    return larger
