"""The defaults of `duplicates`, in the library, on a cluster and at the command line."""

from typing import Final

KINDS = ("identical", "copy", "contained", "similar")  # what a dropped document is to its keeper, by DROPS
IDENTICAL, COPIES, CONTAINED, SIMILAR, KEPT = range(5)

THRESHOLD: Final = 0.8
METRIC: Final = "cosine"
DROP: Final = "copies"
KEEP: Final = "first"
MIN_SAMPLES: Final = 2
